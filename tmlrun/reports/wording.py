"""How every report spells durations, counts and long text."""

NOTHING_RAN = "nothing ran, which is not a pass"


def how_many_ran(ran: int, total: int) -> str:
    return f"{ran:,} of {total:,} ran"


def too_few_ran(required: int) -> str:
    return f"at least {required:,} must run, so this is not a pass"


def duration(milliseconds: float) -> str:
    if milliseconds < 999.5:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def first_few(names: list[str]) -> str:
    shown, others = ", ".join(names[:3]), names[3:]
    return f"{shown} and {len(others):,} more" if others else shown
