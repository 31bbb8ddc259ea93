"""The trigger protocol's verbs and texts are defined here (docs/protocol.md). Nothing is sent."""
