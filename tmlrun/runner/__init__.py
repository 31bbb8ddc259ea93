"""This package runs checked scenarios, and reports what happens as a stream of events."""
