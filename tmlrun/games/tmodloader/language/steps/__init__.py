"""These are tModLoader's steps, grouped by what they act on."""
