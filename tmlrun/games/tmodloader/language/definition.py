"""This module gathers tModLoader's steps, reads, checks and examples into its `Language`."""

from tmlrun.games.tmodloader.language.reads import content, history, state
from tmlrun.games.tmodloader.language.review import review_steps
from tmlrun.games.tmodloader.language.steps import (
    commands,
    lifecycle,
    listings,
    pictures,
    player,
    world,
)
from tmlrun.games.tmodloader.session.shapes import EVENT_TYPES
from tmlrun.recipe.step import CheatSheetNotes, Language, Read, Step, find_by_key
from tmlrun.runner.steps import COMMON_STEPS

_COMMON_STEP_EXAMPLES = {
    "assert": "assert: diag.day and not diag.raining",
    "wait_until": "wait_until: count(npc='BlueSlime') >= 20\ntimeout: 10s",
    "holds": "holds: count(npc='Guide') == 1\nfor: 2s",
    "assume": "assume: diag.world_width >= 4200",
    "set": "set: {before: \"{{ count(npc='all') }}\"}",
    "repeat": "repeat: 3\nsteps:\n  - spawn: Bunny\n  - assert: count(npc='Bunny') == index + 1",
    "for_each": 'for_each: [Zombie, DemonEye]\nsteps:\n  - spawn: "{{ item }}"',
    "include": "include: _wave.yaml\nwith: {enemy: Zombie}",
    "note": 'note: "{{ diag.npcs.active }} NPCs so far"',
}
_NOTES_ON_STEPS = """\
`launch` comes before anything that needs the game. `snapshot` goes before `launch`, and \
`restore` needs one. Content is an internal name (BlueSlime, Mod/Name) or a number. A position is \
[x, y] in tiles (y grows downwards), spawn, or [~10, ~-2] from spawn; an area is [x, y, w, h]. \
In expressions, quote the ~: ['~10', '~-2']. Steps marked * need a client, so not `launch: \
server`; a bare `launch` has one. A read sees every earlier change. `kill` and `despawn` take all \
of that kind, and there are 200 NPC slots. `reset` puts scene and player back as at launch. A \
check on a picture is `baseline: true`, with `tolerance: 1%`.
"""
_NOTES_ON_READS = """\
diag has side, world, world_width, spawn, day, raining, player, player_tile, npcs.active, \
items.active, and what the mod adds. A position has .x and .y. chat and log give lines. Content in \
a row also has id and display_name.
"""


def _list_event_types() -> str:
    """Returns the cheat sheet's line of built-in event types, each with its main fields."""
    listed = []
    for kind, fields in EVENT_TYPES.items():
        names = ",".join(name for name in fields if name not in ("display_name", "slot"))
        listed.append(f"{kind}({names})" if names else kind)
    return f"Event types: {' '.join(listed)}"


LANGUAGE = Language(
    game="tmodloader",
    steps=COMMON_STEPS | find_by_key(Step, lifecycle, world, player, commands, listings, pictures),
    reads=find_by_key(Read, state, content, history),
    sides=("server", "client"),
    review=review_steps,
    examples=_COMMON_STEP_EXAMPLES,
    notes=CheatSheetNotes(
        keys=("mods (names)",),
        before_steps=_NOTES_ON_STEPS,
        after_reads=_NOTES_ON_READS + _list_event_types(),
        implied_fields=frozenset({"id", "display_name"}),
    ),
)
