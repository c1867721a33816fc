"""Qwen Code's chats."""

import re
from collections.abc import Mapping

from cmdguard.agents.common.imports import text_of
from cmdguard.agents.common.instructions import markdown_under
from cmdguard.agents.common.logs import Row
from cmdguard.agents.common.unlogged import InstructedReader
from cmdguard.agents.qwen.events import INSTRUCTIONS, LOCAL_INSTRUCTIONS, Payloads, user_folder
from cmdguard.agents.qwen.setup import AGENT
from cmdguard.model.paths import from_native, join, parent_of

_FOR_SOME_PATHS = re.compile(r"---\s*\n(?:(?!---).*\n)*?paths:")  # such a rule may never be sent


class Log(InstructedReader):
    agent = "qwen"

    @staticmethod
    def places(environ: Mapping[str, str]) -> tuple[str, list[str]]:
        folder = environ.get("QWEN_RUNTIME_DIR") or user_folder(environ)
        return folder, ["projects/*/chats/*.jsonl", "projects/*/subagents/**/*.jsonl"]

    def claims(self, row: Row) -> bool:
        return isinstance(row.get("message"), dict) and "parts" in row["message"]

    def instructed(self, stamp: object) -> None:
        start, environ, checkout = self.origin.start, self.context.environ, self.checkout()
        user = from_native(user_folder(environ))
        for name in AGENT.context_names(start, environ) or INSTRUCTIONS:
            for folder in (user, *self.folders_from(parent_of(checkout))):
                self.sent_file(join(folder, name), stamp, imports=True)
        if checkout:
            self.sent_file(join(checkout, LOCAL_INSTRUCTIONS), stamp, imports=True)
        for folder in (user, f"{checkout or start}/.qwen"):
            for rule in markdown_under(f"{folder}/rules"):
                if not _FOR_SOME_PATHS.match(text_of(rule)):
                    self.sent_file(rule, stamp)

    def read(self, row: Row) -> None:
        if not self.origin.start:
            self.start_in(self.directory(row.get("cwd")))
        stamp = row.get("timestamp")
        if row.get("type") == "assistant":
            self.replied(stamp)
        for part in row["message"]["parts"]:
            if call := part.get("functionCall"):
                tool, arguments = call["name"], call.get("args", {})
                if tool == "tool_call":
                    tool, arguments = arguments["name"], arguments.get("arguments", {})
                self.began(Payloads, call["id"], tool, arguments, stamp)
                continue
            self.sent(part, stamp)
            if result := part.get("functionResponse"):
                # A masked result is an error to the model, although the tool ran.
                status = row.get("toolCallResult", {}).get("executionStatus")
                failed = status != "success" and "error" in result["response"]
                self.ended(result["id"], failed, refused=status == "not_started")
