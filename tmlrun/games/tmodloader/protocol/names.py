"""A side's address, a player's name or `port<N>`, becomes a token in its files' names."""

import hashlib
import re
from typing import Literal

Kind = Literal["client", "server"]


def token_of(kind: Kind, address: str) -> str:
    """Returns the token that stands for this address in file names."""
    if kind == "server":
        return fold_case(address)
    digest = hashlib.md5(address.encode(errors="replace"), usedforsecurity=False).hexdigest()
    slug = re.sub("[^a-z0-9]+", "-", fold_case(address)).strip("-") or "player"
    return f"{slug}-{digest[:4]}"


def may_own(kind: Kind, address: str, token: str) -> bool:
    """Says whether the token can be this address's, spelled in any case."""
    own = token_of(kind, address)
    if kind == "server" or address.lower() == address.upper():
        return token == own
    return token[:-4] == own[:-4]


def guess_name(token: str) -> str | None:
    """Returns the player's name if it is one of the plain spellings of the token's words."""
    words = token.split("-")[:-1]
    spellings = (
        case(separator.join(words))
        for separator in " -_"
        for case in (str.lower, str.title, str.capitalize, str.upper)
    )
    return next((name for name in spellings if token_of("client", name) == token), None)


def fold_case(address: str) -> str:
    """Puts text into lower case as .NET does, where a character never becomes two."""
    return "".join(low if len(low := char.lower()) == 1 else char for char in address)
