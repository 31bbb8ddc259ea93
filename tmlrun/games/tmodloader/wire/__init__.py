"""The client of the trigger protocol (docs/protocol.md). Deadlines are `time.monotonic()` times."""
