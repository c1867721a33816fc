"""Writing to a terminal. Text that came from a user goes through `printable` first."""

import json
import os
import re
from unicodedata import combining, east_asian_width

import click

from cmdguard.model import native
from cmdguard.model.findings import Rule, Verdict
from cmdguard.model.paths import WINDOWS, abbreviated, relative_to, to_native
from cmdguard.model.values import printable
from cmdguard.policy.policy import Policy

ERROR = 3  # as an exit status; 1 and 2 are verdicts
_ON_A_DRIVE = r'(?<=[^\\]")/(?:[A-Z]|UNC):[^"]*'  # at the start of a JSON string
COLOURS = {
    Verdict.ALLOW: "green",
    Verdict.PASS: "green",
    Verdict.ASK: "yellow",
    Verdict.DENY: "red",
}


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    return click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def say(text: str = "", *, err: bool = False) -> None:
    """Colour is kept only on a terminal, and never under NO_COLOR."""
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def say_escaped(text: str, *, err: bool = False) -> None:
    """One line with no colour, which may hold any text of a user's."""
    say(printable(text), err=err)


def json_of(data: object, indent: int | None = None) -> str:
    """With each path spelled as the system does."""
    text = json.dumps(data, indent=indent)
    return re.sub(_ON_A_DRIVE, lambda path: to_native(path[0]), text) if WINDOWS else text


def from_here(path: str) -> str:
    """From the current folder, unless it is on another drive."""
    here = native.getcwd()
    return to_native(path) if WINDOWS and path[:3] != here[:3] else relative_to(path, here)


def width(text: str) -> int:
    """In a terminal's columns."""
    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)


def report_faults(policy: Policy) -> int:
    """Prints what is wrong with the policy's files, and gives the exit status."""
    for label, faults in (("notice", policy.notices), ("error", policy.problems)):
        for fault in faults:
            say_escaped(f"{label}: {fault}", err=True)
    return ERROR if policy.problems else 0


def origin(rule: Rule, policy: Policy) -> str:
    if rule.layer == "built-in":
        return rule.layer
    return f"{abbreviated(rule.file, policy.root, policy.home)}:{rule.line}"
