"""This module renders templates, and adds to a user's folder without losing what is there."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from tmlrun.games.tmodloader.formats.tmod import split_list
from tmlrun.saves.disk import explaining_os_errors
from tmlrun.user_files import detect_encoding, replacing_file

FileStatus = Literal["created", "added to", "kept"]
RECIPE_SCHEMA = ".schemas/recipe.schema.json"

_BUILD_IGNORE = re.compile(r"(?<![^\r\n])[ \t]*buildIgnore[ \t]*=([^\r\n]*?)[ \t]*(?![^\r\n])")


def render_template(template: str, **values: object) -> str:
    """Renders a file of `templates/`. Its marks are `<< >>`, since it must print `{{ }}`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        "<%", "%>", "<<", ">>", "<#", "#>",
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )  # fmt: skip
    environment.filters["quoted"] = lambda value: json.dumps(str(value), ensure_ascii=False)
    environment.filters["literal"] = lambda text: text.replace("${{", "${{ '${{' }}")
    return environment.get_template(f"{template}.jinja").render(values)


def format_schema_comment(recipe: Path, schema: Path) -> str:
    """Returns the first line of a recipe, which tells an editor where the schema is."""
    relative = Path(os.path.relpath(schema, recipe.parent)).as_posix()
    return f"# yaml-language-server: $schema={relative}\n"


def create_file(path: Path, text: str) -> FileStatus:
    """Writes a new file, unless there is one of that name."""
    if os.path.lexists(path):
        return "kept"
    with explaining_os_errors(f"write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
        try:
            with file:
                file.write(text.encode())
        except BaseException:
            # Half a file would be kept by the next try.
            path.unlink()
            raise
    return "created"


def create_folder(path: Path, files: Mapping[str, bytes]) -> FileStatus:
    """Writes a new folder with all its files in one step, unless there is one of that name."""
    if os.path.lexists(path):
        return "kept"
    with (
        explaining_os_errors(f"write {path}"),
        tempfile.TemporaryDirectory(prefix=".tmlrun-", dir=path.parent) as staging,
    ):
        for name, data in files.items():
            file = Path(staging, "new", name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        Path(staging, "new").rename(path)
    return "created"


def edit_file(path: Path, edit: Callable[[str, str], str]) -> FileStatus:
    """Replaces a file's text by `edit(text, line_end)`, in its encoding. Makes a missing file."""
    if not path.exists():
        return create_file(path, edit("", "\n"))
    path = path.resolve()
    with explaining_os_errors(f"add to {path}"):
        data = path.read_bytes()
        encoding = detect_encoding(data)
        # Bytes that don't decode, as in a file of a Windows code page, are written back unchanged.
        errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
        old = data.decode(encoding, errors)
        line_end = re.search(r"\r\n?|\n", old)
        if (new := edit(old, line_end[0] if line_end else "\n")) == old:
            return "kept"
        with replacing_file(path) as temporary:
            temporary.write_bytes(new.encode(encoding, errors))
            shutil.copymode(path, temporary)
    return "added to"


def append_lines(text: str, line_end: str, lines: Sequence[str]) -> str:
    """Returns a text with lines added, after ending its last line if that is open."""
    start = line_end if text and not text.endswith(("\n", "\r")) else ""
    return text + start + "".join(line + line_end for line in lines)


def with_build_ignore(masks: Sequence[str], text: str, line_end: str) -> str:
    """Returns the text of a `build.txt` with the masks that it lacks added to `buildIgnore`."""
    lines = list(_BUILD_IGNORE.finditer(text))
    if not lines:
        return append_lines(text, line_end, [f"buildIgnore = {', '.join(masks)}"])
    # Of several `buildIgnore` lines the game takes the last that has a value.
    line = next((each for each in reversed(lines) if each[1]), lines[-1])
    present = split_list(line[1].replace("\\", "/").lower())
    if not (missing := [mask for mask in masks if mask.lower() not in present]):
        return text
    comma = "," if line[1] and not line[1].endswith(",") else ""
    return f"{text[: line.end(1)]}{comma} {', '.join(missing)}{text[line.end(1) :]}"
