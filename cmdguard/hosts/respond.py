"""Answers one payload, whichever agent sent it and at whichever moment."""

from __future__ import annotations

import json

from cmdguard.hosts.event import Moment
from cmdguard.model.findings import Verdict
from cmdguard.model.values import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from cmdguard.engine import Guard
    from cmdguard.hosts.event import Answer, Event, Payload
    from cmdguard.model.findings import Judgement, Request


class Overdue(BaseException):
    """The agent is about to give up on the hook. No handler of ordinary errors may swallow this."""


def respond(data: bytes, environ: Mapping[str, str]) -> str:
    """The text for standard output. Raises ValueError for what is no payload."""
    event = event_of(_payload(data), environ)
    try:
        answer = _ANSWERERS[event.moment](event) if event.moment else None
    except Overdue as error:  # the unfinished analysis may have found something to deny
        answer = _after_failure(event, str(error), event.deny)
    except Exception as error:
        answer = _after_failure(event, printable(f"{type(error).__name__}: {error}"), event.ask)
    answer = answer or event.no_opinion()
    return "" if answer is None else json.dumps(answer) + "\n"


def event_of(payload: Payload, environ: Mapping[str, str]) -> Event:
    """Cursor and Copilot also run Claude Code's hooks, so only the payload tells who is asking."""
    if "cursor_version" in payload or "conversation_id" in payload:
        from cmdguard.hosts.cursor import Cursor

        return Cursor(payload, environ)
    if payload.get("hook_event_name") in ("BeforeTool", "AfterTool", "BeforeAgent"):
        from cmdguard.hosts.gemini import Gemini

        return Gemini(payload, environ)
    if "turn_id" in payload:
        from cmdguard.hosts.codex import Codex

        return Codex(payload, environ)
    if "toolName" in payload or "timestamp" in payload:
        from cmdguard.hosts.copilot import Copilot

        return Copilot(payload, environ)
    from cmdguard.hosts.claude import Claude

    return Claude(payload, environ)


def _payload(data: bytes) -> Payload:
    try:
        payload = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except ValueError as error:
        raise ValueError(f"the hook's payload is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise ValueError("the hook's payload is not a JSON object")
    return payload


def _guard(event: Event) -> Guard:
    from cmdguard.engine import Guard

    return Guard(event.setup())


def _before_call(event: Event) -> Answer | None:
    requests = event.requests()
    if not requests:
        return None
    guard = _guard(event)
    request, judgement = _strictest(guard, requests)
    if judgement.verdict < Verdict.DENY or judgement.rewrite:
        objection = event.objection(guard, request)
        if objection:
            return event.deny(objection)
    if judgement.verdict is Verdict.PASS:
        return None
    if judgement.verdict is Verdict.ALLOW:
        # A rule about one argument says nothing of what else an unknown tool does.
        return event.allow() if event.knows_tool() else None
    return _refuse(event, request, judgement)


def _strictest(guard: Guard, requests: list[Request]) -> tuple[Request, Judgement]:
    """A rewrite of one request says nothing of the others, so only a lone one keeps it."""
    strictest = requests[0], guard.judge(requests[0])
    for request in requests[1:]:
        if strictest[1].verdict is Verdict.DENY:
            return strictest[0], strictest[1].replace(rewrite=None)
        judgement = guard.judge(request)
        if judgement.verdict > strictest[1].verdict:
            strictest = request, judgement.replace(rewrite=None)
    return strictest


def _refuse(event: Event, request: Request, judgement: Judgement) -> Answer:
    from cmdguard.engine.explain import narrowing_note, refusal

    rewrite = judgement.rewrite
    if rewrite and event.knows_tool():
        changes = event.changes(request, rewrite.request)
        narrowed = changes and event.narrow(changes, narrowing_note(rewrite))
        if narrowed:
            return narrowed
    reason = refusal(judgement)
    return event.ask(reason) if judgement.verdict is Verdict.ASK else event.deny(reason)


def _after_call(event: Event) -> Answer | None:
    from cmdguard.secrets.masking import masker_for

    return event.mask(masker_for(_guard(event), event.cwd, event.environ).mask)


def _before_prompt(event: Event) -> Answer | None:
    from cmdguard.secrets.mentions import refusal

    guard = _guard(event)
    reason = refusal(guard, event.text("prompt"), event.cwd)
    return event.stop_prompt(reason) if reason else event.remind(guard)


def _at_start(event: Event) -> Answer | None:
    event.note_start()
    return None


def _after_failure(event: Event, cause: str, refuse: Callable[[str], Answer]) -> Answer | None:
    failed = f"cmdguard could not check this ({cause})"
    if event.moment is Moment.AFTER_CALL:
        return event.withhold(f"[{failed}, so the output is withheld.]")
    if event.moment is Moment.START:
        return None  # there is nothing to stop yet
    reason = f"{failed}. `cmdguard status` shows whether it is set up right."
    return event.stop_prompt(reason) if event.moment is Moment.PROMPT else refuse(reason)


_ANSWERERS = {
    Moment.BEFORE_CALL: _before_call,
    Moment.AFTER_CALL: _after_call,
    Moment.PROMPT: _before_prompt,
    Moment.START: _at_start,
}
