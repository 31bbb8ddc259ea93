from tmlrun.bundles.comparison import record_result as outcome_of  # MOVED

__all__ = ["outcome_of"]  # MOVED
from tmlrun.bundles.comparison import scrubber_for_events as scrubber_for  # MOVED

__all__ += ["scrubber_for"]  # MOVED
