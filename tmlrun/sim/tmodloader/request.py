"""The text of a request, and the names that go with an address."""

import hashlib
import re
from typing import NamedTuple

SIZE_LIMIT = 64 * 1024
TAG = re.compile(r"#r-[0-9a-f]{4,32}\Z")


class Request(NamedTuple):
    tag: str = ""
    verb: str = ""
    argument: str | None = None
    address: str | None = None
    flaw: str = ""  # why it can't be read; it then has no address

    def is_for(self, address: str | None) -> bool:
        return self.address is None or same_address(self.address, address or "")


def parse(payload: bytes) -> Request:
    text = payload.decode("utf-8-sig", "replace").strip()
    tag = found[0] if (found := TAG.search(text[-40:])) else ""
    if len(payload) > SIZE_LIMIT:
        return Request(tag, flaw=f"the request is over the limit of {SIZE_LIMIT} bytes")
    text = text.removesuffix(tag).strip()
    if not text:
        return Request(tag, "capture")
    command, at, address = (part.strip() for part in text.partition("@"))
    verb, colon, argument = (part.strip() for part in command.partition(":"))
    if not verb or (at and not address) or (colon and not argument):
        shape = "verb[:argument][@address]"
        return Request(tag, flaw=f"{text[:200]!r} has an empty half; a request is {shape}")
    return Request(tag, verb.lower(), argument or None, address or None)


def _lower(text: str) -> str:
    """As in .NET, where no character becomes two."""
    return "".join(c if len(c.lower()) > 1 else c.lower() for c in text)


def same_address(one: str, other: str) -> bool:
    return _lower(one) == _lower(other)


def player_token(name: str) -> str:
    slug = re.sub("[^a-z0-9]+", "-", _lower(name)).strip("-") or "player"
    digest = hashlib.md5(name.encode(errors="replace"), usedforsecurity=False).hexdigest()
    return f"{slug}-{digest[:4]}"
