"""This module reads the command line as the game reads it."""

from pathlib import Path

from .errors import NEEDS_GAME, Fatal

ALIASES = {"p": "port", "j": "join", "plr": "player"}
CONFIG_KEYS = {"world", "autocreate", "seed", "worldname", "difficulty", "port", "ip"}
DEFAULT_PORT = 7777
LOOPBACK = "127.0.0.1"


class Flags(dict[str, str]):
    """`Flags` maps each flag's name, without its dash, to its value. Unknown ones are unused."""

    def __init__(self, arguments: list[str]) -> None:
        name = ""
        for argument in arguments:
            if argument.startswith(("-", "+")):
                name = argument[1:].lower()
                name = ALIASES.get(name, name)
                self[name] = ""
            elif name:
                self[name] = f"{self[name]} {argument}" if self[name] else argument

    def add_server_config(self) -> None:
        """Adds the settings of the `-config` file, except those that a flag already gives."""
        if "config" not in self:
            return
        for line in Path(self["config"]).read_text(encoding="utf-8-sig").splitlines():
            key, _, value = line.partition("=")
            if key.lower() in CONFIG_KEYS:
                self.setdefault(key.lower(), value)

    def whole_number(self, name: str, default: int, allowed: range) -> int:
        """Returns a flag's value as a number in the allowed range, or the default."""
        return _parse_number_in_range(f"-{name}", self[name], allowed) if name in self else default

    @property
    def save_dir(self) -> Path:
        if not self.get("tmlsavedirectory"):
            raise Fatal("the simulator has no save directory of its own; give -tmlsavedirectory")
        return Path(self["tmlsavedirectory"]).absolute()

    @property
    def mod(self) -> str:
        """Returns the internal name of the mod that the responder belongs to."""
        name = self.get("tmlrun") or self.get("simmod")
        if not name or not name.isidentifier():
            raise Fatal("give the responder's mod by its internal name, with -tmlrun or -simmod")
        return name

    @property
    def managed(self) -> bool:
        """Tells whether the responder manages the game, as it does when tmlrun launches it."""
        return "tmlrun" in self and "simbase" not in self

    @property
    def port(self) -> int:
        """Returns the port to listen on or connect to. Any host but this machine is an error."""
        host, _, port = (self.get("join") or self.get("ip") or LOOPBACK).partition(":")
        if host not in (LOOPBACK, "localhost"):
            raise Fatal(f"{NEEDS_GAME}the simulator uses only {LOOPBACK}, not {host}")
        ports = range(1, 65536)
        if port:
            return _parse_number_in_range("the port", port, ports)
        return self.whole_number("port", DEFAULT_PORT, ports)

    @property
    def settling_time(self) -> float:
        """Returns the seconds that `-simbase` waits in a world before it serves requests."""
        try:
            return float(self.get("simsettle", 3))
        except ValueError:
            raise Fatal(f"-simsettle takes seconds, not {self['simsettle']!r}") from None


def _parse_number_in_range(flag: str, text: str, allowed: range) -> int:
    if not text.isdecimal() or int(text) not in allowed:
        raise Fatal(f"{flag} must be from {allowed[0]} to {allowed[-1]}, not {text!r}")
    return int(text)
