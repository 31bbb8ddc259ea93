from tmlrun.reports.results_folder import attempt_folders as attempt_folders  # noqa # MOVED
from tmlrun.reports.results_folder import last_run as last_run  # MOVED
from tmlrun.reports.results_folder import stored_runs as stored_runs  # MOVED
from tmlrun.reports.stream import replay as replay  # MOVED
from tmlrun.reports.stream import scenario_folders as scenario_folders  # MOVED
from tmlrun.reports.stream import read_stream as read_stream  # MOVED
from tmlrun.reports.stored import scenarios_to_rerun as left_to_pass  # MOVED

__all__ = ["left_to_pass"]  # MOVED
