"""`cmdguard status`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from cmdguard import __version__
from cmdguard.agents.common.place import Place
from cmdguard.agents.common.registration import Obstacle
from cmdguard.cli.log import in_a_line, last_week
from cmdguard.cli.options import json_option
from cmdguard.cli.setup import current_place, masked_lines
from cmdguard.cli.terminal import json_of, paint, say, say_escaped
from cmdguard.install.health import Health
from cmdguard.install.report import Report, survey
from cmdguard.model.paths import from_native
from cmdguard.model.times import as_moment
from cmdguard.model.values import some_of
from cmdguard.policy.overrides import Exemption

_UNPROTECTED = 1
_LABELS = 15  # columns
_SYNC = {"unused": "not in use", "stale": "out of date", "current": "up to date"}


@click.command("status")
@json_option
def status(as_json: bool) -> int:
    """Show what is protected, and test the guard in each agent.

    This sends each agent's hook a read of a dummy secret. It exits with 1 if no agent is guarded,
    or if one that you set up is not.
    """
    place = current_place()
    report = survey(place, Path.cwd())
    if as_json:
        say(json_of(_as_data(report), indent=2))
    else:
        _show(report, place)
    return 0 if report.guarded else _UNPROTECTED


def _show(report: Report, place: Place) -> None:
    for label, text in _facts(report, place):
        say_escaped(f"{label:{_LABELS}}{text}")
    _show_problems(report.problems)
    say()
    for health in report.agents:
        files = ", ".join(place.short(path) for path in health.files)
        say_escaped(
            f"{health.agent.title:{_LABELS}}{_what_holds(health)}{f' ({files})' if files else ''}"
        )
        _show_problems(health.problems)
    if report.guarded:
        say(paint("The guard is on.", "green", bold=True))
    elif any(health.blocks for health in report.agents):
        say(paint("Partly guarded. Fix the problems above.", "yellow", bold=True))
    else:
        say(paint("Unprotected.", "red", bold=True))


def _what_holds(health: Health) -> str:
    masks = ["masks"] if health.masks else ["masks in part"] * health.masks_some
    words = ["blocks", *["narrows"] * health.narrows, *masks]
    return ", ".join(words) if health.blocks else "NOT GUARDED"


def _facts(report: Report, place: Place) -> Iterator[tuple[str, str]]:
    yield "Project", str(report.root)
    sources = [
        layer if layer == "built-in" else place.short(path) for path, layer in report.sources
    ]
    yield "Policy", f"{', '.join(sources)} ({report.mode} mode)"
    count = len(report.protected)
    yield "Protected", f"{count:,} file{'s' * (count != 1)}" + " (`cmdguard ls`)" * bool(count)
    for index, line in enumerate(masked_lines(report.masked, place)):
        yield "" if index else "Masked", line
    if report.tracked:
        yield "In git", some_of(report.tracked)
    yield "Exemptions", some_of([_describe(each, place) for each in report.exemptions]) or "none"
    if report.pending_trust:
        yield "Not trusted", some_of([place.short(path) for path in report.pending_trust])
    yield "Last 7 days", in_a_line(last_week(place.environ, from_native(str(report.root))))
    yield "Sandbox sync", _SYNC.get(report.sync, report.sync)
    running = some_of([f"process {each}" for each in report.residents or ()])
    idle = (
        "switched off" if report.residents is None else "not running; the next hook call starts it"
    )
    yield "Resident", running or idle


def _describe(exemption: Exemption, place: Place) -> str:
    until = as_moment(exemption.expires)
    session = f" in session {exemption.session}" if exemption.session else ""
    return f"{place.short(exemption.target)}{session} until {until}"


def _show_problems(problems: Sequence[Obstacle]) -> None:
    for problem in problems:
        say_escaped(f"  {'problem' if problem.unprotected else 'warning'}: {problem.text}")
        say_escaped(f"           {problem.cure}")


def _as_data(report: Report) -> dict[str, Any]:
    return {
        "version": __version__,
        "protected": report.guarded,
        "project": str(report.root),
        "mode": "manual" if report.mode == "standard" else report.mode,  # as programs know it
        "sources": [{"file": path, "layer": layer} for path, layer in report.sources],
        "protected_files": len(report.protected),
        "tracked": report.tracked,
        "masked": report.masked.names,
        "resident": report.residents,
        "exemptions": [exemption._asdict() for exemption in report.exemptions],
        "pending_trust": report.pending_trust,
        "last_week": last_week(os.environ, from_native(str(report.root))),
        "sync": report.sync,
        "problems": [asdict(problem) for problem in report.problems],
        "agents": [
            {
                "name": health.agent.name,
                "files": [str(path) for path in health.files],
                "blocks": health.blocks,
                "narrows": health.narrows,
                "masks": health.masks,
                "masks_some": health.masks_some,
                "problems": [asdict(problem) for problem in health.problems],
            }
            for health in report.agents
        ],
    }
