"""Tools that take, list and open pictures. A name is looked up in a list, never opened."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from mcp.server.mcpserver import Image
from pydantic import Field

from tmlrun.games.tmodloader.connection.artifacts import read_png
from tmlrun.games.tmodloader.host.settings import read_settings, real_save_dir
from tmlrun.games.tmodloader.protocol.names import token_of
from tmlrun.mcp.asking import USUAL_TIMEOUT, side_option
from tmlrun.mcp.calls import Result, Seconds, tool
from tmlrun.mcp.current import CurrentGame, insisted
from tmlrun.mcp.results import picture_name, pictures_in, runs
from tmlrun.mcp.wording import step_text
from tmlrun.polling import version
from tmlrun.problems import UsageError, suggest

Region = Literal["topleft", "topright", "bottomleft", "bottomright", "full"]

_KEPT = r"-shot-(?:.+-)?([0-9]{3,9})-(?:(?:top|bottom)(?:left|right)|full)\.png"


@dataclass
class Captures:
    current: CurrentGame

    @tool("Take a picture", "reads")
    def shot(
        self, region: Region, target: str | None = None, timeout: Seconds = USUAL_TIMEOUT
    ) -> Result:
        """Keep a picture of a client's window, or of a 640x360 corner. `read_capture` shows it."""
        current = self.current
        with current.turn():
            step = {"shot": region, "side": side_option(current, target, server=False)}
            [ran] = insisted(current.run(step_text(step, timeout))).steps
            path = current.require().folder / ran.result["path"]
            name = picture_name(path)
            if self._works_in_save_dir():
                player = current.require_tmodloader().sides.pick(target, "client").name
                path = _keep(path, token_of("client", player), region)
                name = path.name
        return {"path": str(path), "region": region, "name": name}

    @tool("List the pictures", "reads")
    def captures(self) -> Result:
        """The names of the kept shots, oldest first."""
        latest = self.current.latest
        elsewhere = pictures_in(latest.results) if latest and not self._works_in_save_dir() else {}
        return {"captures": [*_kept(), *elsewhere]}

    @tool("Show a picture", "reads")
    def read_capture(self, name: str) -> Image:
        """One picture, by a name from `captures`, `shot` or a result."""
        return Image(data=self.picture(name), format="png")

    @tool("Delete old shots", "destroys")
    def prune_captures(self, keep: Annotated[int, Field(ge=0)]) -> Result:
        """Delete all but the newest `keep` of the shots in the save directory."""
        kept = _kept()
        removed = list(kept)[: max(0, len(kept) - keep)]
        for name in removed:
            kept.pop(name).unlink(missing_ok=True)
        return {"removed": removed, "remaining": list(kept)}

    def picture(self, name: str) -> bytes:
        known = _kept()
        for run_name, run in runs(self.current).items():
            known |= pictures_in(run) if name.startswith(run_name) else {}
        if name not in known:
            advice = suggest(name, known, list_up_to=0) or "`captures` lists the names"
            raise UsageError(f'there is no capture "{name}"', advice)
        if not (png := read_png(known[name])):
            raise UsageError(f"{name} is not a whole picture", "take another with `shot`")
        return png

    def _works_in_save_dir(self) -> bool:
        opening = None if self.current.is_read_only else self.current.opening
        return bool(opening and (opening.options.in_place or opening.options.attach))


def _place() -> tuple[Path, str]:
    settings = read_settings()
    return real_save_dir(settings.save_dir), (settings.mod_name or "game").lower()


def _kept() -> dict[str, Path]:
    with suppress(UsageError):
        save_dir, mod = _place()
        named = (p for p in save_dir.glob("*.png") if re.fullmatch(re.escape(mod) + _KEPT, p.name))
        written = {path: found[0] for path in named if (found := version(path))}
        return {path.name: path for path in sorted(written, key=lambda p: (written[p], p.name))}
    return {}


def _keep(picture: Path, token: str, region: str) -> Path:
    save_dir, mod = _place()
    numbers = (int(found[1]) for name in _kept() if (found := re.search(_KEPT, name)))
    path = save_dir / f"{mod}-shot-{token}-{max(numbers, default=0) + 1:03}-{region}.png"
    with picture.open("rb") as source, path.open("xb") as copy:
        shutil.copyfileobj(source, copy)
    return path
