"""Whether tModLoader is alive: what its files say, and whether it answers."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tmlrun.games.tmodloader.connection.discovery import discover
from tmlrun.games.tmodloader.connection.mailbox import Mailbox, describe
from tmlrun.games.tmodloader.connection.responder import Responder
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.settings import read_settings, real_save_dir
from tmlrun.games.tmodloader.protocol.heartbeat import Heartbeat, explain_silence
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.mcp.calls import Result, tool
from tmlrun.mcp.current import CurrentGame
from tmlrun.mcp.fields import parse_fields
from tmlrun.polling import read_text
from tmlrun.problems import TmlrunError

_ANSWERS_WITHIN = 3


@dataclass
class Heartbeats:
    current: CurrentGame

    @tool("Check for signs of life", "reads")
    def heartbeat(self) -> Result:
        """Whether each side is alive and answers, and if not, why. Needs no `launch`."""
        mailbox = self._mailbox()
        beats, answering = mailbox.heartbeats(), []
        # A heartbeat outlives its game and lags behind it, so only an answer is believed.
        if any(beat.live for beat in beats):
            with suppress(TmlrunError):
                answering = discover(mailbox, time.monotonic() + _ANSWERS_WITHIN)
        sides = [_present(mailbox, beat, answering) for beat in beats]
        sides.sort(key=lambda side: not side["live"])
        clients = [side for side in sides if side["side"] == "client"]
        server = next((side for side in sides if side["side"] == "server"), None)
        return {
            "clients": clients or [_absent(mailbox, "client")],
            "server": server or _absent(mailbox, "server"),
        }

    def _mailbox(self) -> Mailbox:
        if (session := self.current.session) and (sides := session.sides.all):
            own = sides[0].responder.mailbox
            return _untraced(own.save_dir, own.mod)
        settings = read_settings()
        save_dir = real_save_dir(settings.save_dir)
        companion = _untraced(save_dir, COMPANION)
        if settings.mod_name and not any(beat.live for beat in companion.heartbeats()):
            return _untraced(save_dir, settings.mod_name)
        return companion


def _untraced(save_dir: Path, mod: str) -> Mailbox:
    return Mailbox(save_dir, mod, lambda exchange: None)


def _present(mailbox: Mailbox, beat: Heartbeat, answering: list[Responder]) -> Result:
    answers = beat.live and any(
        side.kind == beat.kind and beat.may_be(side.address) for side in answering
    )
    silence = explain_silence(describe(beat.kind, beat.address), beat)
    text = read_text(mailbox.path("hooks", beat.kind, "txt", beat.token)) or ""
    return {
        "side": beat.kind,
        "player": beat.token if beat.kind == "client" else None,
        "present": True,
        "live": answers or (beat.live and not (beat.world_ready and beat.armed)),
        "age_seconds": round(beat.age, 1),
        "world_ready": answers or beat.world_ready,
        "armed": answers or beat.armed,
        "fields": parse_fields(text)[0],
        "diagnosis": "it answers" if answers else f"{silence.message}; {silence.advice}",
    }


def _absent(mailbox: Mailbox, kind: Kind) -> Result:
    silence = mailbox.silence(kind)
    return {
        "side": kind,
        "player": None,
        "age_seconds": None,
        "fields": {},
        **dict.fromkeys(("present", "live", "world_ready", "armed"), False),
        "diagnosis": f"{silence.message}; {silence.advice}",
    }
