import os
import struct
import subprocess

import pytest

from tests.launcher.files import text
from tests.standin import install


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def tmod_with(name, files):
    files = {"Info": text(""), **{path: data.encode() for path, data in files.items()}}
    table = b"".join(text(p) + struct.pack("<ii", len(d), len(d)) for p, d in files.items())
    body = text(name) + text("1.0") + struct.pack("<i", len(files)) + table
    return b"TMOD" + text("2024.8.3.0") + bytes(280) + body + b"".join(files.values())


def compiled(code, resources=None):
    """An assembly from the SDK's own compiler."""
    try:
        sdk = install.Sdk()
    except install.NoSdkError as error:
        (pytest.fail if os.environ.get("TMLRUN_REQUIRE_DOTNET") == "1" else pytest.skip)(str(error))
    files = {"code.cs": code, **(resources or {})}

    def make(folder):
        for name, data in files.items():
            put(folder / name, data)
        options = ["-nologo", "-unsafe", "-t:library", "-out:Made.dll", "code.cs"]
        options += [f"-r:{sdk.references / f'System.{n}.dll'}" for n in ("Runtime", "Collections")]
        options += [f"-resource:{name}" for name in resources or ()]
        environment = os.environ | {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
        compiler = [sdk.root / install.DOTNET, sdk.roslyn / "csc.dll"]
        subprocess.run([*compiler, *options], cwd=folder, env=environment, check=True)
        return folder / "Made.dll"

    return install.cached("Made.dll", [*files, *files.values()], make)
