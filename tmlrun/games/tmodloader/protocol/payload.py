"""A payload is the text of a request: `verb[:argument][@address]`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Payload:
    verb: str
    argument: str | None = None
    address: str | None = None

    def __str__(self) -> str:
        argument = "" if self.argument is None else f":{self.argument}"
        address = "" if self.address is None else f"@{self.address}"
        return f"{self.verb}{argument}{address}"


def parse_payload(text: str) -> Payload:
    """Splits a request as a responder does, at the first `@` and then the first `:`."""
    command, at, address = (half.strip() for half in text.partition("@"))
    verb, colon, argument = (half.strip() for half in command.partition(":"))
    if not verb:
        raise ValueError(f'"{text}" has no verb')
    if colon and not argument:
        raise ValueError(f'"{text}" has no argument after the ":"')
    if at and not address:
        raise ValueError(f'"{text}" has no side after the "@"')
    return Payload(verb.lower(), argument or None, address or None)
