"""`tmlrun install`: puts a release of tModLoader into the cache."""

import re
from pathlib import Path

import click

from tmlrun.exit_codes import ExitCode
from tmlrun.games.tmodloader.host.settings_table import SHA256, VERSION, Table, is_address
from tmlrun.problems import UsageError
from tmlrun.reports.console import say
from tmlrun.runner.config import find_config


@click.command()
@click.argument("version", required=False)
@click.option("--from", "source", metavar="ZIP", help="A tModLoader.zip: its path or address.")
@click.option("--sha256", metavar="HEX", help="Refuse a zip that has another SHA-256.")
def install(version: str | None, source: str | None, sha256: str | None) -> ExitCode:
    """Fetch a release of tModLoader into tmlrun's cache, and print its folder.

    Runs then find it by themselves. It is enough for `launch: server`; a client also needs
    Terraria. VERSION defaults to the one in tmlrun.toml, and else to the release that tmlrun
    pins. A download must have the SHA-256 that --sha256 gives, or else the one that tmlrun pins
    or GitHub has on record. An address after --from has no such record.

    \b
      tmlrun install
      tmlrun install 2026.07.3.0 --sha256 HEX
      tmlrun install --from ~/Downloads/tModLoader.zip
    """
    # `tmlrun --help` imports every command, and shouldn't pay for these.
    from tmlrun.games.tmodloader.host.installer import install_release, zip_sha256

    if version is not None and not re.fullmatch(VERSION, version):
        advice = "write it like 2026.08.3.0; a zip goes after --from"
        raise UsageError(f'"{version}" is not a version', advice)
    if sha256 is not None and not re.fullmatch(SHA256, sha256):
        raise UsageError(f'"{sha256}" is not a SHA-256', "give the 64 digits that sha256sum prints")
    version = version or find_config().table(Table).version
    folder = install_release(version, None if source is None else _zip(source), sha256)
    say(f"tModLoader {folder.name} is installed; its zip's SHA-256: {zip_sha256(folder)}", err=True)
    _say_what_is_left(folder)
    say(str(folder))
    return ExitCode.PASSED


def _zip(source: str) -> Path | str:
    from tmlrun.games.tmodloader.host.spelling import local_path

    if is_address(source):
        return source
    try:
        path = local_path(source, Path.cwd())
    except ValueError as error:
        raise UsageError(f"{source} is a path of Windows", str(error)) from None
    if not path.is_file():
        raise UsageError(f"there is no file {source}", "give a zip's path, or its https address")
    return path


def _say_what_is_left(folder: Path) -> None:
    from tmlrun.games.tmodloader.host.native import NativeGame
    from tmlrun.games.tmodloader.host.settings import read_settings

    try:
        NativeGame(folder)
        used = read_settings().install
    except UsageError as error:
        for problem in error.problems:
            say(f"before it can run: {problem.message}; {problem.advice}", err=True)
        return
    if used != folder:
        say(f"runs here don't take it yet: set TMODLOADER_DIR to {folder}", err=True)
