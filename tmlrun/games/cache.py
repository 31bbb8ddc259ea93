"""Where games keep what can be made again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    import platformdirs

    chosen = os.environ.get("TMLRUN_CACHE_DIR") or platformdirs.user_cache_path("tmlrun")
    return Path(chosen).absolute()
