"""Tells a bundle from a recipe. Apart from the rest, which a plain run shouldn't pay to import."""

from pathlib import Path


def is_bundle(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()
