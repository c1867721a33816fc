"""Answers an agent that is about to make a tool call."""

from cmdguard.agents.common.event import Answer, Event
from cmdguard.engine.explain import narrowing_note, refusal
from cmdguard.engine.judge import judge
from cmdguard.model.findings import Judgement, Request, Tool, Verdict
from cmdguard.model.late import load
from cmdguard.secrets.named import note_named


def answer(event: Event) -> Answer | None:
    if event.templates() and (reason := load("hook.prompts:refusal")(event, "skill")):
        return event.deny(reason)
    requests = event.requests()
    if not requests:
        return None
    request, judgement = _strictest(event, requests)
    if judgement.verdict < Verdict.DENY or judgement.rewrite:
        objection = event.objection(event.policy(request.cwd), request)
        if objection:
            load("hook.journal:stopped")(event, "agent", "the guard could not follow this call")
            return event.deny(objection)
    if judgement.verdict is Verdict.PASS and not _only_views(event, request):
        return None
    if judgement.verdict <= Verdict.PASS:
        # A rule about one argument says nothing of what else an unknown tool does.
        return event.allow() if event.knows_tool() else None
    return _refuse(event, request, judgement)


def _only_views(event: Event, request: Request) -> bool:
    if request.tool is not Tool.BASH or "cmdguard" not in request.subject:
        return False
    return bool(load("hook.viewers:is_lone_viewer")(request.subject, request.cwd, event.environ))


def _strictest(event: Event, requests: list[Request]) -> tuple[Request, Judgement]:
    """A rewrite of one request says nothing of the others, so only a lone one keeps it."""
    strictest = requests[0], _judged(event, requests[0])
    for request in requests[1:]:
        if strictest[1].verdict is Verdict.DENY:
            return strictest[0], strictest[1]._replace(rewrite=None)
        judgement = _judged(event, request)
        if judgement.verdict > strictest[1].verdict:
            strictest = request, judgement._replace(rewrite=None)
    return strictest


def _judged(event: Event, request: Request) -> Judgement:
    policy = event.policy(request.cwd)
    judgement = judge(request, policy)
    note_named(policy, judgement.accesses)
    return judgement


def _refuse(event: Event, request: Request, judgement: Judgement) -> Answer:
    rewrite = judgement.rewrite
    if rewrite and event.knows_tool():
        changes = event.changes(request, rewrite.request)
        narrowed = changes and event.narrow(changes, narrowing_note(rewrite))
        if narrowed:
            load("hook.journal:narrowed")(event, rewrite)
            return narrowed
    load("hook.journal:refused")(event, judgement)
    reason = refusal(judgement)
    return event.ask(reason) if judgement.verdict is Verdict.ASK else event.deny(reason)
