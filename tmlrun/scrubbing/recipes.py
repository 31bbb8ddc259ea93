"""This module scrubs a recipe value by value, so that it still loads and keeps its lines."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, nodes, tokens
from ruamel.yaml.error import YAMLError

from tmlrun.scrubbing.scrubber import Scrubber
from tmlrun.scrubbing.secrets import ALWAYS_SECRET, HINT, Secrecy
from tmlrun.user_files import decode_text

_TEMPLATE = re.compile(r"\{\{(.{1,4096}?)\}\}", re.DOTALL)
_VAR_OR_TEXT = re.compile(r"""'([^']*)'|"([^"]*)"|(?<![\w.])([^\W\d]\w*)(?![\w(])""")
_PLAIN = re.compile(r"[\w/][\w./ -]*")


class _Scalar(NamedTuple):
    """A `_Scalar` is a key or value in YAML, with the name and secrecy of its field."""

    node: nodes.ScalarNode
    name: str
    secrecy: Secrecy
    is_key: bool

    @property
    def value(self) -> Any:
        """Returns the scalar as a number if it is a plain whole one, else as text."""
        text = self.node.value
        is_number = not self.node.style and re.fullmatch(r"[1-9][0-9]{0,30}", text)
        return int(text) if is_number else text


def scrubber_for_recipe(
    files: Iterable[Path], on_secret: Callable[[str], None] | None = None
) -> Scrubber:
    """Returns a scrubber that has learnt from a recipe's file and those of its fragments."""
    texts = []
    for path in files:
        # A recipe from a pipe can't be read again.
        with suppress(OSError):
            if path.is_file():
                texts.append(decode_text(path.read_bytes(), "replace"))
    scrubber = Scrubber(on_secret=on_secret)
    learn_recipes(texts, scrubber)
    return scrubber


def learn_recipes(texts: Sequence[str], scrubber: Scrubber) -> None:
    """Learns the secrets in recipes, following `Password: "{{ word }}"` to the var `word`."""
    roots = [_parse_yaml(text) for text in texts if HINT.search(text)]
    known = -1
    while known != len(scrubber.secret_names):
        known = len(scrubber.secret_names)
        for scalar in (each for root in roots for each in _list_scalars(root, scrubber)):
            expressions = _TEMPLATE.findall(scalar.node.value)
            if not expressions:
                scrubber.learn(scalar.value, scalar.secrecy)
            elif scalar.secrecy in ALWAYS_SECRET:
                for single, double, var in _VAR_OR_TEXT.findall(" ".join(expressions)):
                    scrubber.learn(single or double, scalar.secrecy)
                    if var:
                        scrubber.secret_names.add(var)
    for text in texts:
        scrubber.learn(text)


def scrub_recipe(text: str, scrubber: Scrubber) -> str:
    """Returns a recipe's text, which must be valid YAML, with all that is private replaced."""
    # They are looked up by where they end, since a node starts at its anchor, a token after it.
    found = _list_scalars(_parse_yaml(text), scrubber)
    scalars = {each.node.end_mark.index: each for each in found}
    parts, done = [], 0
    for token in YAML(typ="safe", pure=True).scan(text):
        if isinstance(token, tokens.ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            parts.append(_scrub_comments(text[done:start], scrubber))
            parts.append(_scrub_scalar(text[start:end], scalars[end], scrubber))
            done = end
    return "".join([*parts, _scrub_comments(text[done:], scrubber)])


def _scrub_comments(between: str, scrubber: Scrubber) -> str:
    """Scrubs the comments in the YAML that stands between two scalars."""
    return re.sub(
        r"#[^\r\n]*", lambda found: scrubber.scrub_text(found[0], keep_names=True), between
    )


def _scrub_scalar(written: str, scalar: _Scalar, scrubber: Scrubber) -> str:
    """Returns the YAML for a scrubbed scalar, on as many lines as it was written on."""
    value = scalar.value
    if scalar.is_key:
        [new] = scrubber.scrub_data({value: None}, keep_names=True)
    elif _TEMPLATE.search(scalar.node.value):
        new = scrubber.scrub_text(value, keep_names=True)
    else:
        new = scrubber.scrub_field(value, scalar.name, scalar.secrecy, keep_names=True)
    if new == value:
        return written
    is_plain = not scalar.node.style and _PLAIN.fullmatch(str(new))
    spelled = str(new) if is_plain else json.dumps(new, ensure_ascii=False)
    # Results name steps by their lines, so a value of several lines keeps as many.
    line_ends = re.findall(r"\r\n?|\n", written)
    if scalar.node.style in ("|", ">"):
        return spelled + "".join(line_ends) + written[len(written.rstrip(" ")) :]
    if not line_ends:
        return spelled
    continued = "".join(f"\\{end}" + " " * scalar.node.start_mark.column for end in line_ends)
    return json.dumps(new, ensure_ascii=False)[:-1] + continued + '"'


def _parse_yaml(text: str) -> Any:
    """Returns the root node of a YAML text, or None if it doesn't parse."""
    # The file may have been edited since it was loaded.
    with suppress(YAMLError, RecursionError):
        return YAML(typ="safe", pure=True).compose(text)
    return None


def _list_scalars(root: Any, scrubber: Scrubber) -> list[_Scalar]:
    """Returns every scalar under a YAML node, the secret ones last."""
    found: list[_Scalar] = []
    seen: set[tuple[int, Secrecy]] = set()

    def visit(node: Any, name: str, secrecy: Secrecy, *, is_key: bool = False) -> None:
        """Adds the scalars under a node to `found`."""
        if (id(node), secrecy) in seen:
            return
        seen.add((id(node), secrecy))
        if isinstance(node, nodes.ScalarNode) and (node.value or node.style):
            found.append(_Scalar(node, name, secrecy, is_key))
        elif isinstance(node, nodes.SequenceNode):
            for item in node.value:
                visit(item, name, secrecy)
        elif isinstance(node, nodes.MappingNode):
            for key, item in node.value:
                visit(key, "", "unknown", is_key=True)
                visit(item, str(key.value), scrubber.secrecy_inside(secrecy, str(key.value)))

    visit(root, "", "unknown")
    # Through aliases a scalar may come several times. If it is secret anywhere, that must be last.
    return sorted(found, key=lambda each: each.secrecy in ALWAYS_SECRET)
