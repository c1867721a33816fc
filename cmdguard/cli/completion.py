"""`cmdguard completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {shell.name: shell for shell in (BashComplete, FishComplete, ZshComplete)}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    \b
    bash, zsh:  eval "$(cmdguard completion bash)"
    fish:       cmdguard completion fish | source
    """
    completer = _SHELLS[shell](context.find_root().command, {}, "cmdguard", "_CMDGUARD_COMPLETE")
    click.echo(completer.source())
