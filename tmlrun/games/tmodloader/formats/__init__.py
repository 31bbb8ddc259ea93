"""The game's file formats are read here."""
