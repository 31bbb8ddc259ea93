"""Reads entries from a terminal, with completion and history."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from tmlrun.cli.entries import is_unfinished
from tmlrun.cli.offers import offers
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.driver import Driver


class Keyboard(Completer):
    def __init__(
        self, driver: Driver, commands: Mapping[str, str], seen: Mapping[str, Any]
    ) -> None:
        self._scenario: Callable[[], Scenario] = lambda: driver.scenario
        self._commands = commands
        self._seen = seen
        keys = KeyBindings()
        keys.add("enter")(self._enter)
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline())
        self._session: PromptSession[str] = PromptSession(
            history=_history(),
            completer=self,
            key_bindings=keys,
            multiline=True,
            prompt_continuation=lambda width, line, wrapped: "... ".rjust(width),
        )

    def read(self, prompt: str) -> str:
        """Raises KeyboardInterrupt for Ctrl-C, and EOFError for Ctrl-D."""
        return self._session.prompt(prompt, handle_sigint=False)

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        before = document.text_before_cursor
        found: Mapping[str, str]
        if re.fullmatch(r":\w*", before):
            word = before
            found = {key: about for key, about in self._commands.items() if key.startswith(word)}
        elif before.startswith(":") and not before.startswith(":help "):
            return
        else:
            word, found = offers(before.removeprefix(":help "), self._scenario(), self._seen)
        if word or complete_event.completion_requested:
            for key, about in found.items():
                yield Completion(key, -len(word), display_meta=about)

    def _enter(self, event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        first, *others = buffer.text.split("\n")
        if others:
            goes_on = others[-1].strip() and buffer.document.is_cursor_at_the_end
        else:
            goes_on = first.endswith("\\") or is_unfinished(first, self._scenario().language)
        if goes_on:
            text = buffer.text.removesuffix("\\").rstrip(" ") + "\n"
            buffer.document = Document(text)
        else:
            buffer.text = buffer.text.rstrip()
            buffer.validate_and_handle()


def _history() -> History:
    path = platformdirs.user_state_path("tmlrun") / "history"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_APPEND | os.O_WRONLY, 0o600))
        return FileHistory(path)
    return InMemoryHistory()
