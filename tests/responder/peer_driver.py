"""Drives a running game with tmodloader-mcp, and prints what that saw as JSON.

Run by the peer's own interpreter: peer_driver.py SAVE_DIR PORT PLAYER REQUESTS_JSON
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from tmodloader_mcp import config
from tmodloader_mcp.session import Session

save_dir, port, player, requests = sys.argv[1:]
settings = {
    "TMODLOADER_SAVE_DIR": save_dir,
    "TMODLOADER_MOD_SOURCE": f"{save_dir}/ModSources/TmlRun",
}


def drive(side):
    session = Session(
        cfg=config.load(settings), mode="server_client", port=int(port), player=player
    )
    server = side == "server"
    seen = {}
    for request in json.loads(requests)[side]:
        verb, _, argument = request.partition(":")
        reply = session.ask(verb, argument=argument or None, server=server, timeout=30)
        seen[request] = {"ok": reply.ok, "refused": reply.refused, "text": reply.text}
    diag = session.diag(server=server)
    seen["diag"] = {"fields": diag.fields, "records": diag.records}
    if not server:
        seen["shot"] = str(session.shot("topleft"))
    return seen


# Each of the peer's requests takes 0.7 s, so the two sides are driven at once.
with ThreadPoolExecutor() as pool:
    print(json.dumps(list(pool.map(drive, ["server", "client"]))))
