"""What went wrong in the game: reading exceptions, attributing them, and reporting each once."""
