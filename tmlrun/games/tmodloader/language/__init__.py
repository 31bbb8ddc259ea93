"""These are tModLoader's steps and reads, and the checks of a recipe that need no game."""
