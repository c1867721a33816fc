"""Gemini CLI's chats. A message is written again each time that one of its calls moves on."""

import os
import re
from collections.abc import Iterator, Mapping

from cmdguard.agents.common.logs import Call, Outcome, Row, after_failure, texts
from cmdguard.agents.common.unlogged import InstructedReader
from cmdguard.agents.gemini.events import INSTRUCTIONS, Payloads, user_folder
from cmdguard.agents.gemini.setup import AGENT
from cmdguard.model import native
from cmdguard.model.context import Context
from cmdguard.model.findings import Request, Tool
from cmdguard.model.paths import from_native, join, normalised
from cmdguard.policy.file import Refused, read_bytes

NOWHERE = "/…"  # stands for the project's root, if the chat does not tell it
_REMEMBERED = 20_000
_WORKSPACE = re.compile(r"Workspace Directories:\**\s+- (.+)")
_ATTACHED = re.compile(r"\nContent from @(.+):\n")
_REFUSALS = ("Tool execution blocked", "Tool execution denied", "Tool execution for ")
_FINAL = ("success", "error", "cancelled")


class Log(InstructedReader):
    agent = "gemini"

    def __init__(self, log: str, context: Context) -> None:
        super().__init__(log, context)
        self._done: dict[str, None] = {}

    @staticmethod
    def places(environ: Mapping[str, str]) -> tuple[str, list[str]]:
        return user_folder(environ), ["tmp/*/chats/**/*.json*"]

    def claims(self, row: Row) -> bool:
        is_message = row.get("type") in ("gemini", "user") and "id" in row and "content" in row
        return is_message or not row.keys().isdisjoint(
            ("projectHash", "toolCalls", "$set", "$patch", "$rewindTo")
        )

    def instructed(self, stamp: object) -> None:
        """The project's files are in the chat, and only the user's are not."""
        environ = self.context.environ
        for name in (INSTRUCTIONS, *AGENT.context_names(self.origin.start, environ)):
            self.sent_file(join(from_native(user_folder(environ)), name), stamp, imports=True)

    def read(self, row: Row) -> None:
        if "projectHash" in row or not self.origin.start:
            root = _root_beside(join(self.context.cwd, self.origin.log))
            self.start_in(self.directory(root) if root else NOWHERE)
        self.sent([each.get("content") for each in row.get("$patch", {}).get("updates", ())], None)
        for message in row.get("$set", row).get("messages", [row]):
            if message.get("type") == "user":
                self._prompt(message)
            elif message.get("type") == "gemini":
                self.replied(message.get("timestamp"))
            if message.get("type") in ("user", "gemini"):
                self.sent(message.get("content"), message.get("timestamp"))
            for call in message.get("toolCalls") or ():
                self._tool_call(call, message.get("timestamp"))

    def _prompt(self, message: Row) -> None:
        parts = texts(message["content"])
        context = "".join(part for part in parts if part.startswith("<session_context>"))
        if self.origin.start == NOWHERE and (workspace := _WORKSPACE.search(context)):
            self.start_in(self.directory(workspace[1]))
        paths = [found[1] for found in map(_ATTACHED.fullmatch, parts) if found]
        if paths and self._is_news(message["id"]):
            requests = [Request(path, self.origin.start, Tool.READ) for path in paths]
            call = self.call(requests, message.get("timestamp"), message["id"])
            self.emit(call.ended(Outcome.RAN))

    def _tool_call(self, record: Row, stamp: object) -> None:
        id = record["id"]
        if f"{id} {stamp}" in self._done:
            return
        self.sent([record["args"], record.get("result")], stamp)  # `resultDisplay` is unmasked
        requests = self.requests(
            Payloads.requests_of, record["name"], record["args"], self.origin.start
        )
        earlier = self.take(id)
        call = earlier.rewritten(requests) if earlier else self.call(requests, stamp, id)
        if record.get("status") not in _FINAL:
            self.wait(id, call)
        elif self._is_news(f"{id} {stamp}"):
            self.emit(call.ended(_outcome(call, record)))

    def _is_news(self, key: str) -> bool:
        if key in self._done:
            return False
        self._done[key] = None
        if len(self._done) > _REMEMBERED:
            self._done = dict.fromkeys(list(self._done)[_REMEMBERED // 2 :])
        return True


def _root_beside(log: str) -> str:
    """`.project_root` lies beside the folder `chats`."""
    store, in_chats, _ = normalised(log).rpartition("/chats/")
    note = f"{store}/.project_root"
    if not in_chats or native.islink(note):
        return ""
    try:
        return os.fsdecode(read_bytes(note)).strip()
    except Refused:
        return ""


def _outcome(call: Call, record: Row) -> Outcome:
    if record["status"] == "success":
        return Outcome.RAN
    if any(error.startswith(_REFUSALS) or "User denied" in error for error in _errors(record)):
        return Outcome.STOPPED
    is_search = record["name"] == "grep_search"  # a file tool, though it is judged as a command
    return Outcome.STOPPED if is_search else after_failure(call, Outcome.UNKNOWN)


def _errors(record: Row) -> Iterator[str]:
    for part in record.get("result") or ():
        match part:
            case {"functionResponse": {"response": {"error": str(error)}}}:
                yield error
