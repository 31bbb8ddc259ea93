"""Runs checked scenarios and tells what happened as a stream of events."""
