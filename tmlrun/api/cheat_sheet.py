"""The whole language on one short page, for a model that is to write recipes."""

import inspect
import re
from collections.abc import Iterator

from tmlrun.recipe.expressions.functions import FILTERS
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.reference import example_of, fixed_words
from tmlrun.recipe.step import Language, Need, Read, Step, Word

_RULES = """\
# tmlrun recipes: {game}
A recipe is a YAML file. Only `steps` is required:
```yaml
name: Example
{game_key}vars: {{n: 3}}
matrix: {{k: [1, 2]}}  # a scenario for each value
steps:
  - launch
  - set: {{total: "{{{{ n * k }}}}"}}
  - repeat: "{{{{ n }}}}"
    steps:
      - wait: 1s
        if: index > 0
  - assert: total >= n
```
Other keys: description, tags, timeout, skip (a reason), allow_log_errors (texts), finally (steps \
that always run){mods}. A logged error fails the scenario.

One step per dash. Its fields go inside its {{ }}. Beside its key, lined up with it, stand only \
`for`, `steps`, `with`, `may_be_empty` and the options: \
name, timeout, if (a condition), as (a var for its \
result), refused (text that the game must refuse with), retry (a count; not on checks), xfail (\
text: a known bug){side}. A bare step with options needs a colon: `- launch:`.
Durations: 250ms, 2s, 5m, 120 ticks.

Expressions are Jinja. In assert, wait_until, holds, assume and if, write them bare, never in \
{{{{ }}}}. Anywhere else write "{{{{ x }}}}", always in double quotes.
- Text in an expression takes single quotes. Put a condition in double quotes if it starts with \
a quote, [ or {{, or holds ": " or " #".
- A condition must be true or false (`rows | length > 0`, not `rows`) and use a read or var. \
Compare like with like. Write ==, not, and, or, none; no !, len() or methods.
- assert and wait_until also take a list of conditions. Use wait_until for what takes time.
- No var may be named like a read. In loops, `item` and `index` (from 0) are vars.
- Filters: {filters}. `rows | where(a=1) | one` is the only such row; \
`(rows | first).a`; `rows | sum(attribute='a')`. Functions: abs, range, rate_is(hits, trials, p).
"""
_TMODLOADER = """\
`launch` comes before anything that needs the game. `snapshot` goes before `launch`, and \
`restore` needs one. Content is an internal name (BlueSlime, Mod/Name) or a number. A position is \
[x, y] in tiles (y grows downwards), spawn, or [~10, ~-2] from spawn; an area is [x, y, w, h]. \
In expressions, quote the ~: ['~10', '~-2']. Steps marked * need a client, so not `launch: \
server`; a bare `launch` has one. A read sees every earlier change. `kill` and `despawn` take all \
of that kind, and there are 200 NPC slots. `reset` puts scene and player back as at launch. A \
check on a picture is `baseline: true`, with `tolerance: 1%`.
"""
_NAME_OR_NESTING = re.compile(r"`([\w.]+)`|(\((?=rows of|`\w)|\)|;)")


def cheat_sheet(language: Language) -> str:
    """Under 3,000 tokens. `tmlrun.runner.registry.find_language` gives a game's language."""
    return "\n".join(_lines(language)) + "\n"


def _lines(language: Language) -> Iterator[str]:
    is_default = language.game == DEFAULT_GAME
    yield _RULES.format(
        game=language.game,
        game_key=f"game: {language.game}\n" * (not is_default),
        mods=", mods (names)" * is_default,
        side=f", side ({', '.join(language.sides)} or a player)" * bool(language.sides),
        filters=" ".join(FILTERS),
    )
    if is_default:
        yield _TMODLOADER
    yield "## Steps (after #: field=choices, +further fields, -> fields of the result)"
    first_to_give: dict[str, str] = {}
    for step in language.steps.values():
        gives = _names(step.gives)
        first = first_to_give.setdefault(gives, step.key)
        yield _step_line(
            step, gives if first == step.key else min(gives, f"-> as {first}", key=len)
        )
    sides = (
        f"; `{language.sides[0]}.READ` or `side('Name').READ` picks a side"
        if language.sides
        else ""
    )
    yield f"\n## Reads, for expressions{sides}"
    yield from map(_read_line, language.reads.values())
    if is_default:
        yield from _tmodloader_values()


def _tmodloader_values() -> Iterator[str]:
    from tmlrun.games.tmodloader.language.reads.events import BUILT_IN

    yield (
        "diag has side, world, world_width, spawn, day, raining, player, player_tile, npcs.active, "
        "items.active, and what the mod adds. A position has .x and .y. chat and log give lines. "
        "Content in a row also has id and display_name."
    )
    kinds = (
        f"{kind}({','.join(key for key in fields if key not in ('display_name', 'slot'))})"
        for kind, fields in BUILT_IN.items()
    )
    yield f"Event types: {' '.join(kinds).replace('()', '')}"


def _step_line(step: type[Step], gives: str) -> str:
    example = example_of(step)
    if not step.beside:
        example = example.partition("\n")[0]
    mark = "*" * (Need.CLIENT in step.always_needs)
    return _line(example, [mark, *_fields(step, step.example), gives])


def _read_line(read: type[Read]) -> str:
    # Where no result is described, the fields are in the description.
    about = read.gives or (inspect.getdoc(read) or "") * (read.key not in ("diag", "chat"))
    return _line(read.example, [*_fields(read, read.example), _names(about)])


def _line(example: str, remarks: list[str]) -> str:
    first, newline, rest = example.partition("\n")
    return " # ".join(filter(None, (first, " ".join(filter(None, remarks))))) + newline + rest


def _fields(word: type[Word], example: str) -> Iterator[str]:
    """Those that the example doesn't show, and the choices of those that have some."""
    written = set(re.findall(r"(\w+)(?:: |=(?!=))", example))
    is_short = re.match(rf"{word.key}(?:: ?[^{{ ]|\((?!\w+=))", example)
    shown = written | set(word.short[:1] if is_short or word.only_short else ())
    parsers = word.parsers()
    for key, parser in parsers.items():
        if choices := fixed_words(parser):
            yield f"{key}=" * (len(parsers) > 1) + "|".join(choices)
    others = [key for key, each in parsers.items() if not (key in shown or fixed_words(each))]
    if others := list(filter(str.isidentifier, others)):
        yield f"+{','.join(others)}"


def _names(described: str) -> str:
    if described.startswith("the same as"):
        return ""
    names = ""
    for name, mark in _NAME_OR_NESTING.findall(re.sub(r"for `(\w+)`,", "", described)):
        if mark != ")" or names.count("(") > names.count(")"):
            names += mark or "," * (names[-1:] not in "(;") + name
    names = names.strip(";").replace("id,name,display_name", "name")
    return names and f"-> {'rows of ' * ('rows' in described.partition('`')[0])}{names}"
