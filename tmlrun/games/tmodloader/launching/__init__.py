"""These modules prepare a save directory, and start, watch and stop the game's processes."""
