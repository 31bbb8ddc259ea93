"""This module identifies the game's content: NPCs, items, projectiles, tiles and so on."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from tmlrun.recipe.step import Need

ContentKind = Literal["npc", "item", "projectile", "tile", "buff", "prefix", "wall"]
ENGLISH = "en-US"
LANGUAGES = (ENGLISH, "de-DE", "it-IT", "fr-FR", "es-ES", "ru-RU", "zh-Hans", "pt-BR", "pl-PL")


@dataclass(frozen=True, slots=True)
class Content:
    """A `Content` is one type of NPC, item or the like, with what a game needs to have it."""

    wire: int | str
    """Its form in a request. A vanilla name goes as its number, which every responder knows."""
    needs: frozenset[Need] = frozenset()


ALL = Content("all")


@cache
def vanilla_ids() -> dict[ContentKind, dict[str, int]]:
    """Returns the ids of the unmodded game's content, by kind and internal name."""
    return dict(json.loads(Path(__file__).with_name("vanilla.json").read_bytes()))


@cache
def vanilla_names(kind: ContentKind) -> dict[int, str]:
    """Returns the internal names of the unmodded game's content of one kind, by id."""
    return {number: name for name, number in vanilla_ids()[kind].items()}


def normalize_name(text: str) -> str:
    """Keeps only a name's letters and digits, in lower case, so "Blue Slime" equals BlueSlime."""
    return "".join(filter(str.isalnum, text.casefold()))
