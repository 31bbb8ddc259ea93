"""Tools for the recipe language, in any game."""

import inspect
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tmlrun import events
from tmlrun.api.cheat_sheet import cheat_sheet
from tmlrun.api.drafts import check_text, run_text
from tmlrun.api.live import LiveGame
from tmlrun.api.loading import load_recipes
from tmlrun.api.running import Request, choose, execute
from tmlrun.api.warnings import warnings_about
from tmlrun.games.ignoring import keep_out_of_mod
from tmlrun.games.tmodloader.host.made_once import forget_failures
from tmlrun.games.tmodloader.project.rendering import RECIPES
from tmlrun.mcp import results
from tmlrun.mcp.calls import Result, this_call, tool
from tmlrun.mcp.current import CurrentGame, Opening
from tmlrun.mcp.wording import as_failures, bounded, given
from tmlrun.problems import TmlrunError, UsageError, suggest
from tmlrun.recipe import reference
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS
from tmlrun.recipe.files import find_recipes, shown
from tmlrun.recipe.header import DEFAULT_GAME, Header
from tmlrun.recipe.step import Word
from tmlrun.runner.driver import Outcome, Ran
from tmlrun.runner.game import GameOptions
from tmlrun.runner.registry import find_language
from tmlrun.saves.labels import check_spelling
from tmlrun.values import CutList

_FOLDER = Path(RECIPES)
_EVIDENCE_SECONDS = 10
_TOPICS: dict[str, Callable[[], Iterable[tuple[str, ...]]]] = {
    "keys": lambda: reference.fields_of(Header),
    "options": reference.options,
    "filters": lambda: [*reference.functions_in(FILTERS), *reference.functions_in(FUNCTIONS)],
}


@dataclass
class Recipes:
    current: CurrentGame
    _last_run: str | None = None

    @tool("Describe the recipe language", "reads")
    def describe_language(self, name: str | None = None, game: str = DEFAULT_GAME) -> str:
        """Read this before writing steps: the whole language on a page. With `name`, all about
        one step or read, or about `keys`, `options` or `filters`."""
        language = find_language(game)
        if name is None:
            return cheat_sheet(language)
        if name in _TOPICS:
            return _table(_TOPICS[name]())
        found = [words[name] for words in (language.steps, language.reads) if name in words]
        if not found:
            advice = suggest(name, [*language.steps, *language.reads, *_TOPICS], list_up_to=99)
            raise UsageError(f'{game} has no step or read "{name}"', advice)
        return "\n\n".join(map(_described, found))

    @tool("Check a recipe", "reads")
    def check_recipe(self, text: str | None = None, name: str | None = None) -> Result:
        """Find a recipe's mistakes without a game. Give its YAML, or the `name` of one in the
        project's playtests or recipes folder."""
        path = _recipe(text, name)
        loaded = load_recipes([path], {}) if path else check_text(text or "")
        if loaded.problems:
            return {"ok": False, "failures": as_failures(loaded.problems)}
        warnings = as_failures(warnings_about(loaded.scenarios))
        return given({"ok": True, "scenarios": len(loaded.scenarios), "warnings": warnings})

    @tool("Run steps", "destroys")
    def run_steps(
        self,
        steps: str,
        game: str | None = None,
        sim: bool | None = None,
        mods: list[str] | None = None,
    ) -> Result:
        """Run a step, or a YAML list of them, in the open game; those that pass are recorded.
        With no game open, start with a `launch` step: `game`, `sim` (the simulator) and `mods`
        say what it starts, in throw-away saves."""
        current = self.current
        with current.turn():
            is_new = self._open_for_steps(game, sim, mods)
            live, outcome = current.require(), current.run(steps)
            result: Result = {"ok": outcome.status == "passed", "status": outcome.status}
            result |= _substitute_of(live)
            result["caveats"] = list(outcome.caveats)
            result["steps"] = results.last_of([_line_of(ran) for ran in outcome.steps])
            result["result"] = bounded(outcome.steps[-1].result) if outcome.steps else None
            notes = [each.text for each in outcome.events if isinstance(each, events.Note)]
            result["notes"], problems = results.last_of(notes), outcome.problems
            if outcome.status == "failed":
                told = [*outcome.events, *self._evidence()]
                result["pictures"] = results.shown_pictures(live.folder, told)
            else:
                kept = (each for each in outcome.events if isinstance(each, events.FileKept))
                pictures = (live.folder / each.path for each in kept if each.role == "capture")
                result["pictures"] = results.last_of(list(map(results.picture_name, pictures)))
            never_answered = not outcome.ok and live.status().facts is None
            if never_answered and (is_new or outcome.status != "invalid"):
                problems = [*problems, *current.close()]
            return given(result | {"failures": as_failures(problems)})

    @tool("Evaluate an expression", "reads")
    def evaluate(self, expression: str) -> Result:
        """An expression's value in the open game, such as `count(npc='Bunny')` or `diag`.
        A condition that holds is recorded as a check."""
        with self.current.turn():
            live = self.current.require()
            outcome = live.evaluate(expression)
        if not outcome.ok:
            raise TmlrunError.of(outcome.problems)
        cut = outcome.value.why if isinstance(outcome.value, CutList) else None
        more = {"compared": outcome.compared, "incomplete": cut, "caveats": list(outcome.caveats)}
        return {"value": bounded(outcome.value), **_substitute_of(live)} | given(more)

    @tool("Run a recipe", "destroys")
    def run_recipe(
        self,
        text: str | None = None,
        name: str | None = None,
        vars: dict[str, Any] | None = None,
        sim: bool = False,
        attach: bool = False,
    ) -> Result:
        """Run a recipe, given as YAML or by `name`, from cold in throw-away saves. `sim` uses the
        simulator, which loads no mod; `attach` uses a game that is already running."""
        call, path, options = this_call.get(), _recipe(text, name), GameOptions(sim, attach=attach)

        def views(folder: Path) -> dict[str, events.Listener]:
            self._last_run = folder.name
            return {"the client": call.follow}

        with self.current.turn():
            forget_failures()
            try:
                if path:
                    request = Request([path], vars or {}, options=options)
                    ran = execute(request, choose(request), views, call.cancelled)
                else:
                    ran = run_text(
                        text or "", options, overrides=vars, views=views, cancel=call.cancelled
                    )
            except UsageError as error:
                return {"ok": False, "status": "invalid", "failures": as_failures(error.problems)}
        result = {"ok": ran.ok, **results.summary_of(ran.folder)}
        advice = "`read_result` with a `scenario` has its steps and logs" * (not ran.ok)
        status = "cancelled" * call.cancelled.is_set()
        return given(
            result | {"status": status, "failures": as_failures(ran.problems), "next": advice}
        )

    @tool("Read a run's result", "reads")
    def read_result(
        self, run: str | None = None, scenario: str | None = None, log: str | None = None
    ) -> Result:
        """A stored run's verdicts, by default the latest. With `scenario`, its steps and the names
        of its pictures and logs; with `log`, the end of that log."""
        known = results.runs(self.current)
        if not known:
            raise UsageError("no run has been stored", "call `run_recipe` first")
        folder = results.named(known, run or self._last_run or list(known)[-1], "run")
        if scenario or log:
            return results.detail_of(folder, scenario, log)
        return results.summary_of(folder)

    @tool("Save the recording", "writes")
    def save_recording(self, name: str | None = None) -> Result:
        """The steps that passed and the conditions that held in the latest game, as a recipe.
        With `name` it is written to playtests/NAME.yaml, which must be new."""
        with self.current.turn():
            if not (latest := self.current.latest):
                raise UsageError("nothing has been recorded", "call `run_steps` or `launch` first")
            recording, path = latest.recording, None
            warnings = recording.warnings()
            if name is not None:
                _require_name(name)
                path = recording.save(_FOLDER / name)
                warnings += keep_out_of_mod(path, with_folder=_FOLDER)
            text = recording.text(None, _FOLDER if path else Path())
            return given({"text": text, "file": path and shown(path), "warnings": warnings})

    def _open_for_steps(self, game: str | None, sim: bool | None, mods: list[str] | None) -> bool:
        live, opening = self.current.live, self.current.opening
        if live and opening:
            is_simulator = live.status().simulated and not live.status().stand_in
            found = (opening.game, is_simulator, opening.keys.get("mods", []))
            pairs = zip((game, sim, mods), found, strict=True)
            if all(asked in (None, actual) for asked, actual in pairs):
                return False
            if self.current.is_running():
                message = "the open game is not the one that `game`, `sim` and `mods` ask for"
                raise UsageError(message, "leave them out, or call `stop` first")
        keys = given({"mods": mods})
        self.current.open(Opening(game or DEFAULT_GAME, GameOptions(sim=bool(sim)), keys))
        return True

    def _evidence(self) -> list[events.Event]:
        deadline, live = time.monotonic() + _EVIDENCE_SECONDS, self.current.require()
        looked: Outcome = live.use("a picture", lambda session: session.gather_evidence(deadline))
        return looked.events


def _substitute_of(live: LiveGame) -> Result:
    status = live.status()
    return given({"simulated": status.simulated, "stand_in": status.stand_in or None})


def _recipe(text: str | None, name: str | None) -> Path | None:
    if (text is None) == (name is None):
        raise UsageError("a recipe is given either as `text` or by `name`", "give one of them")
    if name is None:
        return None
    known: dict[str, Path] = {}
    for folder in (Path("recipes"), _FOLDER):
        with suppress(UsageError):
            files = find_recipes([folder])
            known |= {file.relative_to(folder).with_suffix("").as_posix(): file for file in files}
    return results.named(known, name.removesuffix(".yaml"), "recipe")


def _require_name(name: str) -> None:
    try:
        check_spelling(name)
    except UsageError:
        advice = "use up to 64 letters, digits and dashes, such as boss-drops"
        raise UsageError(f'"{name}" is not a name for a recipe', advice) from None


def _line_of(ran: Ran) -> str:
    summary = ran.summary[:200]
    return f"{ran.step.instruction.label}: {ran.status}{summary and f' ({summary})'}"


def _described(word: type[Word]) -> str:
    parts = [inspect.getdoc(word), reference.example_of(word), _table(reference.fields_of(word))]
    return "\n".join(filter(None, [*parts, *reference.notes_on(word)]))


def _table(rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"{key}: {'. '.join(rest)}" for key, *rest in rows)
