"""Helpers that write the recipes and prepared saves of the tests."""

import json


def recipe(*steps):
    return "game: sts2\nsteps:\n" + "".join(f"  - {step}\n" for step in steps)


def with_save(project, **saved):
    """Writes a prepared save for the simulator, and returns the step that launches it."""
    project.write("prepared/simulated-run.json", json.dumps(saved))
    return "launch: {save: prepared}"
