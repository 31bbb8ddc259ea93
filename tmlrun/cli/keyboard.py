"""This module reads entries from a terminal, with history and Tab completion."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from tmlrun.cli.entries import needs_more_lines
from tmlrun.recipe.compiler import keys_beside
from tmlrun.recipe.expressions.evaluate import reserved_names
from tmlrun.recipe.expressions.functions import FILTERS
from tmlrun.recipe.reference import choices_of, summary_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Step, StepOrRead
from tmlrun.runner.driver import Driver
from tmlrun.runner.loading import find_game

Suggestions = dict[str, str]
"""The words that may be typed next, each with a short description or an empty one."""


@dataclass
class LineEditor(Completer):
    """A `LineEditor` lets the user type one entry at a time, and completes its words."""

    driver: Driver
    commands: Suggestions
    read_values: Mapping[str, Any]

    def __post_init__(self) -> None:
        keys = KeyBindings()
        keys.add("enter")(self._submit_or_start_new_line)
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline())
        self.session: PromptSession[str] = PromptSession(
            history=_open_history(),
            completer=self,
            key_bindings=keys,
            multiline=True,
            prompt_continuation=lambda width, line, wrapped: "... ".rjust(width),
        )

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        before = document.text_before_cursor
        if re.fullmatch(r":\w*", before):
            word = before
            found = {key: about for key, about in self.commands.items() if key.startswith(word)}
        elif before.startswith(":") and not before.startswith(":help "):
            return
        else:
            completer = EntryCompleter(self.driver.scenario, self.read_values)
            word, found = completer.complete(before.removeprefix(":help "))
        if word or complete_event.completion_requested:
            for key, about in found.items():
                yield Completion(key, -len(word), display_meta=about)

    def _submit_or_start_new_line(self, event: KeyPressEvent) -> None:
        """Handles Enter: it submits a complete entry, and adds a line to an incomplete one."""
        buffer, language = event.current_buffer, self.driver.scenario.language
        first, *others = buffer.text.split("\n")
        if others:
            is_incomplete = others[-1].strip() and buffer.document.is_cursor_at_the_end
        else:
            is_incomplete = first.endswith("\\") or needs_more_lines(first, language)
        if is_incomplete:
            buffer.document = Document(buffer.text.removesuffix("\\").rstrip(" ") + "\n")
        else:
            buffer.text = buffer.text.rstrip()
            buffer.validate_and_handle()


def _open_history() -> History:
    """Opens the user's history file, or falls back on memory if that can't be written."""
    path = platformdirs.user_state_path("tmlrun") / "history"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_APPEND | os.O_WRONLY, 0o600))
        return FileHistory(path)
    return InMemoryHistory()


@dataclass
class EntryCompleter:
    """An `EntryCompleter` suggests steps, fields, reads, vars and the game's names."""

    scenario: Scenario
    read_values: Mapping[str, Any]
    """The latest value of each read, since only the game knows its fields."""

    def complete(self, typed: str) -> tuple[str, Suggestions]:
        """Returns the unfinished word at the end of `typed`, and the words that it may become."""
        # A mod's content is one word, `Mod/Name`, and a class's name may have dots too.
        word = re.findall(r"(?:[A-Z]\w*/[\w.]*|\w*)\Z", typed)[0]
        found = self._suggest_after(typed.removesuffix(word)).items()
        return word, {key: about for key, about in found if key.lower().startswith(word.lower())}

    def _suggest_after(self, typed: str) -> Suggestions:
        """Returns every word that may follow the text of an unfinished entry."""
        steps, line = self.scenario.language.steps, typed.rpartition("\n")[2]
        head = re.match(r"\s*(?:- +)?(\w+):(.*)", line)
        if re.fullmatch(r"\s*- +", line):
            return _described_by_docstrings(steps)
        if not line.strip():
            above = [key for key in re.findall(r"^\s*(?:- +)?(\w+)", typed, re.M) if key in steps]
            if above:
                return _undescribed(keys_beside(steps[above[-1]]))
            return self._suggest_in_expression("") | _described_by_docstrings(steps)
        if head is None or head[1] == "if":
            return self._suggest_in_expression(line)
        kind, value = steps.get(head[1]), head[2]
        if value.count("{{") > value.count("}}") or (kind and kind.takes_conditions):
            return self._suggest_in_expression(value)
        if head[1] == "side" or value.endswith("@"):
            return _undescribed(self.scenario.language.sides)
        return self._suggest_in_step(kind, value) if kind else {}

    def _suggest_in_step(self, kind: type[Step], value: str) -> Suggestions:
        """Returns the fields or values that may follow what is typed after a step's colon."""
        if "{" not in value:
            remaining = kind.short[value.count(",") :]
            return self._suggest_field_values(kind, remaining[0]) if remaining else {}
        if kind.only_short:
            is_at_key = value.count("{") - value.count("}") == 1 and value.rstrip()[-1] in "{,"
            return self._suggest_field_values(kind, kind.short[0]) if is_at_key else {}
        if field := re.search(r"(\w+): *$", value):
            return self._suggest_field_values(kind, field[1])
        return _suggest_fields(kind, without=[*re.findall(r"(\w+):", value), *kind.beside])

    def _suggest_in_expression(self, text: str) -> Suggestions:
        """Returns the names, filters, arguments or values that may come next in an expression."""
        language, variables = self.scenario.language, self.scenario.variables
        call = re.search(r"(\w+)\(((?:[^()]|\([^()]*\))*)$", text)
        read = language.reads.get(call[1]) if call else None
        if text.count("'") % 2:
            if not (call and read):
                return {}
            fields = re.findall(r"(\w+) *= *'$", text) or read.short[call[2].count(",") :]
            return self._suggest_field_values(read, fields[0]) if fields else {}
        if path := re.search(r"([\w.]+)\.$", text):
            return self._suggest_after_dot(path[1].split("."))
        if text.rstrip().endswith("|"):
            return _described_by_docstrings(FILTERS)
        names = _undescribed(reserved_names(language)) | _described_by_docstrings(language.reads)
        names |= dict.fromkeys(variables, "a var")
        if call and read and text.rstrip().endswith(("(", ",")):
            return _suggest_fields(read, without=re.findall(r"(\w+) *=", call[2])) | names
        return names

    def _suggest_after_dot(self, path: list[str]) -> Suggestions:
        """Returns the reads of a side, or the fields of the var or value at a dotted path."""
        if path[0] in self.scenario.language.sides:
            path = path[1:]
        if not path:
            return _described_by_docstrings(self.scenario.language.reads)
        value: Any = {**self.read_values, **self.scenario.variables}
        for name in path:
            value = value.get(name) if isinstance(value, Mapping) else None
        fields = value if isinstance(value, Mapping) else getattr(value, "_fields", ())
        return _undescribed(fields)

    def _suggest_field_values(self, kind: type[StepOrRead], field: str) -> Suggestions:
        if not (parser := kind.field_types().get(field)):
            return {}
        game = find_game(self.scenario.language.game)
        return _undescribed([*choices_of(parser), *game.completions(field)])


def _suggest_fields(kind: type[StepOrRead], without: list[str]) -> Suggestions:
    fields = {key: each.description for key, each in kind.field_types().items()}
    return {key: fields[key] for key in fields if key.isidentifier() and key not in without}


def _undescribed(words: Iterable[str]) -> Suggestions:
    return dict.fromkeys(words, "")


def _described_by_docstrings(documented: Mapping[str, object]) -> Suggestions:
    return {key: summary_of(each) for key, each in documented.items()}
