"""Names of snapshots. A label is one folder name that is valid on every system, never a path."""

import re

from tmlrun.problems import UsageError

MAX_LENGTH = 64
BEFORE_RUN = "before-run"
EARLIER_RUN = re.compile(r"before-run-([0-9]+)", re.IGNORECASE)
SCENARIO_SNAPSHOT = re.compile(r"run-[0-9a-f]{8}-[0-9]+")
"""The label under which a recipe's `snapshot` step is stored while its scenario runs."""
UNDO = re.compile(r"undo-([0-9]+)", re.IGNORECASE)
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def check_label(label: str) -> None:
    """Raise `UsageError` unless a new snapshot may be called `label`."""
    check_spelling(label)
    if UNDO.fullmatch(label) or label.casefold() == BEFORE_RUN:
        raise UsageError(
            f'the label "{label}" is reserved for the copies that tmlrun keeps by itself',
            "choose another label",
        )


def check_spelling(label: str) -> None:
    if len(label) > MAX_LENGTH:
        raise UsageError(
            f"a label has at most {MAX_LENGTH} characters, and this one has {len(label)}",
            "choose a shorter label",
        )
    if not re.fullmatch(r"\w([\w .-]*[\w-])?", label):
        raise UsageError(
            f'"{label}" is not a label',
            "use a name such as before-boss: letters, digits and _, "
            "with spaces, dots or dashes between them",
        )
    if WINDOWS_DEVICE.fullmatch(label):
        raise UsageError(f'the label "{label}" is a reserved name on Windows', "choose another")
