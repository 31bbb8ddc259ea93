"""This package turns a recipe's text into checked scenarios. Nothing in it starts a game."""
