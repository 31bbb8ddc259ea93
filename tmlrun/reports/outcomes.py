from tmlrun.reports.tally import AttemptResult as Outcome  # MOVED

__all__ = ["Outcome"]  # MOVED
from tmlrun.reports.tally import RunTally as Outcomes  # MOVED

__all__ += ["Outcomes"]  # MOVED
