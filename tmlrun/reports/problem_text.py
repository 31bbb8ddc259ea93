from tmlrun.reports.formatting import escape_controls as visible  # MOVED

__all__ = ["visible"]  # MOVED
from tmlrun.reports.formatting import printable as printable  # noqa # MOVED
from tmlrun.reports.formatting import format_problem as draw  # MOVED

__all__ += ["draw"]  # MOVED
from tmlrun.reports.formatting import format_plain_problem as plain  # noqa # MOVED

__all__ += ["plain"]  # MOVED
from tmlrun.reports.json_reports import problem_as_json as as_data  # noqa # MOVED

__all__ += ["as_data"]  # MOVED
