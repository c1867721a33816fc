"""`cmdguard log`: what the guard did."""

import os
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

import click

from cmdguard.cli.options import json_option, since_option
from cmdguard.cli.terminal import json_of, say, say_escaped
from cmdguard.engine import Guard, Setup
from cmdguard.engine.explain import citation
from cmdguard.model import native
from cmdguard.model.findings import Rule
from cmdguard.model.paths import abbreviated
from cmdguard.model.times import as_moment
from cmdguard.policy import journal
from cmdguard.policy.journal import Journal, Record, project_of

_WEEK = 7 * 86400
# Each event as a verb, and as a noun in the singular and plural.
_WORDS = {
    journal.REFUSAL: ("refused", "refusal", "refusals"),
    journal.NARROWING: ("narrowed", "narrowed search", "narrowed searches"),
    journal.MASKING: ("masked", "masked output", "masked outputs"),
    journal.EXEMPTION: ("exempted", "exemption", "exemptions"),
    journal.TRUST: ("trusted", "grant of trust", "grants of trust"),
}


@click.command("log")
@since_option
@click.option("--all", "everywhere", is_flag=True, help="Show every project.")
@json_option
def log(since: float | None, everywhere: bool, as_json: bool) -> None:
    """Show what the guard did in this project.

    It lists refusals, narrowed searches, masked secrets, exemptions and grants of trust.
    """
    policy = Guard(Setup(os.environ)).policy(native.getcwd())
    store = Journal(os.environ)
    records = list(store.read(since or 0, "" if everywhere else project_of(policy)))
    for record in records:
        if as_json:
            say(json_of(record))
            continue
        project = abbreviated(record["project"], "//", policy.home)
        say_escaped(f"{_when(record)}  {record['agent'] or 'user':8} {project}  {_what(record)}")
    if not records:
        say(f"Nothing is logged{'' if everywhere else ' for this project'}.", err=True)
    if store.unread:
        cause = "are damaged, or from a newer cmdguard"
        say_escaped(f"Some lines of {store.path} {cause}: {store.unread:,}.", err=True)


def last_week(environ: Mapping[str, str], folder: str) -> dict[str, int]:
    """How often each event happened in the folder's project."""
    project = project_of(Guard(Setup(environ)).policy(folder))
    counts: Counter[str] = Counter()
    with suppress(OSError):
        counts.update(each["event"] for each in Journal(environ).read(time.time() - _WEEK, project))
    return {event: counts[event] for event in _WORDS}


def in_a_line(counts: Mapping[str, int]) -> str:
    told = [f"{n:,} {_WORDS[event][1 + (n > 1)]}" for event, n in counts.items() if n]
    return f"{', '.join(told)} (`cmdguard log`)" if told else "nothing logged"


def _when(record: Record) -> str:
    try:
        return as_moment(datetime.fromisoformat(record["time"]).timestamp())
    except (ValueError, OverflowError):
        return str(record["time"])


def _what(record: Record) -> str:
    verb = _WORDS.get(record["event"], [record["event"]])[0]
    text = f"{'asked' if record.get('verdict') == 'ask' else verb}: {record['summary']}"
    match record:
        case {"rule": {"text": str(rule), "layer": layer, "file": file, "line": line}}:
            return f"{text} ({citation(Rule(rule, layer, file, line))})"
    return text
