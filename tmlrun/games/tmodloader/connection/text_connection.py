"""This is the dialect of tmodloader-mcp's responder: plain text, fewer verbs, and no barrier.

It gives its replies the shapes of the JSON form, so that steps and reads know only one.
"""

import time
from collections.abc import Callable, Sequence

from tmlrun.games.tmodloader.connection import base
from tmlrun.games.tmodloader.connection.channel import Channel, Exchange
from tmlrun.games.tmodloader.connection.text_replies import lacks_rows, parse_text_reply
from tmlrun.games.tmodloader.protocol.commands import needs_our_responder
from tmlrun.games.tmodloader.protocol.reply import Reply, Timeout
from tmlrun.games.tmodloader.protocol.verbs import MAX_BASE_COUNT, VERBS
from tmlrun.problems import Refused, StepFailed
from tmlrun.recipe.fields import TICKS_PER_SECOND

_CATCH_UP_SECONDS = 0.3
_ARGUMENTS = {key: verb.base_fields for key, verb in VERBS.items() if verb.base_fields is not None}
"""These are that responder's verbs, each with its fields in the order of its argument."""


class TextConnection(base.Connection):
    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self._stale_since = 0.0
        self._least_world_size = (0, 0)
        self._chat: list[str] = []
        self._last_chat_listing: list[str] = []

    def supports(self, verb: str) -> bool:
        return verb in self.commands.verbs and verb in _ARGUMENTS

    def call(self, verb: str, fields: base.Fields, deadline: float) -> base.Fields:
        self.commands.require_verb(verb)
        fields = {key: value for key, value in fields.items() if value is not None}
        if fields.pop("details", False):
            return self.call(verb, fields, deadline) | {"brief": True}
        if verb == "chat":
            return self._chat_since(fields.get("since", 0), deadline)
        if verb == "find" and "area" in fields:
            return self._find_in_area(fields, deadline)
        _require_expressible(verb, fields)
        if verb == "diag":
            return {"text": self._diag(deadline)}
        if verb in ("spawn", "give"):
            return self._call_in_batches(verb, fields, deadline)
        if verb in ("settile", "cleartile"):
            return self._change_tiles(verb, fields, deadline)
        result = self._call_once(verb, fields, deadline)
        if verb == "entities" and "area" in fields:
            self._require_inside_world(fields["area"], deadline)
        return result

    def read(self, verb: str, fields: base.Fields, deadline: float) -> base.Fields:
        self.catch_up(deadline)
        return self.call(verb, fields, deadline)

    def change(self, verb: str, fields: base.Fields, deadline: float) -> base.Fields:
        try:
            return self.read(verb, fields, deadline)
        finally:
            # That responder's items reach the inventory some ticks after its reply, and in a game
            # of several sides any change may come back by way of another.
            if verb == "give" or self.is_stale:
                self.mark_stale()

    def mark_stale(self) -> None:
        super().mark_stale()
        self._stale_since = time.monotonic()

    def catch_up(self, deadline: float) -> None:
        # Nothing tells when a change has arrived, so it pauses, and the side stays stale.
        until = min(self._stale_since + _CATCH_UP_SECONDS, deadline)
        time.sleep(max(0, until - time.monotonic()))

    def clock(self, deadline: float, until: int | None) -> int:
        # That responder answers only while its world updates, which is all that it can prove.
        self.read("players" if self.supports("players") else "diag", {}, deadline)
        return int(time.monotonic() * TICKS_PER_SECOND)

    def _picture_argument(self, verb: str, region: str | None) -> str | None:
        self._require_valid_request(verb, region)
        return region

    def _picture_name(self, verb: str, reply: Reply) -> object:
        return reply.named_file

    def _require_valid_request(self, verb: str, argument: str | None) -> None:
        self.commands.require_verb(verb)
        self.commands.require_argument(verb, argument)
        if part := base.unsendable_part(argument):
            raise needs_our_responder(part, "leave that out")

    def _completeness_test(self, verb: str, *, is_free_text: bool) -> Callable[[Reply], bool]:
        timer = base.UnchangedTimer()

        def is_whole(reply: Reply) -> bool:
            if lacks_rows(verb, reply):
                return False
            # Free text can hold line breaks, so no count of rows shows that it is complete.
            return not is_free_text or timer.seconds_unchanged(reply.text) >= base.SETTLED_SECONDS

        return is_whole

    def _request(self, verb: str, argument: str | None, deadline: float) -> base.Fields:
        """Sends the verb with this argument text, and parses the reply."""
        self._require_valid_request(verb, argument)
        with Exchange(self.channel, verb, argument, deadline).locked() as exchange:
            reply = self._send(exchange, is_free_text=verb in ("chat", "command"))
        return parse_text_reply(verb, reply)

    def _call_once(self, verb: str, fields: base.Fields, deadline: float) -> base.Fields:
        """Sends the fields as one request, and fails if its area leaves the world."""
        values = [fields[key] for key in _ARGUMENTS[verb] if key in fields]
        result = self._request(verb, _join_values(values) or None, deadline)
        if "looked_at" in result:
            _, _, width, height = area = fields["area"]
            if (looked_at := result.pop("looked_at")) != width * height:
                raise _outside_world(area, f"{verb} reached {looked_at} of {width * height} tiles")
        return result

    def _diag(self, deadline: float) -> str:
        with Exchange(
            self.channel, "diag", None, deadline, may_name_file=True
        ).locked() as exchange:
            reply = self._send(exchange)
            if reply.status != "DIAG" or reply.named_file is None:
                raise reply.shape_error("diag")
            return base.await_diag_file(exchange, reply.named_file)

    def _chat_since(self, since: int, deadline: float) -> base.Fields:
        """Returns the lines of chat from number `since` on, pieced together from its listings."""
        answer = self._request("chat", None, deadline)
        listing, last = answer["lines"], self._last_chat_listing
        # It takes the longest overlap, so that a line that may be old is never taken for new.
        sizes = range(min(len(last), len(listing)), 0, -1)
        overlap = next((size for size in sizes if last[-size:] == listing[:size]), 0)
        self._chat += listing[overlap:]
        self._last_chat_listing = listing
        return answer | {"lines": self._chat[since:], "next": len(self._chat), "missed": 0}

    def _find_in_area(self, fields: base.Fields, deadline: float) -> base.Fields:
        """Lists the entities in an area, in which that responder can only count them."""
        x, y, width, height = area = fields.pop("area")
        found = self.call("find", fields, deadline)
        counts = self.call("entities", {"kind": fields["kind"], "area": area}, deadline)["rows"]
        wanted = fields.get("content")
        found["active"] = sum(row["count"] for row in counts if wanted in (None, row["id"]))
        xs, ys = range(x, x + width), range(y, y + height)
        found["rows"] = [
            row for row in found["rows"] if row["tile"][0] in xs and row["tile"][1] in ys
        ]
        return found

    def _call_in_batches(self, verb: str, fields: base.Fields, deadline: float) -> base.Fields:
        """Spawns or gives any number, by as many requests as that responder's limit needs."""
        content, done_key = ("npc", "spawned") if verb == "spawn" else ("item", "given")
        asked, done = fields.get("count", 1), 0
        while True:
            batch = min(asked - done, MAX_BASE_COUNT)
            try:
                result = self._call_once(verb, fields | {"count": batch}, deadline)
            except (Refused, Timeout) as error:
                if not done:
                    raise
                # Both would claim that nothing has happened.
                progress = f'"{verb}" to do more than {done} of {asked}'
                if isinstance(error, Timeout):
                    raise Timeout(progress, "give the step a longer timeout", taken=True) from error
                raise StepFailed(f"the game refused {progress}: {error.reason}") from error
            done += result[done_key]
            if result[done_key] != batch or done >= asked:
                return result | {"asked": asked, done_key: done, "id": fields[content]}

    def _change_tiles(self, verb: str, fields: base.Fields, deadline: float) -> base.Fields:
        """Sets or clears an area's tiles, and counts how many are then as asked."""
        area = fields["area"]
        asked = area[2] * area[3]
        done = self._call_once(verb, fields, deadline)["changed"]
        if done != asked:
            # The reply leaves out the tiles that were already as asked.
            now = self._call_once("tiles", {"area": area}, deadline)
            held = sum(row["count"] for row in now["rows"] if row["id"] == fields.get("tile"))
            done = held if verb == "settile" else now["empty"]
        return {"asked": asked, "placed" if verb == "settile" else "cleared": done}

    def _require_inside_world(self, area: Sequence[int], deadline: float) -> None:
        # `entities` counts 0 outside the world, but `tiles` shows whether a corner exists.
        x, y, width, height = area
        right, bottom = x + width, y + height
        known_width, known_height = self._least_world_size
        if x < 0 or y < 0:
            raise _outside_world(area)
        if right <= known_width and bottom <= known_height:
            return
        try:
            corner = self._request("tiles", f"{right - 1},{bottom - 1},1,1", deadline)
        except Refused as refusal:
            raise _outside_world(area, refusal.reason) from refusal
        if corner["total"] != 1:
            raise _outside_world(area)
        self._least_world_size = (max(right, known_width), max(bottom, known_height))


def _require_expressible(verb: str, fields: base.Fields) -> None:
    """Raises RecipeError for a verb, field or value that the plain-text dialect lacks."""
    if verb not in _ARGUMENTS:
        raise needs_our_responder(f'"{verb}"')
    for key, value in fields.items():
        if key not in _ARGUMENTS[verb]:
            raise needs_our_responder(f'"{verb}" with "{key}"')
        field = VERBS[verb].fields[key]
        if field.type != "content" or value == field.or_word:
            continue
        if isinstance(value, str):
            raise needs_our_responder(f'content by name ("{value}")', "use its number")
        if value < 0:
            raise needs_our_responder(f"a variant's negative id ({value})")


def _join_values(value: object) -> str:
    """Writes a value, or a nested list of them, with commas between."""
    return ",".join(map(_join_values, value)) if isinstance(value, list | tuple) else str(value)


def _outside_world(area: Sequence[int], *details: str) -> StepFailed:
    advice = "an area is [x, y, width, height] in tiles, from the world's top left corner"
    return StepFailed(
        f"the area {list(area)} is not wholly inside the world", advice, details=details
    )
