"""These are tModLoader's steps."""
