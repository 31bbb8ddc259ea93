"""The rules about the order of tModLoader's steps, which hold whichever game answers."""

from collections.abc import Iterator, Sequence

from tmlrun.games.tmodloader.save_choices import Saved
from tmlrun.games.tmodloader.steps.lifecycle import Join, Launch, Restart, Restore, Snapshot, Stop
from tmlrun.problems import Problem, suggest
from tmlrun.recipe.files import file_beside
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.step import Need, Step, Use


def review_order(uses: Sequence[Use]) -> Iterator[Problem]:
    # A recipe without `launch` is for --attach, where the game runs from the start.
    state = _State(running=False if any(use.kind is Launch for use in uses) else None)
    for use in uses:
        if use.in_finally and not state.in_finally:
            state.in_finally, state.running, state.mode = True, None, None
        yield from _missing_files(use)
        if problem := state.objection_to(use):
            yield Problem(*problem, use.span, included_from=use.included_from)
            # One `launch` that is missing would be missed by every step after it.
            state.running = state.running or None
        state.follow(use)


def _missing_files(use: Use) -> Iterator[Problem]:
    for choice in vars(use.word).values() if use.word else ():
        if isinstance(choice, Saved) and choice.is_file:
            try:
                file_beside(use.file, choice.name, use.project, choice.span)
            except Invalid as error:
                yield from error.problems


class _State:
    """What is known of the game at a step. None is for what only the run can tell."""

    def __init__(self, running: bool | None) -> None:
        self.running = running
        self.launched = running is None
        self.mode: str | None = None
        self.labels: list[str | None] = []
        self.in_finally = False

    def objection_to(self, use: Use) -> tuple[str, str] | None:
        if use.kind is Restore:
            return self._objection_to_restore(use)
        if not use.certain:
            return None
        key = use.kind.key
        if use.kind in (Launch, Snapshot) and self.running:
            return f"`{key}` can't run while the game does", "`stop` the game first"
        needs_game = Need.GAME in use.needs() or (use.kind is Restart and not self.launched)
        if needs_game and self.running is False:
            return f"`{key}` needs a running game, and there is none here", "`launch` it first"
        if use.kind is Join:
            is_alone = self.mode == "singleplayer"
            return (
                ("nobody can join a singleplayer game", "launch it as multiplayer")
                if is_alone
                else None
            )
        on_a_client = Need.CLIENT in use.kind.always_needs and issubclass(use.kind, Step)
        if on_a_client and self.mode == "server" and not use.expects_refusal:
            return f"`{key}` needs a client, and only a server runs here", "`join` one first"
        return None

    def _objection_to_restore(self, use: Use) -> tuple[str, str] | None:
        if not self.labels:
            return "there is no snapshot to restore", "add `snapshot` before `launch`"
        label = use.word.label if isinstance(use.word, Restore) else None
        if label and label not in self.labels and None not in self.labels:
            return f'there is no snapshot "{label}"', suggest(label, filter(None, self.labels))
        return None

    def follow(self, use: Use) -> None:
        word = use.word
        if use.kind is Snapshot:
            self.labels.append(word.label if isinstance(word, Snapshot) else None)
        elif use.kind is Join:
            self.mode = None if self.mode == "server" else self.mode
        elif use.kind in (Launch, Restart, Stop, Restore):
            running = use.kind in (Launch, Restart)
            self.running = running if use.certain or self.running == running else None
        if use.kind is Launch:
            self.launched = True
            self.mode = word.mode if isinstance(word, Launch) and use.certain else None
