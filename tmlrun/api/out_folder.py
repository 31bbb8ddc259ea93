from tmlrun.api.ignoring import ignore_results as keep_out_of_builds  # noqa # MOVED

__all__ = ["keep_out_of_builds"]  # MOVED
