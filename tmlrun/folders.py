"""This module finds tmlrun's own folders: its cache, and those that ship beside the code."""

import os
from pathlib import Path
from typing import Literal


def cache_folder() -> Path:
    """Returns the folder for everything that tmlrun can download, build or generate again."""
    import platformdirs

    chosen = os.environ.get("TMLRUN_CACHE_DIR") or platformdirs.user_cache_path("tmlrun")
    return Path(chosen).absolute()


def shipped_folder(name: Literal["responder", "recipes"]) -> Path:
    """Returns a folder that a wheel has inside the package, and a checkout has beside it."""
    package = Path(__file__).parent
    in_wheel = package / "_shipped" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name
