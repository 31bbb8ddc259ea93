from tmlrun.problems import ExitCode as ExitCode  # MOVED
from tmlrun.problems import exit_code_for_count as exit_code_for_count  # MOVED
from tmlrun.problems import exit_code_of as exit_code_of  # MOVED
from tmlrun.problems import worst_exit_code as worst  # MOVED

__all__ = ["ExitCode", "exit_code_for_count", "exit_code_of", "worst"]  # MOVED
