"""`cmdguard lint`: judge the calls in logs, histories and scripts."""

import gc
import os
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial

import click

from cmdguard.audit import sources
from cmdguard.audit.baseline import Baseline, BaselineError
from cmdguard.audit.examiner import Places, lasting
from cmdguard.audit.leaks import Searcher
from cmdguard.audit.linter import Linter
from cmdguard.audit.sources import IsProtected, LogFile
from cmdguard.audit.tally import Tally
from cmdguard.audit.workers import cores
from cmdguard.cli.options import current_context, current_setup, policy_options, since_option
from cmdguard.cli.reports import json_lines, sarif, text
from cmdguard.cli.terminal import ERROR, say, say_escaped
from cmdguard.engine import Setup, Verdict
from cmdguard.model.context import Context

_REPORTS = {"json": json_lines.report, "sarif": sarif.report}
_PROGRESS_EVERY = 0.25  # seconds
_OBJECTS_PER_COLLECTION = 20_000  # Python's 700 would spend a twentieth of the run on garbage


@click.command("lint")
@click.argument(
    "paths", nargs=-1, metavar="[PATH]...", type=click.Path(exists=True, allow_dash=True)
)
@click.option("--all", "everywhere", is_flag=True, help="Read every project's agent logs.")
@click.option("--scripts", is_flag=True, help="Read only shell scripts, if there are any.")
@click.option("--format", type=click.Choice(["text", *_REPORTS]), default="text", show_default=True)
@click.option("--guesses", is_flag=True, help="Also list the calls that may have touched a file.")
@since_option
@click.option("--baseline", metavar="FILE", help="Leave out the findings accepted in FILE.")
@click.option("--update-baseline", is_flag=True, help="Accept all findings in the baseline.")
@policy_options
@click.option("--compare", is_flag=True, help="Show only the verdicts that --config changes.")
@click.option(
    "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Use N processes, not one per core."
)
def lint(
    paths: Sequence[str],
    everywhere: bool,
    scripts: bool,
    format: str,
    guesses: bool,
    since: float | None,
    baseline: str | None,
    update_baseline: bool,
    config: str | None,
    no_defaults: bool,
    compare: bool,
    jobs: int | None,
) -> int:
    """Find the secrets that agents saw, and check logs and scripts.

    PATH is a file, a folder or `-`. With none, this project's agent logs are read. The exit
    status is 0 with no finding, 1 for ask, 2 for deny or a secret to rotate, and 3 for an error.
    """
    if paths and everywhere:
        raise click.UsageError("Give --all or a PATH, not both.")
    if scripts and not paths:
        raise click.UsageError("--scripts needs a PATH, such as `.`.")
    if compare and not (config or no_defaults):
        raise click.UsageError("--compare needs a policy to compare with: --config FILE.")
    if update_baseline and not baseline:
        raise click.UsageError("--update-baseline needs --baseline FILE.")
    gc.freeze()  # what is loaded by now stays, so no collection need look at it again
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    os.environ["PYTHONSAFEPATH"] = "1"  # or a worker on Windows would import the project's files
    plain = Setup(lasting(os.environ))
    setup = current_setup(config, no_defaults)._replace(environ=plain.environ)
    context = Context.of(plain.environ, current_context().cwd)
    # No option makes it right to open a secret, so the policy without them counts too.
    views = [Places(context, each) for each in (setup, plain)]
    for problem in views[0].here().problems:
        raise click.ClickException(f"the policy is broken, at {problem}")

    def is_protected(path: str) -> bool:
        return any(view.protects(path) for view in views)

    accepted = _baseline(baseline, update_baseline, is_protected) if baseline else None
    progress = _Progress()
    before = plain if compare else None
    whole = Context.of(dict(os.environ), context.cwd)  # the environment holds secrets too
    linter = Linter(
        context,
        setup,
        is_protected,
        Searcher(whole, setup._replace(environ=whole.environ)),
        before,
        since,
        accepted,
        jobs or cores(),
        progress.show,
        not scripts,
    )
    if paths:
        found = sources.files_in(dict.fromkeys(paths), linter.cannot_open, scripts)
        logs: Iterable[LogFile] = sources.by_session(found, is_protected)
    else:
        logs = _found("" if everywhere else views[0].here().root, context, is_protected)
    with closing(linter.run(logs)) as calls, closing(progress):
        report = partial(text.report, guesses=guesses) if format == "text" else _REPORTS[format]
        for part in report(calls, linter.tally):
            progress.close()
            say(part)
    if accepted and accepted.is_old and not update_baseline:
        risk = "whose hashes can give away a password in a command"
        say_escaped(f"{baseline} has version 1, {risk}. Run with --update-baseline.", err=True)
    return _finish(linter.tally, accepted if update_baseline else None, is_text=format == "text")


def _baseline(path: str, updating: bool, is_protected: IsProtected) -> Baseline:
    if is_protected(path):
        raise click.ClickException(f"{path} is protected, so it cannot be the baseline.")
    try:
        return Baseline(path, updating=updating)
    except BaselineError as error:
        raise click.ClickException(str(error)) from None


def _found(root: str, context: Context, is_protected: IsProtected) -> list[LogFile]:
    """The agents' logs of one project, or without a root of all."""
    logs = list(sources.by_session(sources.agent_logs(os.environ), is_protected))
    chosen = [
        log for log in logs if not root or sources.is_of_project(log, root, context, is_protected)
    ]
    if not chosen:
        whose = f" for {root}" if root else ""
        cure = (
            "Use --all for other projects, or name a file."
            if logs
            else "Name a file or folder to read."
        )
        raise click.ClickException(f"found no agent logs{whose}. {cure}")
    return chosen


def _finish(tally: Tally, to_save: Baseline | None, *, is_text: bool) -> int:
    if not is_text:  # the report itself is not for a person's eyes
        for notice in tally.errors.first:
            say_escaped(f"cmdguard: {notice}", err=True)
    if tally.errors.count:
        return ERROR
    if to_save:
        added = text.plural(to_save.save(), "finding")
        say_escaped(f"Added {added} to {to_save.path}.", err=True)
        return 0
    return max([Verdict.DENY if tally.secrets else Verdict.PASS, *tally.verdicts]) - Verdict.PASS


class _Progress:
    """One line on standard error, if that is a terminal and the run takes a while."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _PROGRESS_EVERY if sys.stderr.isatty() else float("inf")
        self._is_shown = False

    def show(self, tally: Tally) -> None:
        if time.monotonic() > self._due:
            self._due, self._is_shown = time.monotonic() + _PROGRESS_EVERY, True
            counts = f"{tally.calls:,} calls, log {tally.logs + 1:,}"
            click.echo(f"\r\x1b[KLinting: {counts}", nl=False, err=True)

    def close(self) -> None:
        if self._is_shown:
            self._is_shown = False
            click.echo("\r\x1b[K", nl=False, err=True)
