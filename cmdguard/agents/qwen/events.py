"""Qwen Code. It ignores a rewritten call, and replaces output only as it stops something."""

from collections.abc import Mapping

from cmdguard.agents.common.calls import Search, Shape, Shapes
from cmdguard.agents.common.event import Answer, Mask, Moment, Payload, masked_text
from cmdguard.agents.common.standard import MOMENTS, Standard
from cmdguard.model.findings import Tool
from cmdguard.model.late import load
from cmdguard.model.paths import with_home
from cmdguard.model.places import home
from cmdguard.policy.policy import Policy

INSTRUCTIONS = ("QWEN.md", "AGENTS.md")
LOCAL_INSTRUCTIONS = ".qwen/QWEN.local.md"
_SHELL = Shape(Tool.BASH, ("command",), folder=("directory",))
SHAPES: Shapes = {
    "run_shell_command": _SHELL,
    "monitor": _SHELL,
    "read_file": Shape(Tool.READ, ("file_path",)),
    "write_file": Shape(Tool.WRITE, ("file_path",), content=("content",)),
    "edit": Shape(Tool.EDIT, ("file_path",), content=("new_string",), replaced=("old_string",)),
    "notebook_edit": Shape(Tool.EDIT, ("notebook_path",), content=("new_source",)),
    "grep_search": Search("glob", options=("-i",)),
    "glob": Shape(Tool.GLOB, ("pattern",), folder=("path",)),
    "list_directory": Shape(Tool.GLOB, ("path",)),
    "web_fetch": Shape(Tool.FETCH, ("url",)),
}


def user_folder(environ: Mapping[str, str]) -> str:
    return with_home(environ.get("QWEN_HOME") or "~/.qwen", home(environ))


class Payloads(Standard):
    agent = "qwen"
    moments = MOMENTS | {"PostToolBatch": Moment.AFTER_CALL}
    shapes = SHAPES
    inheriting_tools = ("run_shell_command", "monitor")
    project_variable = "QWEN_PROJECT_DIR"
    asks = True

    @classmethod
    def claims(cls, payload: Payload, environ: Mapping[str, str]) -> bool:
        return cls.project_variable in environ or "/.qwen/" in str(payload.get("transcript_path"))

    @property
    def moment(self) -> Moment | None:
        """It sends an empty prompt after each result."""
        is_empty = self.name == "UserPromptSubmit" and not self.prompt()
        return None if is_empty else super().moment

    def prompt(self) -> str:
        return self.text("submitted_prompt") or self.text("prompt")

    def instruction_files(self, policy: Policy) -> list[str]:
        chosen = load("agents.qwen.setup:AGENT").context_names(policy.start, self.environ)
        names = (*INSTRUCTIONS, LOCAL_INSTRUCTIONS, *chosen)
        named = load("agents.common.instructions:named")
        return list(named(policy, names, user_folder(self.environ)))

    def mask(self, mask: Mask) -> Answer | None:
        """A failure shows only with its batch, of which just the last result can be replaced."""
        match self.payload:
            case {"tool_calls": [*_, {"tool_response": {"error": output}}]}:
                pass
            case {"tool_response": {"llmContent": output}} | {"tool_response": output}:
                pass
            case _:
                return None
        shown = masked_text(output, mask)
        return {"continue": False, "stopReason": shown} if shown else None
