"""This module tells where one entry of a prompt ends and the next begins."""

import re
from collections.abc import Iterable, Iterator

from tmlrun.recipe.step import OPTION_KEYS, Language

_KEY_BESIDE_A_STEP = re.compile(rf"({'|'.join(OPTION_KEYS)}|for|steps|with):(\s|$)")


def needs_more_lines(first_line: str, language: Language) -> bool:
    """Tells whether an entry is incomplete after its first line, as with an open bracket."""
    bare = re.sub(r"\"[^\"]*\"|'[^']*'", "''", first_line).strip()
    if bare.startswith(("#", ":")):
        return False
    head = re.match(r"(?:- +)?(\w+):", bare)
    kind = language.steps.get(head[1]) if head else None
    needs_body = kind and kind.only_short and set(kind.beside) & {"for", "steps"}
    has_open_bracket = sum(map(bare.count, "[{")) > sum(map(bare.count, "]}"))
    return bool(needs_body or has_open_bracket or bare.endswith(":"))


def split_entries(lines: Iterable[str], language: Language) -> Iterator[str]:
    """Groups piped lines into entries. A complete line without a dash is yielded at once."""
    pending: list[str] = []
    for line in (each.rstrip() for each in lines):
        if pending and line and _continues_entry(line, pending[0]):
            pending.append(line)
            continue
        if pending:
            yield "\n".join(pending)
            pending = []
        if line.lstrip().startswith("- ") or needs_more_lines(line, language):
            pending = [line]
        elif line:
            yield line
    if pending:
        yield "\n".join(pending)


def _continues_entry(line: str, first_line: str) -> bool:
    """Tells whether a line belongs to the entry that began with `first_line`."""
    indent, first_indent = (len(each) - len(each.lstrip()) for each in (line, first_line))
    if indent > first_indent or _KEY_BESIDE_A_STEP.match(line) or line.lstrip()[0] in "#]}":
        return True
    return line.lstrip().startswith("- ") and not first_line.lstrip().startswith("- ")
