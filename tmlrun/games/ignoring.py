from tmlrun.games.tmodloader.project.ignoring import ignore_results as keep_results_out  # noqa # MOVED
from tmlrun.games.tmodloader.project.ignoring import keep_out_of_git, keep_out_of_mod  # noqa # MOVED

__all__ = ["keep_out_of_git", "keep_out_of_mod", "keep_results_out"]  # MOVED
