"""The client of the trigger protocol (docs/protocol.md)."""
