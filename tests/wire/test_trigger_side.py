"""Which side gets a raw `trigger` that names none."""

import pytest

from tmlrun.games.tmodloader.connection.channel import Channel
from tmlrun.games.tmodloader.connection.discovery import open_connection
from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.connection.sides import Side, Sides
from tmlrun.games.tmodloader.protocol.verbs import VERBS

JSON_FORM = "# tmlrun: 1\n"
OURS = JSON_FORM + "".join(f"{name}\targ\t{verb.description}\n" for name, verb in VERBS.items())
STANDARD = "time\targ\tSets the time.\ngive\targ\tGives an item.\n"
OWN = STANDARD + "world\tnoarg\tThe mod's own.\nkill\targ\tThe mod's own.\ndance\tnoarg\tIt too.\n"


def connect(folder, mod, kind, listing):
    mailbox = Mailbox(folder, mod)
    mailbox.path("commands", kind, "txt").write_text(listing, encoding="utf-8")
    return open_connection(Channel(mailbox, kind, None))


@pytest.mark.parametrize(
    ("first", "mods_own", "side_of_newer_verbs"),
    [
        pytest.param(OURS, None, "server", id="the companion alone"),
        pytest.param(OURS, STANDARD, "server", id="a mod without those verbs"),
        pytest.param(OURS, OURS, "server", id="a mod's copy of tmlrun's verbs"),
        pytest.param(OURS, OWN, "client", id="a mod's own verbs beside the companion"),
        pytest.param(OURS, JSON_FORM + OWN, "client", id="a mod's own verbs in its copy"),
        pytest.param(OWN, None, "client", id="a mod's own verbs in tmodloader-mcp's"),
    ],
)
def test_a_mods_own_verb_goes_to_the_client_whatever_its_name(
    folder, first, mods_own, side_of_newer_verbs
):
    sides = Sides(None, None, None)
    for kind in ("server", "client"):
        own = mods_own and connect(folder, "Own", kind, mods_own)
        sides.all.append(Side(connect(folder, "First", kind, first), kind, mod_connection=own))
    expected = {"time": "server", "give": "client", "dance": "client"}
    expected |= dict.fromkeys(["world", "kill"], side_of_newer_verbs)
    assert {verb: sides.default_side_for_trigger(verb) for verb in expected} == expected
