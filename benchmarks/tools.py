"""What the helper commands cost: python benchmarks/tools.py

It needs a .NET 8 SDK, whose core library stands in for the game's assembly, which is as large.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import TMLRUN, run, show

REPOSITORY = Path(__file__).resolve().parent.parent
CHECK = ["check", str(REPOSITORY / "recipes" / "smoke.yaml")]
RECORD = b"[10:00:00.000] [Main Thread/INFO] [tML]: " + b"a line of the log " * 4 + b"\n"


def ratio(first: list[str], second: list[str], **options: object) -> tuple[float, str]:
    """Of the medians of two commands that are run in turns."""
    pairs = [[run(TMLRUN + each, **options)[0] for each in (first, second)] for _ in range(7)]
    one, other = map(statistics.median, zip(*pairs, strict=True))
    return one / other, f"{one * 1000:.0f} ms against {other * 1000:.0f} ms"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install, saves = folder / "tModLoader", folder / "saves"
        standin = REPOSITORY / "tests" / "standin"
        subprocess.check_output([sys.executable, standin / "install.py", install])
        saves.mkdir()
        settings = f"[tmodloader]\nmod_source = '{standin / 'mods' / 'Sample'}'\n"
        (folder / "tmlrun.toml").write_text(settings, encoding="utf-8")
        environment = os.environ | {
            "TMLRUN_CACHE_DIR": str(folder / "cache"),
            "TMODLOADER_DIR": str(install),
            "TMODLOADER_SAVE_DIR": str(saves),
        }
        options = {"cwd": folder, "env": environment}

        large = next(install.glob("dotnet/shared/*/8.*/System.Private.CoreLib.dll"))
        size = large.stat().st_size
        search = ["api", "String.Join", "--in", str(large)]
        with (folder / "progress").open("w") as progress:
            seconds, memory = run(TMLRUN + search, stderr=progress, **options)
        lines = len((folder / "progress").read_text().splitlines())
        detail = f"{size / 1e6:.1f} MB in {seconds:.1f} s, with {lines} lines of progress"
        show("memory while indexing", memory, 500, " MB", detail)
        times, detail = ratio(search, CHECK, **options)
        show("api, once indexed, against check", times, 2, detail=detail)

        # Doctor reads the whole of the game's assembly, and the stand-in's is small.
        with (install / "tModLoader.dll").open("ab") as program:
            program.write(bytes(size))
        times, detail = ratio(["doctor"], CHECK, **options)
        show("doctor against check", times, 2, detail=detail)

        (install / "tModLoader-Logs").mkdir()
        for log, megabytes in (("server", 200), ("client", 2)):
            with (install / "tModLoader-Logs" / f"{log}.log").open("wb") as file:
                file.writelines(RECORD * (10**6 // len(RECORD)) for _ in range(megabytes))
        times, detail = ratio(["logs", "server"], ["logs", "client"], **options)
        show("the tail of a 200 MB log against a 2 MB one", times, 1.1, detail=detail)


if __name__ == "__main__":
    main()
