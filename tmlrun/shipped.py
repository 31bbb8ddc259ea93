"""Finds the folders that ship beside the code."""

from pathlib import Path
from typing import Literal


def shipped(folder: Literal["responder", "recipes"]) -> Path:
    """A wheel has them inside the package; under `pip install -e` they are in the checkout."""
    package = Path(__file__).parent
    in_wheel = package / "_shipped" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder
