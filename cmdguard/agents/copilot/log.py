"""Copilot CLI's events."""

from collections.abc import Mapping

from cmdguard.agents.common.logs import Row
from cmdguard.agents.common.unlogged import InstructedReader
from cmdguard.agents.copilot.events import Payloads
from cmdguard.model.paths import from_native, join, name_of
from cmdguard.model.places import home


class Log(InstructedReader):
    agent = "copilot"

    @staticmethod
    def places(environ: Mapping[str, str]) -> tuple[str, list[str]]:
        folder = environ.get("COPILOT_HOME") or f"{home(environ)}/.copilot"
        return folder, ["session-state/*/events.jsonl"]

    def claims(self, row: Row) -> bool:
        return "." in str(row.get("type", "")) and isinstance(row.get("data"), dict)

    def read(self, row: Row) -> None:
        data, stamp = row["data"], row.get("timestamp")
        match row["type"]:
            case "session.start" | "session.resume":
                self.start_in(self.directory(data.get("context", {}).get("cwd")))
            case "system.message" | "user.message" | "assistant.message":
                self.sent(data.get("transformedContent") or data.get("content"), stamp)
            case "system.notification" if "sourcePath" in data.get("kind", {}):
                # It has found instructions in a subfolder, and logs only the file's name.
                top = self.checkout() or self.origin.start
                path = join(top, from_native(data["kind"]["sourcePath"]))
                self.sent_file(path, stamp, imports=name_of(path) != "GEMINI.md")
            case "tool.execution_start":
                self.began(
                    Payloads, data["toolCallId"], data["toolName"], data.get("arguments"), stamp
                )
            case "tool.execution_complete":
                error = data.get("error", {})
                # `detailedContent` beside it is the client's copy.
                self.sent([data.get("result", {}).get("content"), error.get("message")], stamp)
                self.ended(data["toolCallId"], bool(error), refused=error.get("code") == "denied")
            case "hook.start" if data.get("hookType") == "postToolUse":
                self._ran(data["input"]["toolName"], data["input"].get("toolArgs"))

    def _ran(self, tool: str, arguments: object) -> None:
        """Only this row has a narrowed call's arguments, and it does not say which call's."""
        ids = [id for id in self.waiting if self.tools.get(id) == tool]
        if len(ids) == 1:
            self.narrowed(Payloads, ids[0], arguments)
