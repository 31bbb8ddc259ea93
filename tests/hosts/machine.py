"""What a machine may hold, and what tmlrun makes of it."""

import json
import subprocess
import sys

_PRINT_SETTINGS = """
import json
from tmlrun.games.tmodloader.host.settings import read_settings
print(json.dumps(vars(read_settings()), default=str))
"""


def release_files(version="2024.08.3.0", purpose="Stable", terraria="1.4.4.9"):
    """Enough to be taken for an install. It can't be started."""
    runtime = {"runtimeOptions": {"framework": {"version": "77.0.0"}}}
    return {
        "tModLoader.dll": f"MZ\0 {terraria}+{version}|2024.08|stable|{purpose}|0|0".encode(),
        "tModLoader.runtimeconfig.json": json.dumps(runtime).encode(),
        "Libraries/FNA.dll": b"MZ",
    }


def lay_out(folder, *release):
    for name, data in release_files(*release).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def settings_of(project, folder=None):
    printed = subprocess.check_output(
        [sys.executable, "-c", _PRINT_SETTINGS], cwd=folder or project.folder, env=project.env
    )
    return json.loads(printed)


def library_list(*paths):
    """Steam's libraryfolders.vdf."""
    blocks = (
        f'\t"{index}"\n\t{{\n\t\t"path"\t\t{json.dumps(str(path), ensure_ascii=False)}\n'
        '\t\t"label"\t\t""\n\t\t"apps"\n\t\t{\n\t\t\t"1281930"\t\t"171526148"\n\t\t}\n\t}\n'
        for index, path in enumerate(paths)
    )
    return f'"libraryfolders"\n{{\n\t"contentstatsid"\t\t"-1"\n{"".join(blocks)}}}\n'
