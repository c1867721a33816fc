"""`cmdguard ls`."""

import json
import os

import click

from cmdguard.cli.options import current_setup, policy_options
from cmdguard.cli.rules import origin, report_faults
from cmdguard.engine import Guard
from cmdguard.model.limits import LimitError
from cmdguard.model.values import printable
from cmdguard.policy.policy import Policy, Protection


@click.command("ls")
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False))
@policy_options
@click.option("--session", metavar="ID", default="", help="Include this agent session's layer.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
def command(
    folder: str | None, config: str | None, no_defaults: bool, session: str, as_json: bool
) -> int:
    """List the files that are protected now, each with its rule.

    FOLDER is by default the whole project.
    """
    guard = Guard(current_setup(config, no_defaults).replace(session=session))
    policy = guard.policy(os.getcwd())
    try:
        found = sorted(dict(guard.protected_files(os.path.realpath(folder or policy.root))).items())
    except LimitError as error:
        raise click.ClickException(f"the folder has {error}") from None
    if as_json:
        rows = [{"path": path, "effect": _effect(p), "rule": vars(p.rule)} for path, p in found]
        click.echo(json.dumps(rows, indent=2))
    else:
        _show(found, policy)
    return report_faults(policy)


def _show(found: list[tuple[str, Protection]], policy: Policy) -> None:
    names = [printable(os.path.relpath(path)) for path, _ in found]
    width = min(max(map(len, names), default=0), 60)
    for name, (_, protection) in zip(names, found, strict=True):
        why = f"{protection.rule.text} ({origin(protection.rule, policy)})"
        click.echo(f"{name:{width}}  {_effect(protection):9}  {printable(why)}")
    if not found:
        click.echo("No file here is protected.", err=True)


def _effect(protection: Protection) -> str:
    if protection.read_only:
        return "read-only"
    return "secret" if protection.secret else "hidden"
