"""The prompt of `--pause-on-failure` and `--step`."""

from collections.abc import Mapping
from pathlib import Path

from tmlrun.api.running import Request
from tmlrun.cli.main import show_problems
from tmlrun.cli.prompt import Command, Prompt, PromptView, has_terminal
from tmlrun.events import Listener
from tmlrun.problems import UsageError
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable
from tmlrun.runner.pausing import Answer, Pause, Pausing


class PausingTerminal:
    def __init__(self, request: Request, *, each_step: bool, verbose: bool) -> None:
        flag = "--step" if each_step else "--pause-on-failure"
        if request.retries.count:
            message = f"with {flag}, what you type could make a later attempt pass"
            raise UsageError(message, "drop --retries")
        if request.jobs > 1:
            raise UsageError(f"{flag} opens a prompt on one game, and -j runs several", "drop -j")
        if not has_terminal():
            raise UsageError(f"{flag} opens a prompt, which needs a terminal", "leave it out here")
        self.pausing = Pausing(self._ask, each_step)
        self._verbose = verbose
        self._answer: Answer | None = None
        self._view: PromptView

    def views(self, results: Path) -> Mapping[str, Listener]:
        self._view = PromptView(results, verbose=self._verbose)
        return {"the terminal view": self._view}

    def _ask(self, pause: Pause) -> Answer:
        self._view.rest()
        commands: dict[str, Command] = {":continue": self._continue, ":quit": self._quit}
        if step := pause.before:
            commands = {":next": self._next, **commands}
            say(printable(f"  next  {step.label}  ({step.span.file}:{step.span.line})"))
        else:
            say()
            show_problems(pause.problems)
            say("\nPaused, with the game as it stands. Ctrl-D goes on; :help lists the commands.")
        prompt = Prompt(pause.driver, self._view, pause.folder, commands)
        self._answer = None
        with pause.driver.interrupts.caught():
            for entry in prompt.typed("step (Enter runs it)> " if step else "paused> "):
                prompt.take(entry if entry or not step else ":next", pause.enter)
                if self._answer:
                    break
        return "quit" if pause.driver.interrupts.must_end else self._answer or "continue"

    def _next(self, rest: str) -> None:
        """Run the next step, as Enter does."""
        self._answer = "next"

    def _continue(self, rest: str) -> None:
        """Go on with the scenario, as Ctrl-D does."""
        self._answer = "continue"

    def _quit(self, rest: str) -> None:
        """End the whole run, after `finally` and the clean-up."""
        self._answer = "quit"
