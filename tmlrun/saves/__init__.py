"""This package keeps snapshots, restores and the journal of a folder of saves, for any game."""
