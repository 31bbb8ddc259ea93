"""These modules read the game's errors, attribute each to a mod or the game, and report it once."""
