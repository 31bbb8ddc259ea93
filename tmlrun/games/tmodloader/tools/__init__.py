"""What the helper commands know: the API, logs, names and saves of a game, and its health."""
