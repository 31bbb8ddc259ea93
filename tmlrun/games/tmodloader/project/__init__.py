"""The files that `tmlrun init` and `tmlrun new` write."""
