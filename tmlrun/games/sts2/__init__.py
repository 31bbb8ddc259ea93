"""This package drives Slay the Spire 2 through the HTTP server of the mod taku_agent."""
