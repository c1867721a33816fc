"""`cmdguard trust`."""

import os
import sys

import click

from cmdguard.cli.rules import origin, report_faults
from cmdguard.model.disk import Disk
from cmdguard.model.setup import Setup
from cmdguard.model.values import printable
from cmdguard.policy.listing import loosenings
from cmdguard.policy.load import load_policy
from cmdguard.policy.policy import Policy
from cmdguard.policy.state import StateError

_AGENTS = ("", "cursor", "gemini")  # the last two each read an ignore file of their own


@click.command("trust")
@click.option("--revoke", is_flag=True, help="Withdraw the trust in this project's files.")
@click.option("--session", metavar="ID", default="", help="Include this agent session's files.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even on a terminal.")
def command(revoke: bool, session: str, yes: bool) -> int:
    """Accept what this project's policy files loosen.

    Their exceptions to built-in and user rules, and their allow rules, hold only from then on, and
    only until the file changes.
    """
    setups = [Setup(os.environ, session=session, agent=agent) for agent in _AGENTS]
    policies = [load_policy(os.getcwd(), setup, Disk()) for setup in setups]
    try:
        return _revoke(policies[0]) if revoke else _grant(policies, yes)
    except StateError as error:
        raise click.ClickException(printable(str(error))) from None


def _revoke(policy: Policy) -> int:
    files = [file for file in policy.sources if file.base]
    was_trusted = policy.layers.trust.revoke(policy.root, files)
    click.echo("Trust is withdrawn." if was_trusted else "Nothing here was trusted.")
    return 0


def _grant(policies: list[Policy], yes: bool) -> int:
    policy = policies[0]
    policy.layers.trust.state.read()  # a fault in it comes before any question
    if status := report_faults(policy):
        click.echo("Nothing was trusted.", err=True)
        return status
    waiting = dict(each for one in policies for each in loosenings(one, idle=True))
    if not waiting:
        click.echo("Nothing in this project waits for trust.")
        return 0
    click.echo("This project's files would loosen the guard:")
    for rule, effect in waiting.items():
        click.echo(printable(f"  {origin(rule, policy)}  {effect}  {rule.text}"))
    if not yes and sys.stdin.isatty() and not click.confirm("Trust them?"):
        return 1
    paths = {rule.file for rule in waiting}
    files = {file.path: file for one in policies for file in one.sources if file.path in paths}
    policy.layers.trust.grant(files.values())
    click.echo("Trusted until they change. `cmdguard trust --revoke` undoes this.")
    return 0
