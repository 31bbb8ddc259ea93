"""These modules read the game's file formats."""
