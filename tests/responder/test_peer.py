"""tmodloader-mcp's client, as a black box, drives our responder."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from tests.conformance.raw import BASE_VERBS
from tests.standin.fixture import COMPANION

PEER_PYTHON = os.environ.get("TMLRUN_PEER_PYTHON")

# Each request, and a part of its reply.
EXPECTED = {
    "server": {
        "time:midnight": "night at 16200",
        "weather:storm": "severity=1.00",
        "spawn:1,3": "spawned 3 of 3",
        "find:npc,1": "name=Blue Slime",
        "entities:npc": "id=1 count=3",
        "despawn:all": "removed 3",
        "settile:2100,240,3,2,1": "placed 6",
        "tiles:2100,240,4,2": "id=1 count=6",
        "cleartile:2100,240,3,2": "cleared 6",
    },
    "client": {
        "give:8,5": "gave 5",
        "teleport:2110,240": "2110,240",
        "players": "name=Big Bird tile=2110,238",
        "say:héllo: 世界": "OK",
        "commandlist": "echo [Chat, Console]",
        "command:echo a b": "\na b",
        "chat": "<Big Bird> héllo: 世界",
        "capture": "Captures",
        "spawn:1": "REFUSED",
    },
}


@pytest.mark.skipif(
    not PEER_PYTHON, reason="TMLRUN_PEER_PYTHON names no Python that has tmodloader-mcp 0.6.3"
)
@pytest.mark.slow
def test_the_peer_drives_every_base_verb(rig):
    asked = {request.split(":")[0] for side in EXPECTED.values() for request in side}
    assert asked | {"diag", "shot"} == BASE_VERBS["arg"] | BASE_VERBS["noarg"]
    server = rig.enable(COMPANION, "Sample").server().ready()
    rig.new_client(server, "Big Bird")
    driver = Path(__file__).with_name("peer_driver.py")
    arguments = [rig.save_dir, str(server.port), "Big Bird", json.dumps(EXPECTED)]
    output = subprocess.check_output([PEER_PYTHON, "-I", driver, *arguments], timeout=120)
    on_server, on_client = json.loads(output)

    for expected, seen in zip(EXPECTED.values(), (on_server, on_client), strict=True):
        for request, part in expected.items():
            assert part in seen[request]["text"]
            refused = part == "REFUSED"
            assert (seen[request]["ok"], seen[request]["refused"]) == (not refused, refused)
    world = {"world": "Test World", "day": False, "raining": True, "player-tile": None}
    assert on_server["diag"]["fields"].items() >= world.items()
    assert len(on_server["diag"]["records"]["npcs"]) == 2
    carried = {"player": "Big Bird", "inventory-stacks": 8, "greeting": "hello"}
    assert on_client["diag"]["fields"].items() >= carried.items()
    with Image.open(on_client["shot"]) as picture:
        assert picture.size == (640, 360)
