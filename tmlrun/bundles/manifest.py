"""This module models `bundle.json`, which lists a bundle's files and the result of its run."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, FailFast, Field

from tmlrun.events import NEEDS_CLIENT, Status
from tmlrun.recipe.header import MAX_SEED
from tmlrun.recipe.limits import LARGEST

FORMAT = 1
MANIFEST = "bundle.json"
RECIPE, RESULT, GAME = "recipe", "result", "game"
"""The folders of a bundle."""

T = TypeVar("T")
# Millions of wrong items would take gigabytes to describe.
_List = Annotated[list[T], FailFast()]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class LoadedMod(_Record):
    name: Annotated[str, Field(pattern=r"^\w[\w. +-]*$", max_length=100)]
    version: str | None = None
    sha256: str | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.version or ''}".strip()


class Failure(_Record):
    """A `Failure` is a problem as a bundle records it."""

    message: str
    details: _List[str] = []
    file: str | None = None
    """From the recipe's project."""
    line: int | None = None
    source: str | None = None
    fault: str | None = None
    """As in `Problem`."""
    signature: str | None = None
    """A hash that is the same whenever the fault recurs."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message


class RecordedResult(_Record):
    """A `RecordedResult` is how a run ended and what it had loaded, as a bundle records it."""

    status: Status
    simulated: bool
    failures: _List[Failure] = []
    launched: bool = False
    game_version: str | None = None
    mods: _List[LoadedMod] = []
    stand_in: bool = False
    bot: bool = False
    needs_client: bool = False
    caveats: _List[str] = []

    @property
    def status_text(self) -> str:
        """Returns the status as reports word it."""
        return NEEDS_CLIENT if self.needs_client else self.status

    @property
    def on_simulator(self) -> bool:
        """Tells whether it ran on the simulator, and not on the game or the stand-in."""
        return self.simulated and not self.stand_in


def _check_all_text(values: dict[str, Any]) -> dict[str, Any]:
    """Raises one ValueError, however many of the values are not text."""
    if not all(isinstance(value, str) for value in values.values()):
        raise ValueError("its values must be text")
    return values


_Texts = Annotated[dict[str, Any], AfterValidator(_check_all_text)]


def _check_numbers(value: Any) -> Any:
    """Raises ValueError if JSON data holds a number that no recipe can, such as NaN."""
    if isinstance(value, int | float) and not abs(value) < LARGEST:
        raise ValueError("no expression can work with this number")
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            _check_numbers(part)
    return value


class Manifest(_Record):
    format: int = FORMAT
    tmlrun: str
    game: str
    recipe: str
    """Its path under the bundle's `recipe` folder."""
    case: int | None = None
    """Which case of its matrix, from 0; None for all."""
    vars: Annotated[dict[str, Any], AfterValidator(_check_numbers)] = {}
    """The vars that the run overrode."""
    spellings: _Texts = {}
    """Of those that are numbers typed like `1.10` or `0123`."""
    allow_log_errors: _List[Annotated[str, Field(pattern=r"\S")]] = []
    """Those of its project's tmlrun.toml, which itself stays behind."""
    bot: bool = False
    """It runs as with `--bot`."""
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] | None = None
    """That of its run, if the game was seeded."""
    outcome: RecordedResult | None = None
    """None for a recipe that was packed without a run."""
    setup: dict[str, Any] = {}
    """The game's own."""
    files: _Texts = {}
    """The SHA-256 of every other file."""
