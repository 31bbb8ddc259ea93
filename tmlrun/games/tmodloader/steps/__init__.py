"""tModLoader's steps."""
