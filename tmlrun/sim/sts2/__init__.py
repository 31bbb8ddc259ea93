"""A small simulated Slay the Spire 2 behind the routes of taku_agent."""
