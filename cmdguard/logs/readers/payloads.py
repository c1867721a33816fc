"""What hooks were sent. Only a payload from after a call shows that it ran."""

from __future__ import annotations

from cmdguard.hosts.respond import event_of
from cmdguard.logs.calls import Outcome
from cmdguard.logs.readers.reader import Reader, Row, after_failure, directory
from cmdguard.model.files import is_within


class Payloads(Reader):
    def claims(self, row: Row) -> bool:
        return not row.keys().isdisjoint(("hook_event_name", "tool_input", "toolArgs"))

    def read(self, row: Row) -> None:
        event = event_of(row | {"cwd": directory(row.get("cwd"))}, {})
        start = self.origin.start
        self.origin = self.origin._replace(
            agent=event.agent,
            start=start if start and is_within(event.cwd, start) else event.cwd,
            transcript=event.text("transcript_path"),
        )
        if not event.tool or event.name == "PermissionRequest":  # it repeats a call
            return
        id = event.text("tool_use_id")
        call = self.call(self.requests(event.requests), row.get("timestamp"), id)
        key = f"{event.session} {id or hash(tuple(call.requests))}"
        if outcome := _outcome(event.name.lower()):
            earlier = self.take(key)
            call = earlier.rewritten(call.requests) if earlier else call
            failed = event.name.endswith("Failure") or _has_error(row.get("tool_response"))
            self.emit(call.ended(after_failure(call, outcome) if failed else outcome))
        else:
            self.settle(key)
            self.wait(key, call)


def _outcome(event: str) -> Outcome | None:
    if event.startswith(("posttooluse", "aftertool")):
        return Outcome.RAN
    return Outcome.STOPPED if event == "permissiondenied" else None


def _has_error(response: object) -> bool:
    return isinstance(response, dict) and bool(response.get("error"))
