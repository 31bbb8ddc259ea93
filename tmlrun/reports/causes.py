from tmlrun.reports.formatting import format_same_cause as same_cause_as  # MOVED

__all__ = ["same_cause_as"]  # MOVED
