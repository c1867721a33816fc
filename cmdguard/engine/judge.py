"""Traces a request for any tool, and gathers the findings; the strictest is its verdict."""

import math
from collections.abc import Iterator
from dataclasses import replace

from cmdguard.engine.case import Case
from cmdguard.engine.judging import accesses, contents, gaps, markers
from cmdguard.engine.selfguard import findings as selfguard
from cmdguard.model import limits
from cmdguard.model.access import WHOLE_TREE, Access, Kind
from cmdguard.model.context import Context
from cmdguard.model.files import Files
from cmdguard.model.findings import Finding, Judgement, Request, Tool, Verdict
from cmdguard.model.late import load
from cmdguard.model.limits import Budget, cause_of
from cmdguard.model.paths import path_in_url, with_home
from cmdguard.model.trace import Doubt, Gap, Trace
from cmdguard.model.values import Source, Span, unreserved
from cmdguard.model.view import View
from cmdguard.policy.policy import Policy
from cmdguard.shell.interpreter import interpret

_TIME_TO_JUDGE = 0.8  # seconds for the accesses of an analysis that ran out of time
_KINDS = {
    Tool.READ: Kind.READ,
    Tool.WRITE: Kind.WRITE,
    Tool.EDIT: Kind.WRITE,  # an edit can also create the file
    Tool.DELETE: Kind.DELETE,
    Tool.GLOB: Kind.LIST,
    Tool.OTHER: Kind.GIVE,
}


def judge(request: Request, policy: Policy, files: Files | None = None) -> Judgement:
    """Among `files`, or else among those with which the policy was loaded."""
    context = replace(policy.context, files=files) if files else policy.context

    def examine(request: Request) -> tuple[Case, Judgement]:
        view = View(context_for(request, context), policy)
        case, findings = _analyse(Case(request, Trace(view), policy, view))
        view.budget.extend(math.inf)  # what is left must be done, and is quick
        try:
            findings.extend(gaps.findings(case))
        except Exception as error:
            findings.append(gaps.not_checked(cause_of(error)))
        findings.sort(key=lambda finding: (-finding.verdict, finding.code in ("search", "unpack")))
        verdict = findings[0].verdict if findings else Verdict.PASS
        return case, Judgement(verdict, findings, case.trace.accesses)

    case, judgement = examine(request)
    if judgement.verdict <= Verdict.PASS:
        return judgement
    from cmdguard.engine.advice.remedies import completed  # late: most calls pass

    return completed(judgement, case, examine)


def context_for(request: Request, context: Context) -> Context:
    """A request has its own directory and its own time."""
    return Context(
        context.environ,
        unreserved(request.cwd),
        context.files,
        Budget(limits.SECONDS),
        context.cache,
    )


def _analyse(case: Case) -> tuple[Case, list[Finding]]:
    """Whatever cuts one step short, its findings so far stand and the other steps are taken."""
    findings: list[Finding] = []
    try:
        case = case._replace(trace=trace_request(case.request, case.policy, case.files.context))
        if case.trace.handed_over:
            case.trace.accesses = load("engine.judging.escapes:without_handovers")(case)
    except Exception as error:
        _cut_short(case, error)
    for step in (
        accesses.findings,
        selfguard.findings,
        markers.findings,
        contents.findings,
        _escapes,
        _own_commands,
        _command_rules,
    ):
        if case.trace.gaps and case.files.budget.remaining() < _TIME_TO_JUDGE:
            case.files.budget.extend(_TIME_TO_JUDGE)
        try:
            findings.extend(step(case))
        except Exception as error:
            _cut_short(case, error)
    if case.policy.layers.system:
        try:
            load("engine.judging.system:enforce")(case, findings)
        except Exception as error:
            _cut_short(case, error)
    return case, findings


def _cut_short(case: Case, error: Exception) -> None:
    request = case.request
    case.trace.gaps.append(Gap(Doubt.CUT_SHORT, cause_of(error), request.subject, request.cwd))


def _escapes(case: Case) -> Iterator[Finding]:
    if case.trace.escapes or case.trace.served:
        yield from load("engine.judging.escapes:findings")(case)


def _own_commands(case: Case) -> Iterator[Finding]:
    if any(each.settings for each in case.trace.accesses):
        yield from load("engine.judging.settings:findings")(case)
    if any(each.name == "cmdguard" for each in case.trace.invocations):
        yield from load("engine.judging.outputs:findings")(case)


def _command_rules(case: Case) -> Iterator[Finding]:
    if case.policy.commands:
        yield from load("engine.judging.commands:findings")(case)


def trace_request(request: Request, policy: Policy, context: Context) -> Trace:
    subject, cwd, tool = unreserved(request.subject), context.cwd, request.tool
    if tool in (Tool.BASH, Tool.POWERSHELL):
        if context.environ.get("HOME") != policy.home:
            context = replace(context, environ={**context.environ, "HOME": policy.home})
        run = load("powershell.launch:run") if tool is Tool.POWERSHELL else None
        return interpret(subject, context, policy, policy.catalog, run)
    trace = Trace(View(context, policy))
    span, path = Span(Source(subject), 0, len(subject)), with_home(subject, policy.home)
    if tool is Tool.GREP:
        search = load("programs.search.ripgrep:grep_tool_access")
        trace.accesses.append(search(request._replace(subject=path), trace.files))
    elif tool is not Tool.FETCH:
        name = "" if tool is Tool.OTHER else tool.name.title()
        tree = WHOLE_TREE if tool is Tool.DELETE else None
        trace.accesses.append(Access(_KINDS[tool], path, cwd, name, span, tree))
    elif file := path_in_url(subject):
        trace.accesses.append(Access(Kind.READ, file, cwd, "Fetch", span))
    return trace
