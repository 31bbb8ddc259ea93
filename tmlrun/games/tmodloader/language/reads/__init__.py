"""These are the reads that expressions can make of tModLoader."""
