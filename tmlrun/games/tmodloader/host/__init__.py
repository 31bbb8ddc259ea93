"""These modules handle the game on this machine: its settings, install, mods, saves and logs."""
