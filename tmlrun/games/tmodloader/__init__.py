"""tModLoader, driven over the trigger protocol."""
