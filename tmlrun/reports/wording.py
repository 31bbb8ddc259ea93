from tmlrun.reports.formatting import format_ran_count as how_many_ran  # MOVED

__all__ = ["how_many_ran"]  # MOVED
from tmlrun.reports.formatting import format_too_few_ran as too_few_ran  # MOVED

__all__ += ["too_few_ran"]  # MOVED
from tmlrun.reports.formatting import pluralize as counted  # noqa # MOVED

__all__ += ["counted"]  # MOVED
from tmlrun.reports.formatting import NOTHING_RAN as NOTHING_RAN  # noqa # MOVED
from tmlrun.reports.formatting import join_first_few as first_few  # noqa # MOVED

__all__ += ["first_few"]  # MOVED
from tmlrun.reports.formatting import format_duration as duration  # noqa # MOVED

__all__ += ["duration"]  # MOVED
from tmlrun.reports.formatting import truncate as shortened  # noqa # MOVED

__all__ += ["shortened"]  # MOVED
