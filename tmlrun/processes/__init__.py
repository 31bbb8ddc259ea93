"""Programs that tmlrun starts, and that end when it does."""
