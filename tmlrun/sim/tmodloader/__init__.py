"""This package simulates tModLoader: `python -m tmlrun.sim.tmodloader <the game's flags>`."""
