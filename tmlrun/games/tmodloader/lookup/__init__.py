"""These modules search the game's and mods' API, display names and logs."""
