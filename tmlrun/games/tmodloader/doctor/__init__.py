"""These are the checks of `tmlrun doctor`."""
