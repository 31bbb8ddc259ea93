"""These reads list a mod's content, and give the live fields of its classes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from tmlrun.games.tmodloader.language.base import GameSession, VerbRead, verb_field
from tmlrun.games.tmodloader.protocol.verbs import VERBS
from tmlrun.games.tmodloader.session.mod_values import decode_value
from tmlrun.games.tmodloader.session.shapes import InternalName, content_fields
from tmlrun.recipe.expressions import strict
from tmlrun.recipe.fields import FieldType, Text, parse_text, require_scalar, wrong_value_error
from tmlrun.recipe.nodes import Computed, Invalid, Map, Node
from tmlrun.recipe.shapes import OneOf, Record, Shape, describe_shape, flags, numbers
from tmlrun.values import EntityRow, as_text, kind_of

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.connection.sides import Side

_EQUIP = OneOf("a place to wear an item", ("head", "body", "legs", "accessory", "none"))
_ROWS: dict[str, Record] = {
    "npc": content_fields("npc") | numbers("life_max damage") | flags("boss town friendly"),
    "item": content_fields("item")
    | numbers("damage mana style")
    | {"equip": _EQUIP, "set": [InternalName("item")]}
    | flags("usable consumable ammo bag extractable mount")
    | {
        "tile": InternalName("tile", optional=True),
        "wall": InternalName("wall", optional=True),
        "shoots": InternalName("projectile", optional=True),
        "uses_ammo": InternalName("item", optional=True),
        "ammo_item": InternalName("item", optional=True),
        "weapon": InternalName("item", optional=True),
        "buff": InternalName("buff", optional=True),
    },
    "projectile": content_fields("projectile") | flags("friendly hostile minion hook"),
    "buff": content_fields("buff") | flags("debuff"),
    "tile": {"id": 0, "name": InternalName("tile")} | flags("solid furniture"),
    "wall": {"id": 0, "name": InternalName("wall")},
    "prefix": {
        "id": 0,
        "name": InternalName("prefix"),
        "item": InternalName("item", optional=True),
    },
    "global": {"name": ""}
    | {kind: [InternalName(kind)] for kind in ("item", "npc", "projectile", "tile", "buff")},
    "config": {"name": "", "off": [""]},
    "command": {"name": "", "command": "", "console": False},
}
_NAME_ONLY: Record = {"name": ""}


class ContentList(VerbRead):
    """What a mod adds, or its classes.

    `Terraria` has the kinds up to `prefix`. `set` has the other pieces for a mod's armour,
    `ammo_item` something that a weapon fires, `weapon` something that fires this ammo, and a
    prefix's `item` one that can have it. A `global`, such as a GlobalNPC, lists some of the game's
    own content that it applies to. A config's `off` has its `[ReloadRequired]` switches that are
    false.
    """

    key = "content"
    verb = VERBS["list_content"]
    short = ("kind", "mod")
    example = "content('npc') | where(boss=true) | length == 1"
    result_variants = ([_NAME_ONLY],)
    gives = "; ".join(
        [f"for `{kind}`, {describe_shape([row])}" for kind, row in _ROWS.items()]
        + ["otherwise rows of `name`"]
    )

    kind: str = verb_field("What to list.", called="a kind of content")
    mod: Text | None = Field(None, description="Whose, or `Terraria`; by default the tested mod's.")

    @classmethod
    def result_shape(cls, arguments: Mapping[str, Any]) -> Shape:
        kind = arguments.get("kind")
        return [_ROWS.get(kind.strip().lower(), _NAME_ONLY)] if isinstance(kind, str) else None

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        rows = []
        # With no mod under test, a responder in a mod of the user's lists that mod's.
        mods = [self.mod] if self.mod else sorted(session.tested_mods)
        for mod in mods or [""]:
            fields = {"kind": self.kind, "mods": [mod] if mod else None}
            asked = side_with_mod(session, side, mod)
            rows += session.sides.read(asked, self.verb.name, fields, deadline)["rows"]
        return session.validator.validate(rows, self.result_shape({"kind": self.kind}))


def has_mod(side: "Side", mod: str | None) -> bool:
    return any(loaded["name"] == mod for loaded in side.loaded.get("mods", ()))


def side_with_mod(session: GameSession, side: str | None, mod: str | None) -> "Side":
    """Returns the named side, or else the server, or a client if only that has loaded the mod."""
    for each in () if side else session.sides.all:
        if has_mod(each, mod):
            return each
    return session.sides.pick(side, "server")


@dataclass(frozen=True)
class Entity:
    """An `Entity` is the NPC, projectile, item or tile entity that a row describes."""

    handle: str

    @property
    def side(self) -> str:
        return self.handle.rsplit("/", 2)[0]


def parse_class_name(node: Node) -> str:
    name = parse_text(node).strip()
    if not re.fullmatch(r"[^/\s]+/[^/\s]+", name):
        raise wrong_value_error(node, "a class", "write Mod/Class; `tmlrun names` looks one up")
    return name


def _or_entity(parse: Callable[[Node], str], described: str) -> FieldType:
    """Returns the type of a field that takes such a text, or the row of an entity."""

    def parse_either(node: Node) -> str | Entity:
        if isinstance(node, Computed) and isinstance(node.value, EntityRow):
            return Entity(node.value.handle)
        advice = (
            "give one row, as with `| one`, of `find`, an inventory, a chest or `tile(…).entity`"
        )
        return parse(require_scalar(node, described, advice))

    return FieldType(parse_either, described, {"type": "string"})


Owner = Annotated[str | Entity, _or_entity(parse_text, "a player's name, or an entity's row")]


def ask_owner(
    session: GameSession,
    side: str | None,
    name: str | None,
    of: str | Entity | None,
    send: Callable[["Side", Record], Record],
) -> tuple["Side", Record]:
    """Sends a request about a class to the named side, or else to the one whose copy counts."""
    sides = session.sides
    if isinstance(of, Entity):
        asked = sides.pick(side or of.side, "server")
        return asked, send(asked, {"name": name, "entity": of.handle})
    fields = {"name": name, "player": of}
    if of and any(each.role == "client" and each.name == of for each in sides.all):
        side = side or of
    asked = side_with_mod(session, side, name and name.partition("/")[0])
    if side or of or len(sides.all) == 1:
        return asked, send(asked, fields)
    # Only the game can tell what kind of class it is.
    reply = send(asked, fields | {"if_owner": True})
    if reply.keys() == {"owner"}:
        asked = sides.pick(None, "client" if reply["owner"] == "client" else "server")
        reply = send(asked, fields)
    return asked, reply


class State(VerbRead):
    """The live fields of a mod's class, private and static too. See [A mod's state](mod-state.md).

    It comes from the side whose copy counts: a client for a ModPlayer or a client's config, the
    row's side for an entity, and otherwise the server.
    """

    short = ("class", "of")
    example = "state('MyMod/Progress').kills == 3"
    depends_on_trust = True
    owner = None
    gives = "fields; state(row) for a ModNPC, ModItem…; of: a player's name, or a row"

    class_: Annotated[str | Entity, _or_entity(parse_class_name, "Mod/Class, or a row")] = Field(
        alias="class", description="The class, or the row of an entity for its own class."
    )
    of: Owner | None = Field(None, description="Whose ModPlayer, or which entity's global.")

    def cross_check(self, source: Map) -> None:
        if isinstance(self.class_, Entity) and self.of:
            raise Invalid("the class comes first", "write state('Mod/Class', row)", source.span)

    def narrowed_to(self, path: tuple[Any, ...]) -> "State":
        keys = tuple(map(_as_key, path))
        return _PartOfState.model_construct(class_=self.class_, of=self.of, path=keys)

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        reply = self._ask(session, side, deadline, {})
        return decode_value(reply, session.recorder.scrubber, session.validator)

    def _ask(self, session: GameSession, side: str | None, deadline: float, more: Record) -> Record:
        def send(asked: "Side", fields: Record) -> Record:
            return session.sides.read(asked, self.verb.name, fields | more, deadline)

        if isinstance(self.class_, Entity):
            return ask_owner(session, side, None, self.class_, send)[1]
        return ask_owner(session, side, self.class_, self.of, send)[1]


class _PartOfState(State):
    """This is the read of one part that the whole left out, such as a property."""

    path: tuple[str | int, ...]

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        fields = {"path": self.path, "run_code": session.may_write}
        reply = self._ask(session, side, deadline, fields)
        # A getter may have changed anything, so later reads must wait for its effects. In
        # lock-step there is no other side for them to reach, and a read must take no tick.
        if reply["ran_code"] and not session.pace.is_lock_step:
            for each in session.sides.all:
                each.connection.mark_stale()
        followed = len(reply["path"])
        if "absent" in reply:
            owner, key = self.path[followed - 1 : followed + 1]
            error = strict.NotSaved if reply["absent"] == "key" else strict.Missing
            raise error(f"{owner} has no {reply['absent']} {as_text(key)}")
        value = decode_value(reply, session.recorder.scrubber, session.validator)
        for index in range(followed, len(self.path)):
            label = self.path[index - 1] if index else reply["class"]
            value = strict.get_item(value, self.path[index], str(label))
        return value


def _as_key(key: Any) -> str | int:
    if kind_of(key) == "a number":
        return int(key) if key == int(key) else as_text(key)
    return str(strict.require_kind("text", key, "a key"))
