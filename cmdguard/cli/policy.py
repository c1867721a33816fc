"""`rules` and `ls`: what the policy says, and which files it protects."""

import posixpath
from typing import Any, NamedTuple

import click

from cmdguard.cli.options import current_setup, json_option, policy_options, session_option
from cmdguard.cli.terminal import (
    from_here,
    json_of,
    origin,
    paint,
    report_faults,
    say,
    say_escaped,
    width,
)
from cmdguard.engine import Guard, Setup
from cmdguard.engine.explain import rule_data
from cmdguard.model import native, places
from cmdguard.model.findings import Rule
from cmdguard.model.paths import abbreviated, is_within, to_native
from cmdguard.model.values import printable, some_of
from cmdguard.policy.formats import session_file, system_file
from cmdguard.policy.listing import loosenings, merged_rules, rules_of
from cmdguard.policy.policy import Policy, Protection
from cmdguard.secrets.holdings import holdings
from cmdguard.secrets.inspection import MIXED

_WIDEST_COLUMN = 60


@click.command("rules")
@policy_options
@session_option
@json_option
def rules(config: str | None, no_defaults: bool, session: str, as_json: bool) -> int:
    """List the policy's rules, and the file that each comes from.

    It exits with 3 if a policy file is broken.
    """
    setup = current_setup(config, no_defaults, session)
    policy = Guard(setup).policy(native.getcwd())
    if as_json:
        say(json_of(_as_data(policy, setup), indent=2))
    else:
        _show_rules(policy, setup)
    return report_faults(policy)


def _show_rules(policy: Policy, setup: Setup) -> None:
    held_back = {(rule.file, rule.line) for rule, _ in loosenings(policy)}
    for file in policy.files_in_force():
        rules = list(rules_of(file, policy))
        name = abbreviated(file.path, policy.root, policy.home)
        say(paint(printable(f"{file.layer}: {name}"), bold=True))
        width = max((len(effect) for _, effect in rules), default=0)
        for rule, effect in rules:
            note = "  (needs `cmdguard trust`)" * ((rule.file, rule.line) in held_back)
            say_escaped(f"{rule.line or '':>5}  {effect:{width}}  {rule.text}{note}")
        say("" if rules else "       no rules\n")
    say(paint("Rules can be added in", bold=True))
    for layer, path in _layer_files(policy, setup).items():
        say_escaped(f"  {layer:8} {path}")


def _layer_files(policy: Policy, setup: Setup) -> dict[str, str]:
    files = {
        "system": system_file(),
        "user": f"{places.config_folder(setup.environ)}/cmdguard.toml",
        "project": posixpath.join(policy.root, "cmdguard.toml"),
        "local": posixpath.join(policy.root, "cmdguard.local.toml"),
    }
    if setup.session:
        files["session"] = session_file(setup.environ, setup.session)
    return {layer: to_native(path) for layer, path in files.items()}


def _as_data(policy: Policy, setup: Setup) -> dict[str, Any]:
    def rows(rules: list[tuple[Rule, str]]) -> list[dict[str, Any]]:
        return [{"effect": effect, **rule_data(rule)} for rule, effect in rules]

    return {
        "root": policy.root,
        "layers": _layer_files(policy, setup),
        "rules": rows(merged_rules(policy)),
        "needs_trust": rows(loosenings(policy)),
        "problems": [each._asdict() for each in policy.problems],
        "notices": [each._asdict() for each in policy.notices],
    }


@click.command("ls")
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False))
@policy_options
@session_option
@json_option
def ls(
    folder: str | None, config: str | None, no_defaults: bool, session: str, as_json: bool
) -> int:
    """List the protected files and the masked secrets.

    Without FOLDER, it lists the whole project. It shows each secret's name, never its value.
    """
    guard = Guard(current_setup(config, no_defaults, session))
    policy = guard.policy(native.getcwd())
    top, held = native.realpath(folder or policy.root), holdings(policy)
    found: dict[str, Protection | None] = {
        path: None for path in held.names if is_within(path, top)
    }
    found |= guard.protected_files(top)
    rows = [
        _Row(path, _effect(each), each.rule if each else MIXED, held.names.get(path, []))
        for path, each in sorted(found.items())
    ]
    if as_json:
        say(json_of([each.as_data() for each in rows], indent=2))
    else:
        _show(rows, policy)
        _show_others({path: each for path, each in held.names.items() if path not in found}, policy)
    if held.unsearched:
        names = some_of([from_here(each) for each in held.unsearched])
        cause = "These protected files hold too much data to search, so their values are not masked"
        say_escaped(f"{cause}: {names}", err=True)
    return report_faults(policy)


class _Row(NamedTuple):
    path: str
    effect: str
    rule: Rule
    secrets: list[str]

    def as_data(self) -> dict[str, Any]:
        return self._asdict() | {"rule": rule_data(self.rule)}


def _show(rows: list[_Row], policy: Policy) -> None:
    names = [printable(from_here(row.path)) for row in rows]
    column = min(max(map(width, names), default=0), _WIDEST_COLUMN)
    for name, row in zip(names, rows, strict=True):
        why = f"{row.rule.text} ({origin(row.rule, policy)})"
        held = f": {some_of(row.secrets)}" if row.secrets else ""
        say_escaped(f"{name}{' ' * (column - width(name))}  {row.effect:9}  {why}{held}")
    if not rows:
        say("No file here is protected.", err=True)
    if policy.exemptions:
        say("Exempted files are left out: see `cmdguard exempt --list`.", err=True)


def _show_others(names: dict[str, list[str]], policy: Policy) -> None:
    for path, each in names.items():
        place = abbreviated(path, policy.root, policy.home)
        say_escaped(f"Also masked, from {place}: {some_of(each)}", err=True)


def _effect(protection: Protection | None) -> str:
    if not protection:
        return "masked"
    if protection.read_only:
        return "read-only"
    return "secret" if protection.secret else "hidden"
