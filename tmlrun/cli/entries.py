"""Where one entry ends and the next begins, at a keyboard and in a pipe."""

import re
from collections.abc import Iterable, Iterator

from tmlrun.recipe.step import OPTION_KEYS, Language

_STANDS_BESIDE = re.compile(rf"({'|'.join(OPTION_KEYS)}|for|steps|with):(\s|$)")


def is_unfinished(line: str, language: Language) -> bool:
    """Whether an entry that starts so must go on."""
    bare = re.sub(r"\"[^\"]*\"|'[^']*'", "''", line).strip()
    if bare.startswith(("#", ":")):
        return False
    head = re.match(r"(?:- +)?(\w+):", bare)
    kind = language.steps.get(head[1]) if head else None
    needs_more = kind and kind.only_short and set(kind.beside) & {"for", "steps"}
    is_open = sum(map(bare.count, "[{")) > sum(map(bare.count, "]}"))
    return bool(needs_more or is_open or bare.endswith(":"))


def entries_in(lines: Iterable[str], language: Language) -> Iterator[str]:
    """A line is given at once, unless it is unfinished or starts with a dash."""
    held: list[str] = []
    for line in (each.rstrip() for each in lines):
        if held and line and _continues(line, held[0]):
            held.append(line)
            continue
        if held:
            yield "\n".join(held)
        held = [line] if line.lstrip().startswith("- ") or is_unfinished(line, language) else []
        if line and not held:
            yield line
    if held:
        yield "\n".join(held)


def _continues(line: str, first: str) -> bool:
    indent, first_indent = (len(each) - len(each.lstrip()) for each in (line, first))
    if indent > first_indent or _STANDS_BESIDE.match(line) or line.lstrip()[0] in "#]}":
        return True
    return line.lstrip().startswith("- ") and not first.lstrip().startswith("- ")
