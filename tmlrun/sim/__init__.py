"""Simulated games. Each is a program of its own and imports nothing from the rest."""
