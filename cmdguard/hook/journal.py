"""Tells the log what the hook did. Nothing here may change an answer."""

from collections.abc import Iterable
from contextlib import suppress

from cmdguard.agents.common.event import Event
from cmdguard.model import native
from cmdguard.model.findings import Finding, Judgement, Rewrite
from cmdguard.model.late import load
from cmdguard.model.values import shown, some_of
from cmdguard.policy import journal
from cmdguard.secrets.shapes import hide_credentials

# The summaries of these findings repeat no argument that could be a password.
_WITHOUT_QUOTES = ("guard", "dynamic", "unknown-path", "secret", "serve", "upload")
# These name an unknown program or a new file, and so whatever word the agent typed there.
_WITH_FREE_WORDS = ("give", "copy", "move")


def refused(event: Event, judgement: Judgement) -> None:
    with suppress(Exception):
        first = judgement.findings[0]
        paths = dict.fromkeys(each.path for each in judgement.findings if each.path)
        summary, *names = _summary(first), *map(shown, paths)
        if first.code in _WITH_FREE_WORDS or not all(map(native.exists, paths)):
            mask = load("secrets.masking:masker_for")(event.policy()).mask
            summary, *names = map(mask, (summary, *names))
        _add(
            event,
            journal.REFUSAL,
            summary,
            verdict=str(judgement.verdict),
            code=first.code,
            paths=names,
            rule=first.rule and first.rule._asdict(),
        )


def stopped(event: Event, code: str, summary: str) -> None:
    """For a refusal that no finding explains."""
    _add(event, journal.REFUSAL, summary, verdict="deny", code=code, paths=[], rule=None)


def narrowed(event: Event, rewrite: Rewrite) -> None:
    names, job = list(rewrite.protected), "unpacking" if rewrite.unpacks else "a search"
    _add(event, journal.NARROWING, f"{job} left out {some_of(names)}", paths=names)


def masked(event: Event, labels: Iterable[tuple[str, str]]) -> None:
    with suppress(Exception):
        _add(event, journal.MASKING, **journal.about_masking(labels))


def _summary(finding: Finding) -> str:
    if finding.access or finding.code in _WITHOUT_QUOTES:
        return hide_credentials(finding.summary)
    if finding.path:
        return f"the command names `{hide_credentials(shown(finding.path))}`"
    return "a rule covers the call" if finding.rule else "the call could not be checked"


def _add(event: Event, kind: str, summary: str, **details: object) -> None:
    with suppress(Exception):
        # After an error no policy is loaded: that may be what failed, or used up the time.
        is_error = details.get("code") == "error"
        project = event.cwd if is_error else journal.project_of(event.policy())
        facts = {"session": event.session, "tool": event.tool, **details}
        journal.Journal(event.environ).add(kind, event.agent, project, summary, **facts)
