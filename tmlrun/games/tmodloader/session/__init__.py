"""A session is what steps and reads use to reach the game, however it was started."""
