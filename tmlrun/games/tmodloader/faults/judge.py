"""Judges every error, exception and crash of a scenario's game, and reports each once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tmlrun.games.tmodloader.faults.attribution import Attribution, attribute, involved_mods
from tmlrun.games.tmodloader.faults.sightings import Sighting, sighting_in
from tmlrun.games.tmodloader.faults.stacks import parse_frames
from tmlrun.games.tmodloader.faults.wording import Fault, describe, signature_of
from tmlrun.games.tmodloader.host.logs import Record
from tmlrun.problems import Problem

_MOST_SHOWN = 10
_MOST_SEQUELS = 3
# The responder logs these after an exception. docs/protocol.md describes them.
_MODS_FRAMES = "Mods' code on the stack of that exception:"
_REMOVED = "For that exception the game removed "

_Key = tuple[str, str]
"""A side, and a fault's signature."""


class Judge:
    def __init__(self, allowed: Sequence[str] = (), tested: Iterable[str] = ()) -> None:
        self.allowed = allowed
        self.tested = set(tested)
        """The mod under test, or else the mods that the recipe names."""
        self.mods: set[str] = set()
        """The mods that a fault can be attributed to."""
        self.excused: set[str] = set()
        """The signatures of what also happens without the mod under test."""
        self._pending: dict[_Key, Fault] = {}
        self._reported: set[_Key] = set()
        self._crashes: list[Problem] = []
        self._last_record: dict[str, tuple[Record, _Key | None]] = {}
        self._last_thrown: dict[tuple[str, str], Fault | None] = {}
        """By side and thread."""

    @property
    def has_faults(self) -> bool:
        return bool(self._pending or self._crashes)

    @property
    def has_crash(self) -> bool:
        return bool(self._crashes) or any(map(_ends_the_game, self._pending.values()))

    def read(self, side: str, record: Record, when: str = "") -> Sighting | None:
        """Takes in a record of a side's log, and returns what it tells of if that is a fault."""
        self._forget_partial_reading(side, record)
        if self._annotate(side, record) or not (sighting := sighting_in(record)):
            return None
        fault = self.see(side, sighting, when)
        is_new = fault is not None and fault.sighting is sighting
        self._last_record[side] = (record, (side, signature_of(sighting)) if is_new else None)
        if sighting.level is None:
            self._last_thrown[side, record.thread] = fault if is_new else None
        return sighting if self._is_fault(sighting) else None

    def see(self, side: str, sighting: Sighting, when: str = "") -> Fault | None:
        """Takes in a sighting, and returns the unreported fault that it is part of."""
        # An allowed one isn't remembered, since another may differ from it only in a number.
        if not self._is_fault(sighting):
            return None
        key = (side, signature_of(sighting))
        if key in self._reported and not sighting.is_load_failure:
            return None
        fault = self._pending.setdefault(key, Fault(side, sighting, when))
        first = fault.sighting
        if first is sighting:
            return fault
        fault.sighting = first.with_sources(sighting.frames)
        if sighting.level and sighting.level != first.level:
            if len(fault.sequels) < _MOST_SEQUELS or sighting.is_fatal or sighting.is_load_failure:
                fault.sequels.append(sighting)
        elif sighting.text != first.text:
            fault.repeats += 1
        return fault

    def crashed(self, crash: Problem) -> None:
        self._crashes.append(crash)

    def take(self) -> list[Problem]:
        """Returns what has gone wrong since it was last asked, in the order of its happening."""
        faults = list(self._pending.values())
        self._reported.update(self._pending)
        # What ends the game must not be lost among lesser faults.
        shown = faults[:_MOST_SHOWN] + list(filter(_ends_the_game, faults[_MOST_SHOWN:]))
        problems = list(map(self._describe, shown))
        if more := len(faults) - len(shown):
            message = f"{more:,} more errors and exceptions are only in the log"
            problems.append(Problem(message, fault="logged_error"))
        problems += self._crashes
        self._pending, self._crashes = {}, []
        return problems

    def forget(self, side: str) -> None:
        """Lets a new process of that side have its faults reported, though the last had them."""
        self._reported = {key for key in self._reported if key[0] != side}

    def blames_tested(self) -> bool:
        """Says whether a tested mod has a part in an unreported fault."""
        return any(map(self._is_of_tested, self._pending.values()))

    def blames_others(self, *, also_the_game: bool) -> bool:
        """Says whether there is an unreported fault in which no tested mod has a part."""
        others = [fault for fault in self._pending.values() if not self._is_of_tested(fault)]
        return any(also_the_game or self._attribute(fault).cause == "mod" for fault in others)

    def signatures(self) -> set[str]:
        """Returns those of the unreported faults."""
        return {signature for _, signature in self._pending}

    def excuse(self, signatures: Iterable[str]) -> list[Problem]:
        """Excuses other mods' faults with these signatures, and returns the unreported ones."""
        self.excused.update(signatures)
        return [
            self._describe(self._pending.pop(key))
            for key, fault in list(self._pending.items())
            if key[1] in self.excused and not (self._is_of_tested(fault) or _ends_the_game(fault))
        ]

    def _is_fault(self, sighting: Sighting) -> bool:
        if sighting.is_load_failure:
            return True
        if any(allowed in sighting.text for allowed in self.allowed):
            return False
        if self.excused and signature_of(sighting) in self.excused and not sighting.is_fatal:
            return self._involves_tested(sighting)
        return attribute(sighting, self.mods).cause != "noise"

    def _annotate(self, side: str, record: Record) -> bool:
        """Adds to the thread's last exception what the responder has found out about it."""
        if not is_annotation(record):
            return False
        if fault := self._last_thrown.get((side, record.thread)):
            if record.message.startswith(_REMOVED):
                fault.removed = record.message.removeprefix(_REMOVED)
            else:
                fault.sighting = fault.sighting.with_sources(parse_frames(record.lines[1:]))
        return True

    def _forget_partial_reading(self, side: str, record: Record) -> None:
        """A record that was read while it was being written comes again, longer."""
        last, key = self._last_record.get(side, (None, None))
        if last is record and key:
            self._pending.pop(key, None)

    def _attribute(self, fault: Fault) -> Attribution:
        attribution = attribute(fault.sighting, self.mods)
        if fault.load_failure:
            return replace(attribution, mod=attribute(fault.load_failure, self.mods).mod)
        return attribution

    def _is_of_tested(self, fault: Fault) -> bool:
        return any(map(self._involves_tested, (fault.sighting, *fault.sequels)))

    def _involves_tested(self, sighting: Sighting) -> bool:
        return not self.tested.isdisjoint(involved_mods(sighting, self.mods))

    def _describe(self, fault: Fault) -> Problem:
        return describe(fault, self._attribute(fault), self.mods)


def is_annotation(record: Record) -> bool:
    """Says whether the record is one in which the responder tells more of an exception."""
    return record.level == "DEBUG" and record.message.startswith((_MODS_FRAMES, _REMOVED))


def _ends_the_game(fault: Fault) -> bool:
    return any(each.is_fatal or each.is_load_failure for each in (fault.sighting, *fault.sequels))
