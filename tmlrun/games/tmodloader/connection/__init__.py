"""These modules send requests to a running game. Deadlines are `time.monotonic()` values."""
