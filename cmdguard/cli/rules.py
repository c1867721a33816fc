"""`cmdguard rules`."""

import json
import os
from typing import Any

import click

from cmdguard.cli.options import current_setup, policy_options
from cmdguard.cli.terminal import paint, printable, say
from cmdguard.model import places
from cmdguard.model.disk import Disk
from cmdguard.model.findings import Rule
from cmdguard.model.setup import Setup
from cmdguard.policy.formats import session_file
from cmdguard.policy.listing import files_in_force, loosenings, rules_of
from cmdguard.policy.load import load_policy
from cmdguard.policy.policy import Policy

BROKEN = 3


@click.command("rules")
@policy_options
@click.option("--session", metavar="ID", default="", help="Include this agent session's layer.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
def command(config: str | None, no_defaults: bool, session: str, as_json: bool) -> int:
    """Validate the policy, and list its rules with their origins.

    Exits 3 if a policy file is broken.
    """
    setup = current_setup(config, no_defaults).replace(session=session)
    policy = load_policy(os.getcwd(), setup, Disk())
    if as_json:
        click.echo(json.dumps(_as_data(policy, setup), indent=2))
    else:
        _show(policy, setup)
    return report_faults(policy)


def report_faults(policy: Policy) -> int:
    """Prints what is wrong with the policy's files, and gives the exit status."""
    for label, faults in (("notice", policy.notices), ("error", policy.problems)):
        for fault in faults:
            click.echo(printable(f"{label}: {fault}"), err=True)
    return BROKEN if policy.problems else 0


def short(path: str, policy: Policy) -> str:
    for folder, name in ((policy.root, ""), (policy.home, "~/")):
        if path.startswith(folder + "/"):
            return name + os.path.relpath(path, folder)
    return path


def origin(rule: Rule, policy: Policy) -> str:
    return "built-in" if rule.layer == "built-in" else f"{short(rule.file, policy)}:{rule.line}"


def _show(policy: Policy, setup: Setup) -> None:
    held_back = {(rule.file, rule.line) for rule, _ in loosenings(policy)}
    for file in files_in_force(policy):
        rules = list(rules_of(file, policy))
        say(paint(printable(f"{file.layer}: {short(file.path, policy)}"), bold=True))
        width = max((len(effect) for _, effect in rules), default=0)
        for rule, effect in rules:
            note = "  (needs `cmdguard trust`)" * ((rule.file, rule.line) in held_back)
            click.echo(printable(f"{rule.line or '':>5}  {effect:{width}}  {rule.text}{note}"))
        click.echo("" if rules else "       no rules\n")
    say(paint("Rules can be added in", bold=True))
    for layer, path in _layer_files(policy, setup).items():
        click.echo(printable(f"  {layer:8} {path}"))


def _layer_files(policy: Policy, setup: Setup) -> dict[str, str]:
    files = {
        "user": f"{places.config_folder(setup.environ)}/cmdguard.toml",
        "project": os.path.join(policy.root, "cmdguard.toml"),
        "local": os.path.join(policy.root, "cmdguard.local.toml"),
    }
    if setup.session:
        files["session"] = session_file(setup.environ, setup.session)
    return files


def _as_data(policy: Policy, setup: Setup) -> dict[str, Any]:
    def rows(rules: list[tuple[Rule, str]]) -> list[dict[str, Any]]:
        return [{"effect": effect, **vars(rule)} for rule, effect in rules]

    return {
        "root": policy.root,
        "layers": _layer_files(policy, setup),
        "rules": rows(policy.rules()),
        "needs_trust": rows(loosenings(policy)),
        "problems": [vars(each) for each in policy.problems],
        "notices": [vars(each) for each in policy.notices],
    }
