"""This package searches the API, the display names and the logs of the game and its mods."""
