"""Turns users' labels into names of files that stay where they are put, on every system."""

import re
from collections import Counter

_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


class FileNames:
    def __init__(self) -> None:
        self._claims: Counter[tuple[str, str]] = Counter()

    def claim(self, label: str, within: str = "") -> str:
        """A name with no dot or slash, unlike any given before, also when case is ignored."""
        stem = re.sub(r"[\W_]+", "-", label.lower())[:60].strip("-") or "unnamed"
        if _DEVICES.fullmatch(stem):
            stem += "-0"
        self._claims[within, stem] += 1
        count = self._claims[within, stem]
        # A stem has no underscore, so a numbered name can't meet another label's.
        return stem if count == 1 else f"{stem}_{count}"
