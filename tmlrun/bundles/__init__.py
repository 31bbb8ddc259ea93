"""Packs a repro into a file that a stranger can run. Knows no game."""
