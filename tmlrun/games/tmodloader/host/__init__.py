"""The game on this machine: its install, processes, saves and logs."""
