"""What a game adds to the language: steps, reads, and rules about their order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import Field

from tmlrun.problems import Problem, Span
from tmlrun.recipe.durations import Duration
from tmlrun.recipe.fields import Fields, Flag, Parsed, Shown, Text, whole_number, worded
from tmlrun.recipe.nodes import Invalid, Map, Node, opened

DEFAULT_TIMEOUT = 30.0


class Need(Enum):
    """What a step or read can't do without. Checked once, before anything starts."""

    GAME = "a running game"
    CLIENT = "a client"
    RESPONDER = "tmlrun's responder"
    REAL_GAME = "the real game"


class Word(Fields):
    """A step or a read. The first paragraph of its docstring is its summary."""

    example: ClassVar[str]
    gives: ClassVar[str] = ""
    """Its result, in words. A step without one can't have `as`."""
    result: ClassVar[Any] = None
    """The shape of its result, as `result_shapes` reads it. None leaves that open."""
    result_variants: ClassVar[tuple[Any, ...]] = ()
    """The shapes that the cheat sheet lists, if the arguments choose among several."""
    always_needs: ClassVar[frozenset[Need]] = frozenset()

    @classmethod
    def result_shape(cls, arguments: Mapping[str, Any]) -> Any:
        """An argument's value is None if only the run can tell it."""
        return cls.result

    def needs(self) -> set[Need]:
        """Those of its kind, and those of its values: a mod's NPC needs the real game."""
        return set(self.always_needs).union(
            *(getattr(value, "needs", ()) for value in vars(self).values())
        )


WordT = TypeVar("WordT", bound=Word)


class Read(Word):
    """A name in expressions that asks the game. `short` lists its positional arguments."""

    is_condition: ClassVar[bool] = False

    def fetch(self, session: Any, side: str | None, deadline: float) -> Any:
        raise NotImplementedError


class Step(Word):
    """One kind of step: its fields, its documentation and what it does."""

    beside: ClassVar[tuple[str, ...]] = ()
    """Keys that stand beside the step's key and not inside its mapping."""
    options: ClassVar[frozenset[str]] = frozenset({"side", "refused", "retry"})
    """The options that make sense on it, besides those that every step takes."""
    is_check: ClassVar[bool] = False
    takes_conditions: ClassVar[bool] = False
    is_guard: ClassVar[bool] = False
    """When its condition is false, the steps after it don't run."""
    takes_payload: ClassVar[bool] = False
    """Its text may end in `@side`."""
    includes_file: ClassVar[bool] = False
    local_names: ClassVar[tuple[str, ...]] = ()

    def run(self, context: Any) -> Any:
        """Carry it out, and return its result."""
        raise NotImplementedError

    def checks(self) -> bool:
        """Whether this use of it is a check, as a picture with a baseline is."""
        return self.is_check

    @classmethod
    def may_check(cls, argument: Node) -> bool:
        """The same, told from how it is written, for a step that never got to run."""
        return cls.is_check

    def default_timeout(self) -> float:
        return DEFAULT_TIMEOUT

    @classmethod
    def takes_steps_inside(cls) -> bool:
        """A step that has a mapping of its own takes `steps` in there as well as beside it."""
        return "steps" in cls.beside and not cls.only_short

    def passes(self) -> Sequence[Mapping[str, Any]]:
        """For a step that holds steps: the local vars of each pass through them."""
        return ()

    def may_run_no_check(self) -> bool:
        """For a loop: whether the recipe says that it may be empty."""
        return False

    def around_steps(self, source: Map) -> Self:
        """Itself as it is when it has `steps`, for a step that also runs without them."""
        return self

    def assignments(self) -> Mapping[str, Any]:
        """The vars that it sets."""
        return {}

    @classmethod
    def assigned_names(cls, argument: Node) -> Mapping[str, Span]:
        """The names of those vars, which are known even when their values are not."""
        return {}

    @classmethod
    def unknown_key(cls, key: str, mapping: Map) -> Problem:
        if key in OPTION_KEYS and key not in cls.field_keys():
            return Problem(
                f"`{key}` is an option, so it stands beside `{cls.key}`, not inside it",
                f"start it on a line of its own, lined up with `{cls.key}`",
                mapping.key_span(key),
            )
        return super().unknown_key(key, mapping)


class ExpectedFailure(Fields):
    key = "xfail"
    short = ("reason",)

    reason: Annotated[str, worded("xfail", "the known bug")] = Field(description="The known bug.")
    crash: Flag = Field(False, description="The bug is that the game crashes or hangs.")

    @classmethod
    def shape(cls, node: Node) -> Map:
        node = opened(node)
        return node if isinstance(node, Map) else Map(node.span, {"reason": node})


_EXPECTED_FAILURE = Parsed(
    ExpectedFailure.read,
    "text, or {reason, crash}",
    lambda: {"anyOf": [{"type": ["string", "number"]}, ExpectedFailure.json_schema()]},
)


class Options(Fields):
    """The options of a step, but for `if` and `as`, which are never templates."""

    key = "a step"

    name: Shown | None = Field(None, description="The step's label in reports.")
    side: Text | None = Field(
        None,
        description="`server`, `client` or a player's name: where the step and its reads go. "
        "Left out, each goes to the side that owns it.",
    )
    timeout: Duration | None = Field(None, description="One budget for the whole step.")
    refused: Annotated[str, worded("refused", "words of the game's refusal")] | None = Field(
        None, description="The game must refuse the step with a message that contains this text."
    )
    xfail: Annotated[ExpectedFailure, _EXPECTED_FAILURE] | None = Field(
        None,
        description="The reason why a known bug shows at this step. If it does, the scenario "
        "ends as `xfailed`; if not, it fails. A crash or a hang counts only with "
        "`{reason: …, crash: true}`.",
    )
    retry: Annotated[int, whole_number(0, 1000)] = Field(
        0, description="Further attempts after a refusal."
    )

    def cross_check(self, source: Map) -> None:
        if self.retry and self.refused:
            raise Invalid(
                "`retry` tries to get past a refusal, and `refused` expects one",
                "keep one of them",
                source.key_span("retry"),
            )


OPTION_KEYS = ("name", "side", "timeout", "if", "as", "refused", "xfail", "retry")


@dataclass(frozen=True, slots=True)
class Use:
    """A step or read as far as it is known before the run, in the order that they will come."""

    kind: type[Word]
    word: Word | None
    """None if its values depend on the run."""
    side: str | None
    span: Span
    file: Path
    project: Path
    certain: bool
    """False under a condition that only the run can decide."""
    expects_refusal: bool = False
    in_finally: bool = False
    included_from: tuple[Span, ...] = ()

    def needs(self) -> set[Need]:
        return self.word.needs() if self.word else set(self.kind.always_needs)


@dataclass(frozen=True)
class CheatSheetNotes:
    """These are the parts of the cheat sheet that a game writes itself."""

    keys: tuple[str, ...] = ()
    """The recipe keys that only this game uses."""
    before_steps: str = ""
    after_reads: str = ""
    implied_fields: frozenset[str] = frozenset()
    """Fields that are not listed for a result that has all of them, as the notes explain them."""


@dataclass(frozen=True)
class Language:
    """The words of one game, those of every game included."""

    game: str
    steps: Mapping[str, type[Step]]
    reads: Mapping[str, type[Read]]
    sides: tuple[str, ...] = ()
    """Names that pick a side for a read. With any, `side('Name')` exists too."""
    review: Callable[[Sequence[Use]], Iterable[Problem]] = lambda uses: ()
    examples: Mapping[str, str] = field(default_factory=dict)
    """The game's own examples of the common steps, by the step's key."""
    notes: CheatSheetNotes = CheatSheetNotes()


def words_in(base: type[WordT], *modules: ModuleType) -> dict[str, type[WordT]]:
    """The steps or reads that the modules define, so that a new one needs no list updated."""
    return {
        value.key: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, base)
        and value.__module__ == module.__name__
        and "key" in vars(value)
    }
