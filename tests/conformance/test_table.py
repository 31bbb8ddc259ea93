"""Every responder serves each verb as the table states it. A new verb needs no edit here."""

import pytest

from tests.conformance.raw import read_text
from tmlrun.games.tmodloader.protocol.verbs import BOSSES, BOT, VERBS
from tmlrun.sim.tmodloader.responder import HANDLERS
from tools.generate_verbs import generated_files

# test_bot.py has the verbs that only a bot's server serves.
SERVED = {name: verb for name, verb in VERBS.items() if verb.group != BOT}
SAMPLES = {
    "flag": False,
    "text": "text",
    "texts": [],
    "values": [],
    "content": 1,
    "point": [50, 50],
    "pixel": [50, 50],
    "area": [50, 50, 1, 1],
}


def required_fields(verb):
    """Returns a value within the limits for each field that the verb requires."""
    return {
        name: field.choices[0] if field.type == "choice" else SAMPLES.get(field.type, field.least)
        for name, field in verb.fields.items()
        if field.required
    }


def wrong_values(field):
    yield {"of the": "wrong type"}
    if field.type == "whole":
        yield field.least - 1
    if field.type in ("choice", "texts") and field.choices:
        yield "other" if field.type == "choice" else ["other"]
    if field.most and field.type == "whole":
        yield field.most + 1
    if field.most and field.type == "text":
        yield "x" * (field.most + 1)
    if field.most and field.type == "area":
        yield [0, 0, 100, field.most // 100 + 1]


def test_the_generated_files_are_current():
    stale = [
        path
        for path, text in generated_files().items()
        if read_text(path).replace("\r", "") != text
    ]
    assert stale == [], "run python tools/generate_verbs.py"


def test_the_table_says_which_verbs_the_simulator_has():
    simulated = {name for name, verb in VERBS.items() if not verb.needs_real_game}
    assert simulated == HANDLERS.keys() - {"fault"}


def test_every_verb_is_in_the_command_list(sides):
    for side in sides:
        lines = set(read_text(side.command_list).splitlines())
        for name, verb in SERVED.items():
            assert (
                f"{name}\t{'arg' if verb.takes_argument else 'noarg'}\t{verb.description}" in lines
            )


def test_a_server_has_no_bot_without_the_flag(server):
    for name in VERBS.keys() - SERVED.keys():
        assert server.ask_json(name).startswith("ERROR")
        assert name not in read_text(server.command_list)
    assert "bot" not in server.call("loaded")


@pytest.mark.parametrize("verb", SERVED.values(), ids=SERVED)
def test_a_request_that_breaks_the_table_is_refused(shared, server, sides, verb):
    if verb.side == "client" and not shared.install.has_client:
        assert server.ask_json(verb.name, **required_fields(verb)).startswith("REFUSED")
        return
    right, other = (sides[-1], server) if verb.side == "client" else (server, sides[-1])
    fields, simulated = required_fields(verb), shared.install.simulated
    if simulated and verb.needs_real_game:
        assert right.ask_json(verb.name, **fields).startswith("ERROR: needs the real game: ")
        return

    def refusal(side, request):
        reply = side.ask_json(verb.name, **request)
        assert reply.startswith("REFUSED"), (request, reply)
        return reply

    assert "unheard_of" in refusal(right, fields | {"unheard_of": 1})
    if verb.side != "either" and other is not right:
        assert verb.side in refusal(other, fields)
    for name, field in verb.fields.items():
        if field.required:
            assert name in refusal(right, {key: fields[key] for key in fields if key != name})
        if not (simulated and field.needs_real_game):
            for value in wrong_values(field):
                assert name in refusal(right, fields | {name: value})


def test_every_boss_can_be_marked_as_defeated(server):
    for boss in BOSSES:
        server.call("set_world", downed=[boss])
        downed = server.call("world")["downed"]
        assert boss in downed
        assert len(downed) <= 2
    server.call("set_world", downed=[])
    assert server.call("world")["downed"] == []
