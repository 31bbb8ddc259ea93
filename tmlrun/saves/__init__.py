"""Snapshots, restores and the journal for a folder of saves, whatever the game."""
