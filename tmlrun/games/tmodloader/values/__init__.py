"""These are the values that recipes write and results hold: content, places and saves."""
