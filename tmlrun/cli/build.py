"""`tmlrun build`: compiles the mod under test."""

import click

from tmlrun.events import Event, Note
from tmlrun.exit_codes import ExitCode
from tmlrun.reports.console import say


@click.command()
def build() -> ExitCode:
    """Build the mod under test, if it has changed.

    It is the one in TMODLOADER_MOD_SOURCE, in `mod_source` of tmlrun.toml, or in whose folder you
    are. The game's own compiler builds it into tmlrun's cache, so the game may be running, and
    your Mods folder is left alone. A run does the same by itself.

    \b
    Exit codes:
      0    it is built
      2    a setting is missing or wrong
      3    it doesn't build; errors are shown as file:line: message
    """
    # `tmlrun --help` imports every command, and shouldn't pay for the launcher.
    from tmlrun.games.tmodloader.host.real_install import RealInstall
    from tmlrun.games.tmodloader.host.settings import read_settings
    from tmlrun.processes.scratch import scratch_folder
    from tmlrun.runner.recorder import Recorder

    install = RealInstall(read_settings())
    for warning in install.warnings:
        say(warning, err=True)
    with scratch_folder() as folder:
        mod = install.build(Recorder(_show, folder / "build"))
    say(f"{mod.name} {mod.version} is built: {mod.file}")
    return ExitCode.PASSED


def _show(event: Event) -> None:
    if isinstance(event, Note):
        say(event.text, err=True)
