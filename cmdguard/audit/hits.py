"""What a run has found: each finding about a call, and each sight of a secret."""

import json
import re
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from cmdguard.agents.common.logs import Call, Outcome
from cmdguard.audit.excerpts import Vocabulary, concealed, line_of, shortened, vocabulary_of
from cmdguard.audit.old_fingerprints import old_excerpt
from cmdguard.model.findings import Finding, Judgement, Request, Rule, Tool, Verdict
from cmdguard.model.paths import is_within, relative_to
from cmdguard.model.values import Span, shown
from cmdguard.policy.policy import Policy
from cmdguard.secrets.shapes import hide_credentials

_CHANGES = ("write", "delete", "move")
_SHELLS = (Tool.BASH, Tool.POWERSHELL)
_QUOTING = ("command", "cut-short", "named")  # their summaries may quote the command
_OPERATOR = re.compile(r"(?<=\s)(?:\|\|?|&&|>>?|<)(?=\s)")
_UNCERTAIN = ("search", "unpack", "give", "named", "serve")


class Reach(StrEnum):
    READ = "read"
    CHANGED = "changed"
    MAYBE = "may have touched"


class Hit(NamedTuple):
    log: str
    line: int
    time: float | None
    agent: str
    outcome: Outcome
    tool: Tool
    excerpt: str
    verdict: Verdict
    code: str
    summary: str
    rule: Rule | None
    path: str  # the protected file, if there is one
    reach: Reach | None
    fingerprint: str
    old_fingerprint: str  # only to find it in an old baseline: no report may show it
    columns: tuple[int, int] | None  # in a script, where the finding's word starts and ends
    before: Verdict | None = None  # under the policy that is compared with


class Secret(NamedTuple):
    name: str  # or what its shape is, if it is in neither a file nor the environment
    file: str
    in_environment: bool
    value: int  # tells apart those that have only a shape; no report may show it


class Sighting(NamedTuple):
    """A message that held a secret's value."""

    secret: Secret
    log: str
    line: int
    time: float | None
    agent: str
    fingerprint: str


def hits_of(judgement: Judgement, request: Request, call: Call, policy: Policy) -> list[Hit]:
    if not judgement.findings:
        return []
    vocabulary = vocabulary_of(judgement, policy.context.files)
    return [_hit(each, request, call, policy, vocabulary) for each in judgement.findings]


def _hit(
    finding: Finding, request: Request, call: Call, policy: Policy, vocabulary: Vocabulary
) -> Hit:
    span = span_in(finding, call)
    offset = span.line - 1 if span else 0
    line, goes_on = line_of(span.source.text if span else request.subject, offset)
    around = (False, False) if call.script else (bool(offset), goes_on)
    excerpt = concealed(line, vocabulary) if request.tool in _SHELLS else _without_query(line)
    path = "" if finding.code == "guard" else shown(finding.path)
    # Neither the log's name nor the line counts, nor the outcome, which a later row may tell.
    identity = (call.time, finding.code, _portable(path, request, policy))
    return Hit(
        call.origin.log,
        call.line + (offset if call.verbatim else 0),
        call.time,
        call.origin.agent,
        call.outcome,
        request.tool,
        shortened(excerpt, *around),
        finding.verdict,
        finding.code,
        _summary(finding, vocabulary),
        finding.rule,
        path,
        _reach(finding.code) if path else None,
        fingerprint_of(call.id or _outline(finding, line), *identity),
        fingerprint_of(call.id or old_excerpt(line, *around), *identity),
        _columns(span) if span and call.script else None,
    )


def fingerprint_of(*identity: object) -> str:
    return sha256(json.dumps(identity).encode()).hexdigest()[:16]


def _outline(finding: Finding, line: str) -> list[str]:
    """What tells one command from another, without any word that could be a password."""
    rule = finding.rule.text if finding.rule else ""
    return [finding.access.program if finding.access else rule, *_OPERATOR.findall(line)]


def _summary(finding: Finding, vocabulary: Vocabulary) -> str:
    if finding.code not in _QUOTING:
        return _without_query(finding.summary)
    start, quote, rest = finding.summary.partition("`")
    quoted, closer, end = rest.rpartition("`")
    return start + quote + concealed(quoted, vocabulary) + closer + end


def _without_query(text: str) -> str:
    return hide_credentials(re.sub(r"(://[^\s?#]*[?#])[^\s`]+", r"\1***", text))


def _columns(span: Span) -> tuple[int, int]:
    start = span.start - span.source.text.rfind("\n", 0, span.start)
    return start, start + max(1, len(span.text.partition("\n")[0]))


def span_in(finding: Finding, call: Call) -> Span | None:
    """Where the command leads to the finding; for a script, where its own text does."""
    spans = [finding.span]
    while origin := spans[-1].source.origin:
        spans.append(origin)
    depth = 2 if call.script else 1
    return spans[-depth] if len(spans) >= depth and spans[-depth].source.text else None


def _reach(code: str) -> Reach:
    if code in _UNCERTAIN:
        return Reach.MAYBE
    return Reach.CHANGED if code in _CHANGES else Reach.READ


def _portable(path: str, request: Request, policy: Policy) -> str:
    """The same wherever the project is checked out, and whoever's home it is."""
    if is_within(path, policy.start) or is_within(path, request.cwd):
        return relative_to(path, request.cwd)
    return "~" + path.removeprefix(policy.home) if is_within(path, policy.home) else path
