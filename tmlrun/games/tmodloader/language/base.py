"""This module derives a step's or read's side, needs and fields from the table of verbs."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, get_args

from pydantic import Field
from pydantic.fields import FieldInfo

from tmlrun.games.tmodloader.lookup.content_names import content_parser
from tmlrun.games.tmodloader.protocol import verbs
from tmlrun.games.tmodloader.protocol.diag import snake_case
from tmlrun.games.tmodloader.session.shapes import InternalName, content_fields
from tmlrun.games.tmodloader.values.chosen import Chosen, holds_rows, or_rows
from tmlrun.games.tmodloader.values.content import Content, ContentKind
from tmlrun.games.tmodloader.values.places import POSITION, TileLocation, area_parser
from tmlrun.problems import NotCarriedOut, join_with_or
from tmlrun.recipe.fields import (
    TEXT,
    FieldType,
    Flag,
    number,
    one_of,
    parse_each,
    split_items,
    whole_number,
    wrong_value_error,
)
from tmlrun.recipe.nodes import Invalid, Map, Node
from tmlrun.recipe.shapes import Record, describe_shape
from tmlrun.recipe.step import Need, Read, Step, StepOrRead
from tmlrun.runner.game import Context

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.session.base import TmlSession

GameSession: TypeAlias = "TmlSession"
"""Steps and reads use this name, since importing the class would slow down `tmlrun check`."""
TmlContext: TypeAlias = "Context[TmlSession]"

_FLAG: FieldType = get_args(Flag)[1]
PREFIX = InternalName("prefix", optional=True)
ITEM_STACK = content_fields("item") | {"stack": 0, "prefix": PREFIX}
ARMOR_AND_ACCESSORIES = ("head", "body", "legs", *(f"accessory{n}" for n in range(1, 8)))


@dataclass(frozen=True)
class _VerbField:
    """A `_VerbField` stands in a class body until `VerbBased` has looked the field up."""

    description: str
    called: str


def verb_field(description: str, called: str = "a count") -> Any:
    """Declares a field that takes its type, limits and default from the verb's field of that name.

    `called` is what messages call a number or a choice, as in `"x" is not a width`.
    """
    return _VerbField(description, called)


def content_field(kind: ContentKind, description: str, *, or_all: bool = False) -> Any:
    """Declares an optional field that names content, where the verb has no field of that name."""
    return parsed_field(content_parser(kind, or_all=or_all), description)


def parsed_field(parser: FieldType, description: str, default: Any = None) -> Any:
    """Declares a field that the parser reads; it is required if the default is `...`."""
    field = Field(default, description=description)
    field.metadata.append(parser)
    return field


def _parser_for(field: verbs.Field, called: str) -> FieldType:
    """Returns the parser that reads a verb's field from a recipe, within the verb's limits."""
    kind: Any = field.of
    match field.type:
        case "whole" if field.most is not None:
            return whole_number(field.least, field.most, called)
        case "choice":
            return one_of(called, *field.choices)
        case "content" if kind:
            return content_parser(kind, or_all=field.or_word == "all")
        case "area":
            return area_parser(field.most)
        case "point":
            return POSITION
        case "text":
            return TEXT
        case "flag":
            return _FLAG
        case "numbers" if field.most is not None:
            return _numbers_parser(field.least, field.most)
    raise TypeError(f"{field} needs a parser of its own: use Annotated and Field")


def _numbers_parser(least: int, most: int) -> FieldType:
    described = f"a list of {most if least == most else f'up to {most}'} numbers"

    def parse(node: Node) -> tuple[float, ...]:
        if not least <= len(parts := split_items(node)) <= most:
            raise wrong_value_error(node, described)
        return tuple(parse_each(number(-1e9, 1e9).parse, parts))

    return FieldType(parse, described, {"type": ["array", "string", "number"], "maxItems": most})


def verb_needs(verb: verbs.Verb) -> frozenset[Need]:
    """Returns what a scenario must have for any request of this verb."""
    needs = {Need.GAME}
    if verb.side == "client":
        needs.add(Need.CLIENT)
    if verb.needs_window:
        needs.add(Need.WINDOW)
    if verb.base_fields is None:
        needs.add(Need.RESPONDER)
    if verb.needs_real_game:
        needs.add(Need.REAL_GAME)
    return frozenset(needs)


class VerbBased(StepOrRead):
    """A `VerbBased` step or read sends one of the protocol's verbs.

    Its `always_needs` are added to the verb's. Its `key` is its class's name in snake case, and its
    `verb`, `owner` and `gives` are derived too, unless it sets them. A sole field is its `short`.
    """

    verb: ClassVar[verbs.Verb]
    owner: ClassVar[verbs.Role | None]
    """The side that it goes to when the recipe names none. None means that it depends."""

    def __init_subclass__(cls, **options: Any) -> None:
        """Fills in what the table of verbs knows, before pydantic collects the fields."""
        super().__init_subclass__(**options)
        own = dict(vars(cls))
        if "example" not in own:
            return
        cls.key = own.get("key") or snake_case(cls.__name__)
        cls.verb = own.get("verb") or verbs.VERBS[cls.key]
        cls.owner = own.get("owner", cls.verb.default_side)
        cls.gives = own.get("gives", describe_shape(cls.result))
        cls.always_needs |= verb_needs(cls.verb)
        for name, declared in own.items():
            if isinstance(declared, _VerbField):
                field = cls.verb.fields[name]
                parser = _parser_for(field, declared.called)
                if name == "npc" and "handles" in cls.verb.fields:
                    parser = or_rows(parser)
                default = ... if field.required else field.default
                setattr(cls, name, parsed_field(parser, declared.description, default))
        names = tuple(name for name in own if isinstance(vars(cls)[name], FieldInfo))
        if len(names) == 1:
            cls.short = names

    @classmethod
    def to_mapping(cls, node: Node) -> Map:
        """Also takes rows of NPCs as a short form, as in `kill: "{{ boss }}"`."""
        if cls.short[:1] == ("npc",) and holds_rows(node):
            return Map(node.span, {"npc": node})
        return super().to_mapping(node)

    def request_fields(self, session: GameSession, deadline: float) -> Record:
        """Returns its fields as a request has them: content by id, and places in absolute tiles."""
        fields: Record = {}
        for name, value in vars(self).items():
            if isinstance(value, Chosen):
                fields["handles"] = value.handles
            if isinstance(value, TileLocation):
                value = session.sides.locate(value, deadline)
            elif isinstance(value, Content):
                value = value.wire
            # A step with a duration sends it as `ticks` instead.
            if name != "duration":
                fields[name] = value
        return fields

    def query(
        self, session: GameSession, side: str | None, deadline: float, **more_fields: Any
    ) -> Record:
        """Sends the verb as a request that changes nothing, and returns the game's raw reply."""
        asked = session.sides.pick(side, self.owner or "server")
        fields = self.request_fields(session, deadline) | more_fields
        return session.sides.read(asked, self.verb.name, fields, deadline)


class VerbRead(VerbBased, Read):
    """A `VerbRead` sends its fields as a verb, and gives the reply or its rows as `result` says."""

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        reply = self.query(session, side, deadline)
        return session.validator.validate(reply.get("rows", reply), self.result)

    def reply_fields(self, used: Set[str] | None) -> Set[str] | None:
        """Returns the fields of its verb's reply that count, or None if all may.

        `used` has those that a condition takes from its value or rows, or None if it uses it whole.
        With `rows`, the others are fields of each row.
        """
        is_plain = type(self).fetch is VerbRead.fetch and isinstance(self.result, dict)
        return used if is_plain and used and "rows" not in used else None


class VerbStep(VerbBased, Step):
    """A `VerbStep` sends its fields as a verb that changes the game, and gives `result`."""

    owner: ClassVar[verbs.Role]
    echoes: ClassVar[bool] = False
    """Whether its effect reaches even the side that it goes to only later, as chat does."""

    def needs(self) -> set[Need]:
        """Returns the verb's needs, and those of the fields that only some games can serve."""
        needs = super().needs()
        for name, field in self.verb.fields.items():
            if getattr(self, name, None) is None:
                continue
            if name not in (self.verb.base_fields or ()):
                needs.add(Need.RESPONDER)
            if field.needs_real_game:
                needs.add(Need.REAL_GAME)
        return needs

    def run(self, context: TmlContext) -> Any:
        reply = self.send(context)
        context.summary = self.summarize(reply)
        self.check_reply(reply)
        return context.session.validator.validate(reply, self.result) if self.result else None

    def send(self, context: TmlContext, **more_fields: Any) -> Record:
        """Sends the verb as a request that changes the game, and returns the game's raw reply."""
        sides, deadline = context.session.sides, context.deadline
        side = sides.pick(context.side, self.owner)
        fields = self.request_fields(context.session, deadline) | more_fields
        return sides.change(side, self.verb.name, fields, deadline, echoes=self.echoes)

    def summarize(self, reply: Record) -> str:
        """Returns a few words for the step's line in reports: by default, the items it dropped."""
        totals = Counter[str]()
        for drop in reply.get("drops", ()):
            totals[drop["name"]] += drop["stack"]
        listed = ", ".join(f"{count} {name}" for name, count in totals.most_common())
        return f"dropped {listed}" if listed else ""

    def check_reply(self, reply: Record) -> None:
        """Raises `StepFailed` if the reply shows that the game did only part of the step."""


def fail_if_partial(done: int, asked: int, action: str, advice: str) -> None:
    """Fails the step unless all was done, since the game also says OK to partial work."""
    if done != asked:
        raise NotCarriedOut(f"the game {action} only {done} of {asked}", advice)


class SettingStep(VerbStep):
    """A `SettingStep` sets those of its fields that the recipe gives, and needs at least one."""

    def cross_check(self, source: Map) -> None:
        if all(value is None for value in vars(self).values()):
            advice = f"give {join_with_or(self.field_keys())}"
            raise Invalid(f"`{self.key}` has nothing to set", advice, source.span)
