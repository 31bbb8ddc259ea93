"""This package packs a recipe and its result into a zip file that a stranger can run."""

from pathlib import Path


def is_bundle(path: Path) -> bool:
    """Tells whether a path names a bundle, by its suffix, and not a recipe or a folder."""
    return path.suffix.lower() == ".zip" and not path.is_dir()
