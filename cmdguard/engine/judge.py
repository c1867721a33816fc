"""Gathers the findings about a request; the strictest is its verdict."""

from __future__ import annotations

from cmdguard.engine import doubts, itself, markers, verdicts
from cmdguard.engine.case import Case
from cmdguard.engine.tools import trace_request
from cmdguard.model.findings import Judgement, Verdict
from cmdguard.model.limits import Deadline, cause_of
from cmdguard.model.trace import Doubt, Gap, Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.model.files import Files
    from cmdguard.model.findings import Finding, Request
    from cmdguard.model.setup import Setup
    from cmdguard.policy.policy import Policy

_TIME_TO_JUDGE = 0.8  # seconds for the accesses of an analysis that ran out of time


def judge(request: Request, setup: Setup, policy: Policy, files: Files) -> Judgement:
    barren: set[str] = set()  # a rewrite is judged without walking these again

    def examine(request: Request) -> tuple[Case, Judgement]:
        with Deadline() as files.deadline:
            case, findings = _analyse(Case(request, Trace(files), policy, files, setup, barren))
        files.deadline = Deadline(float("inf"))  # what is left must be done, and is quick
        try:
            findings.extend(doubts.findings(case))
        except Exception as error:
            findings.append(doubts.not_checked(cause_of(error)))
        findings.sort(key=lambda finding: (-finding.verdict, finding.code == "search"))
        verdict = findings[0].verdict if findings else Verdict.PASS
        return case, Judgement(verdict, findings, case.trace.accesses)

    case, judgement = examine(request)
    if judgement.verdict <= Verdict.PASS:
        return judgement
    from cmdguard.engine import remedies

    return remedies.completed(judgement, case, lambda rewritten: examine(rewritten)[1])


def _analyse(case: Case) -> tuple[Case, list[Finding]]:
    """Whatever cuts one step short, its findings so far stand and the other steps are taken."""
    findings: list[Finding] = []
    try:
        case = case.replace(trace=trace_request(case.request, case.setup, case.policy, case.files))
    except Exception as error:
        _cut_short(case, error)
    for step in (verdicts.findings, itself.findings, markers.findings, _command_rules):
        if case.trace.gaps and case.files.deadline.remaining() < _TIME_TO_JUDGE:
            case.files.deadline.extend(_TIME_TO_JUDGE)
        try:
            findings.extend(step(case))
        except Exception as error:
            _cut_short(case, error)
    return case, findings


def _cut_short(case: Case, error: Exception) -> None:
    request = case.request
    case.trace.gaps.append(Gap(Doubt.CUT_SHORT, cause_of(error), request.subject, request.cwd))


def _command_rules(case: Case) -> Iterator[Finding]:
    if case.policy.commands:
        from cmdguard.engine import commands

        yield from commands.findings(case)
