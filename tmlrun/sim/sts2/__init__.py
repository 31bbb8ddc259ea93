"""This package simulates a small Slay the Spire 2 behind the HTTP routes of taku_agent."""
