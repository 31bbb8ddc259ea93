"""This package writes files into a user's project, for `tmlrun init` and `tmlrun new`."""
