"""From text to a checked recipe. Nothing here starts a game."""
