from tmlrun.bundles.packing import format_issue as issue_text  # MOVED

__all__ = ["issue_text"]  # MOVED
