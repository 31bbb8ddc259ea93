"""Compares pictures with baselines, and approves new ones. Knows no game."""
