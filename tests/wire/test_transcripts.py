"""Exchanges recorded from tmodloader-mcp's own responder, played back to the client."""

import json
from pathlib import Path

import pytest

from tests.wire.scripted import png, soon
from tmlrun.games.tmodloader.connection.text_replies import parse_text_reply
from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.games.tmodloader.protocol.payload import parse_payload
from tmlrun.problems import Refused, StepFailed

RECORDING = Path(__file__).with_name("recorded.json")

FACTS = {
    "entities-npc-rectangle": {"active": 4},
    "find-npc": {"active": 3},
    "give": {"given": 5},
    "teleport": {"tile": [2110, 240]},
    "command": {"lines": ["hello world"]},
    "time": {"day": False, "time": 16200},
    "weather": {"raining": True, "severity": 1.0},
    "spawn": {"spawned": 3, "tile": [2100, 250]},
    "settile": {"changed": 6, "looked_at": 6},
    "cleartile": {"changed": 6, "looked_at": 6},
    "tiles": {"total": 64, "empty": 42},
    "despawn": {"removed": 3, "spared": 2},
}


@pytest.fixture
def recording():
    return json.loads(RECORDING.read_text(encoding="utf-8"))


@pytest.mark.slow
def test_every_recorded_reply_is_understood(recording, make_side, connect, folder):
    (folder / "Captures").mkdir()
    facts = dict(FACTS)
    for exchange in recording["exchanges"]:
        who = exchange["responder"]
        server = who["side"] == "server"
        side = make_side(who["token"] if server else who["player"], server=server).start()
        assert side.token == who["token"]
        game = connect(side)
        body = exchange["reply"]

        def answer(_, artifacts=exchange["artifacts"], body=body):
            for artifact in artifacts:
                content = artifact["text"].encode() if "text" in artifact else png()
                (folder / artifact["file"].replace("\\", "/")).write_bytes(content)
            return [body]

        side.answers["dance"] = answer
        if body.startswith(("REFUSED", "ERROR", "IGNORED")):
            with pytest.raises(StepFailed) as failure:
                game.trigger("dance", "x", soon())
            assert isinstance(failure.value, Refused) == body.startswith("REFUSED")
        elif (reply := game.trigger("dance", "x", soon())).status == "OK":
            result = parse_text_reply(parse_payload(exchange["request"]).verb, reply)
            assert result.items() >= facts.pop(exchange["name"], {}).items()
            assert "rows" not in result or len(result["rows"]) == len(reply.lines) - 1
        elif reply.status == "DIAG":
            report = parse_diag(reply.artifact.read_text(encoding="utf-8"))
            assert (report["side"], report["player"]) == (who["side"], who.get("player"))
            assert report["npcs"]["rows"][0] == {"idx": 0, "id": 37, "name": "Old Man"}
        else:
            assert reply.artifact.read_bytes() == png()
        side.stop()
    assert facts == {}


def test_the_recorded_lists_and_heartbeats_are_understood(recording, mailbox, folder):
    mailbox.mod = recording["mod"]
    for name, text in recording["files"].items():
        (folder / name).write_bytes(text.encode())
    commands = mailbox.commands("server")
    assert (len(commands.verbs), commands.tagged, commands.has_json_form) == (19, True, False)
    beats = {(beat.kind, beat.token, beat.armed) for beat in mailbox.heartbeats()}
    assert beats == {("client", "n43n-003f", True), ("server", "port7810", True)}
