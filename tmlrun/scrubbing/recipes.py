"""Scrubs a recipe value by value, so that it still loads and keeps its lines and comments."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, nodes, tokens
from ruamel.yaml.error import YAMLError

from tmlrun.scrubbing.names import ALWAYS_SECRET, HINT, Secrecy
from tmlrun.scrubbing.scrubber import Scrubber

_TEMPLATE = re.compile(r"\{\{(.{1,4096}?)\}\}", re.DOTALL)
_VAR_OR_TEXT = re.compile(r"""'([^']*)'|"([^"]*)"|(?<![\w.])([^\W\d]\w*)(?![\w(])""")
_PLAIN = re.compile(r"[\w/][\w./ -]*")


class _Scalar(NamedTuple):
    node: nodes.ScalarNode
    name: str
    secrecy: Secrecy
    is_key: bool

    @property
    def value(self) -> Any:
        text = self.node.value
        is_number = not self.node.style and re.fullmatch(r"[1-9][0-9]{0,30}", text)
        return int(text) if is_number else text


def scrubber_for_recipe(files: Iterable[Path]) -> Scrubber:
    """Returns a scrubber that has learnt from a recipe's file and those of its fragments."""
    texts = []
    for path in files:
        # A recipe from a pipe can't be read again.
        with suppress(OSError):
            if path.is_file():
                content = path.read_bytes()
                texts.append(content.decode(json.detect_encoding(content), "replace"))
    scrubber = Scrubber()
    learn_recipes(texts, scrubber)
    return scrubber


def learn_recipes(texts: Sequence[str], scrubber: Scrubber) -> None:
    """Learns from a recipe and its fragments, and follows `Password: "{{ word }}"` to `word`."""
    roots = [_composed(text) for text in texts if HINT.search(text)]
    known = -1
    while known != len(scrubber.secret_names):
        known = len(scrubber.secret_names)
        for scalar in (each for root in roots for each in _scalars(root, scrubber)):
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


def scrubbed_recipe(text: str, scrubber: Scrubber) -> str:
    """The text must be valid YAML."""
    # By where they end, since a node starts at its anchor and a token after it.
    scalars = {each.node.end_mark.index: each for each in _scalars(_composed(text), scrubber)}
    parts, done = [], 0
    for token in YAML(typ="safe", pure=True).scan(text):
        if isinstance(token, tokens.ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            parts.append(_without_private_comments(text[done:start], scrubber))
            parts.append(_rewritten(text[start:end], scalars[end], scrubber))
            done = end
    return "".join([*parts, _without_private_comments(text[done:], scrubber)])


def _without_private_comments(between: str, scrubber: Scrubber) -> str:
    return re.sub(r"#[^\r\n]*", lambda found: scrubber.text(found[0], keep_names=True), between)


def _rewritten(written: str, scalar: _Scalar, scrubber: Scrubber) -> str:
    value = scalar.value
    if scalar.is_key:
        [new] = scrubber.data({value: None}, keep_names=True)
    elif _TEMPLATE.search(scalar.node.value):
        new = scrubber.text(value, keep_names=True)
    else:
        new = scrubber.field(value, scalar.name, scalar.secrecy, keep_names=True)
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


def _composed(text: str) -> Any:
    # The file may have been edited since it was loaded.
    with suppress(YAMLError, RecursionError):
        return YAML(typ="safe", pure=True).compose(text)
    return None


def _scalars(root: Any, scrubber: Scrubber) -> Iterator[_Scalar]:
    """Through aliases a scalar may come several times. If it is secret anywhere, that is last."""
    found: list[_Scalar] = []
    seen: set[tuple[int, Secrecy]] = set()

    def visit(node: Any, name: str, secrecy: Secrecy, *, is_key: bool = False) -> None:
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
    return iter(sorted(found, key=lambda each: each.secrecy in ALWAYS_SECRET))
