"""This module finds, parses and checks `tmlrun.toml`, which has a table for each game."""

import inspect
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from tmlrun.problems import Problem, Span, UsageError, suggest
from tmlrun.recipe import fields, limits
from tmlrun.recipe.document import add_look_alike_detail
from tmlrun.recipe.fields import Fields, FieldType, Schema
from tmlrun.recipe.header import AllowedErrors
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, parse_unquoted
from tmlrun.recipe.project import SETTINGS_FILE, project_folder, settings_folder_above
from tmlrun.user_files import decode_text, display_path, split_lines
from tmlrun.values import Spelled, as_text

_SYNTAX_ADVICE = [
    (r"^```", "delete this Markdown fence, and the one that closes it"),
    (r"[\xa0\u3000]", "type a plain space in place of this one"),
    (r"[‘’“”]", "use straight quotes: ' or \""),
    (r"^[\w\s-]*:", "write key = value"),
    (r"= *(True|False|TRUE|FALSE)\b", "write true or false in lower case"),
    ("", "text needs quotes, and a Windows path single ones: 'C:\\Games'"),
]
_KEY = re.compile(r"""(?:^|(?<=[\[{,.]))\s*+["']?([\w-]++)["']?\s*+(?=[=\].])""")

FieldsT = TypeVar("FieldsT", bound=Fields)


def path_text(node: Node) -> str:
    """Returns a path as it is written, and refuses one with a control character."""
    written = fields.parse_text(node)
    if re.search(r"[\x00-\x1f]", written):
        advice = "in double quotes \\ starts an escape; use single quotes"
        raise Invalid("this path holds a control character", advice, node.span)
    return written


def _parse_path(node: Node) -> Path:
    """Returns an absolute path, with `~` expanded and a relative one from the file's folder."""
    try:
        path = Path(path_text(node)).expanduser()
    except RuntimeError:
        raise Invalid("this ~ is nobody's home folder", "write ~/folder", node.span) from None
    return (Path(node.span.file).absolute().parent / path).absolute()


def _parse_command(node: Node) -> tuple[str, ...]:
    if not isinstance(node, Seq) or not node.items:
        raise fields.wrong_value_error(
            node, "a command", 'write a list of words: ["dotnet", "build"]'
        )
    return tuple(fields.parse_each(fields.parse_text, node.items))


Location = Annotated[
    Path, FieldType(_parse_path, f"a path, from {SETTINGS_FILE}'s folder", {"type": "string"})
]
_WORDS_SCHEMA = {"type": "array", "items": {"type": "string"}}
Command = Annotated[
    tuple[str, ...], FieldType(_parse_command, "a program and its arguments", _WORDS_SCHEMA)
]


class SharedSettings(Fields):
    """The settings above every table."""

    key = SETTINGS_FILE

    allow_log_errors: AllowedErrors = Field(
        (), description="Added to every recipe's `allow_log_errors`."
    )


@dataclass(frozen=True)
class Config:
    """A `Config` is a parsed tmlrun.toml. Where there is none, it is empty and has no path."""

    path: Path | None
    root: Map

    def table(self, model: type[FieldsT]) -> FieldsT:
        """Returns the validated table that the model's `key` names. An absent one is empty."""
        node = self.root.entries.get(model.key, Map(self.root.span))
        try:
            return model.read(
                fields.require_mapping(node, "a table", f"write [{model.key}] on a line")
            )
        except Invalid as error:
            raise UsageError.of(error.problems) from None

    def validate(self, tables: Iterable[type[Fields]]) -> SharedSettings:
        """Validates the whole file, and returns the settings that stand above its tables."""
        models = {model.key: model for model in tables}
        known = [*SharedSettings.field_keys(), *models]
        problems = []
        for key in (key for key in self.root.entries if key not in known):
            advice = suggest(key, known)
            if homes := [f"[{name}]" for name in models if key in models[name].field_keys()]:
                advice = f"it belongs under {' or '.join(homes)}"
            message = f'{SETTINGS_FILE} has no key "{key}"'
            problems.append(Problem(message, advice, self.root.key_span(key)))
        for model in (model for key, model in models.items() if key in self.root.entries):
            try:
                self.table(model)
            except UsageError as error:
                problems += error.problems
        try:
            shared = SharedSettings.read(self.root.only(*SharedSettings.field_keys()))
        except Invalid as error:
            problems += error.problems
        if problems:
            raise UsageError.of(problems)
        return shared


def config_schema(tables: Iterable[type[Fields]]) -> Schema:
    """Returns the JSON Schema of a tmlrun.toml with these tables."""
    schema = SharedSettings.json_schema()
    for model in tables:
        described = {"description": inspect.cleandoc(model.__doc__ or "")}
        schema["properties"][model.key] = model.json_schema() | described
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": SETTINGS_FILE, **schema}


def find_config() -> Config:
    """Parses the nearest tmlrun.toml at or above the project's folder, or raises UsageError."""
    if not (folder := settings_folder_above(project_folder())):
        return Config(None, Map(Span(SETTINGS_FILE, 1, 1, 1, "")))
    path = folder / SETTINGS_FILE
    file = display_path(path)
    try:
        with path.open("rb") as opened:
            data = opened.read(limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            raise UsageError(f"{file} is over the limit of {limits.FILE_BYTES // 1024} KB")
        lines = split_lines(decode_text(data))
    except OSError as error:
        raise UsageError(f"{file} can't be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text", "save it with the encoding UTF-8") from error
    try:
        # `parse_unquoted` keeps the spelling of a number such as 2026.10.
        values = tomllib.loads("\n".join([*lines, ""]), parse_float=parse_unquoted)
        root = _to_node(values, Span(file, 1, 1, 1, lines[0]), _key_places(file, lines))
    except tomllib.TOMLDecodeError as error:
        raise UsageError.of([_syntax_problem(str(error), file, lines)]) from error
    except (ValueError, RecursionError) as error:
        message = f"{file} has a value that is too long or nested too deeply"
        raise UsageError(message, "no setting takes one, so delete it") from error
    assert isinstance(root, Map)
    return Config(path, root)


def _syntax_problem(error: str, file: str, lines: list[str]) -> Problem:
    """Turns tomllib's error message into a problem with a place and advice."""
    complaint, _, place = error.rpartition(" (at ")
    message = f"{file} is not valid TOML: {complaint}"
    found = re.match(r"line (\d+), column (\d+)", place)
    if not found:
        return Problem(message, "a quote or bracket is never closed: close it")
    span = Span(file, int(found[1]), int(found[2]), 1, lines[int(found[1]) - 1])
    if re.match("Cannot|Duplicate", complaint):
        return Problem(message, "this key or table is given twice: keep one", span)
    advice = next(advice for pattern, advice in _SYNTAX_ADVICE if re.search(pattern, span.text))
    return add_look_alike_detail(Problem(message, advice, span))


def _to_node(value: Any, span: Span, places: Mapping[str, list[Span]]) -> Node:
    """Converts a TOML value into a recipe node, in which each key has its place in the file."""
    if isinstance(value, list):
        return Seq(span, [_to_node(item, span, places) for item in value])
    if not isinstance(value, dict):
        spelled = as_text(value) if isinstance(value, bool | Spelled) else str(value)
        return Scalar(span, spelled, value)
    entries, spans = {}, {}
    for key, item in value.items():
        spans[key] = next((place for place in places.get(key, ()) if place.line >= span.line), span)
        entries[key] = _to_node(item, spans[key], places)
    return Map(span, entries, spans)


def _key_places(file: str, lines: list[str]) -> dict[str, list[Span]]:
    """Returns every place where each key is written, since tomllib keeps no places."""
    places: dict[str, list[Span]] = {}
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith("#"):
            continue
        for key in _KEY.finditer(line):
            span = Span(file, number, key.start(1) + 1, len(key[1]), line)
            places.setdefault(key[1], []).append(span)
    return places
