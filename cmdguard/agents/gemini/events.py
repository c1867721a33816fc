"""Gemini CLI. It hangs on `ask` when nobody is there, so that is never used."""

from collections.abc import Mapping

from cmdguard.agents.common.calls import Search, Shape, Shapes, table, text
from cmdguard.agents.common.event import Answer, Event, Mask, Moment, Payload, masked_text
from cmdguard.model.findings import Request, Tool
from cmdguard.model.late import load
from cmdguard.model.paths import is_absolute
from cmdguard.model.places import home
from cmdguard.model.values import printable
from cmdguard.policy.policy import Policy

INSTRUCTIONS = "GEMINI.md"
_SEARCH = Search("include_pattern", ("dir_path",), ("-i",))
SHAPES: Shapes = {
    "run_shell_command": Shape(Tool.BASH, ("command",), folder=("dir_path",)),
    "read_file": Shape(Tool.READ, ("file_path",)),
    "write_file": Shape(Tool.WRITE, ("file_path",), content=("content",)),
    "replace": Shape(Tool.EDIT, ("file_path",), content=("new_string",), replaced=("old_string",)),
    "grep_search": _SEARCH,
    "glob": Shape(Tool.GLOB, ("pattern",), folder=("dir_path",)),
    "list_directory": Shape(Tool.GLOB, ("dir_path",)),
}
# Only the hook after a call can speak to the model, so a note waits in the narrowed command.
_NOTE = "# note: "
MOMENTS = {
    "BeforeTool": Moment.BEFORE_CALL,
    "AfterTool": Moment.AFTER_CALL,
    "BeforeAgent": Moment.PROMPT,
}


def user_folder(environ: Mapping[str, str]) -> str:
    """Its variable stands for the home folder."""
    return f"{environ.get('GEMINI_CLI_HOME') or home(environ)}/.gemini"


def _readings(path: str) -> list[str]:
    """Its file tools decode `%20`, and drop a leading `@` or `@/` unless a file has that name."""
    paths = [path, path[1:].lstrip("/\\")] if path.startswith("@") else [path]
    if "%" in path:
        from urllib.parse import unquote  # late: few paths have an escape

        paths += [unquote(each) for each in paths]
    return list(dict.fromkeys(paths))


class Payloads(Event):
    agent = "gemini"
    moments = MOMENTS
    shapes = SHAPES
    powershell_tools = ("run_shell_command",)
    narrows = masks = True

    @classmethod
    def claims(cls, payload: Payload, environ: Mapping[str, str]) -> bool:
        return str(payload.get("hook_event_name")) in MOMENTS

    @classmethod
    def requests_of(cls, tool: str, arguments: object, cwd: str) -> list[Request]:
        if tool == "grep_search" and table(arguments).get("no_ignore"):
            return [_SEARCH._replace(options=("-i", "--no-ignore")).request(table(arguments), cwd)]
        if tool == "web_fetch":
            words = text(table(arguments), "url", "prompt").split()
            urls = [word.strip("\"'<>(),.") for word in words if "://" in word]
            return [Request(url, cwd, Tool.FETCH) for url in urls]
        requests = super().requests_of(tool, arguments, cwd)
        if tool in ("read_file", "write_file", "replace"):
            (typed,) = requests
            return [typed._replace(subject=path) for path in _readings(typed.subject)]
        return requests

    def requests(self) -> list[Request]:
        if self.tool == "grep_search" and self.environ.get("PATH"):  # a log does not tell the PATH
            search = load("agents.gemini.search:without_ripgrep")
            if command := search(table(self.arguments), self.cwd, self.environ):
                return [Request(command, self.cwd)]
        return super().requests()

    def changes(self, request: Request, narrowed: Request) -> Payload:
        takes_exclusions = self.tool != "grep_search" or request.subject.startswith("rg ")
        return super().changes(request, narrowed) if takes_exclusions else {}

    def objection(self, policy: Policy, request: Request) -> str:
        """If a relative path names no file, `replace` takes any file whose path ends with it."""
        if self.tool != "replace" or not request.replaced or is_absolute(request.subject):
            return ""
        if any(policy.context.files.exists(each.subject, each.cwd) for each in self.requests()):
            return ""
        return f"cmdguard: there is no `{printable(request.subject)}`. Give the file's whole path."

    def instruction_files(self, policy: Policy) -> list[str]:
        chosen = load("agents.gemini.setup:AGENT").context_names(self.cwd, self.environ)
        named = load("agents.common.instructions:named")
        return list(named(policy, (INSTRUCTIONS, *chosen), user_folder(self.environ)))

    def deny(self, reason: str) -> Answer:
        return {"decision": "deny", "reason": reason}

    def narrow(self, changes: Payload, note: str) -> Answer:
        if "command" in changes:
            changes = {
                "command": f"{_NOTE}{printable(' '.join(note.split()))}\n{changes['command']}"
            }
        return self._about(tool_input=table(self.arguments) | changes)

    def mask(self, mask: Mask) -> Answer | None:
        response = self.payload.get("tool_response")
        output = response.get("llmContent") if isinstance(response, dict) else response
        shown, note = masked_text(output, mask), self._note()
        if shown:
            return self.deny(f"{shown}\n{note}".rstrip())
        return self._about(additionalContext=note) if note else None

    def stop_prompt(self, reason: str) -> Answer:
        return self.deny(reason)

    def _note(self) -> str:
        command = self.arguments.get("command") if isinstance(self.arguments, dict) else None
        if isinstance(command, str) and command.startswith(_NOTE + "cmdguard"):
            return command.partition("\n")[0].removeprefix(_NOTE)
        return ""

    def _about(self, **fields: object) -> Answer:
        return {"hookSpecificOutput": {"hookEventName": self.name, **fields}}
