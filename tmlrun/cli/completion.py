"""This module is `tmlrun completion`. A shell runs it at each start, so it imports little."""

import click
from click.shell_completion import get_completion_class

_SHELLS = [name for name in ("bash", "zsh", "fish", "powershell") if get_completion_class(name)]


@click.command()
@click.argument("shell", type=click.Choice(_SHELLS))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and files in a shell.

    \b
    Put its line into the shell's start-up file:
      eval "$(tmlrun completion bash)"      ~/.bashrc
      eval "$(tmlrun completion zsh)"       ~/.zshrc, after compinit
      tmlrun completion fish | source       ~/.config/fish/config.fish
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "tmlrun", "_TMLRUN_COMPLETE").source())
