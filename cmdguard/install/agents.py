"""Where each agent keeps its hooks, and what an entry looks like there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from shutil import which
from typing import Any

from cmdguard.hosts.hook import TIMEOUT_SECONDS
from cmdguard.model.places import home


@dataclass(frozen=True)
class Hook:
    event: str
    matcher: str = ""
    on_prompt: bool = False
    fail_closed: bool = True


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    program: str
    signs: tuple[str, ...]  # in a project that is used with it
    shared_file: str  # in the project, where a team may commit it
    user_file: str  # in its folder under the home folder
    hooks: tuple[Hook, ...]  # the first one guards tool calls
    handler: Mapping[str, Any]
    fail_closed: Mapping[str, Any] = field(default_factory=dict)
    local_file: str = ""  # in the project, and never committed
    folder_variable: str = ""
    command_key: str = "command"
    nested: bool = True  # handlers are grouped under a matcher
    header: Mapping[str, Any] = field(default_factory=dict)
    tolerated: tuple[str, ...] = ()
    any_shell: bool = False  # the command is given to the user's own shell, which may be fish

    def folder(self, environ: Mapping[str, str]) -> Path:
        if self.name == "gemini":  # its variable stands for the home folder
            return Path(environ.get(self.folder_variable) or home(environ), ".gemini")
        return Path(environ.get(self.folder_variable) or Path(home(environ), f".{self.name}"))

    def user_path(self, environ: Mapping[str, str]) -> Path:
        return self.folder(environ) / self.user_file

    def project_paths(self, root: Path) -> list[Path]:
        return [root / name for name in (self.local_file, self.shared_file) if name]

    def in_use(self, root: Path, environ: Mapping[str, str]) -> bool:
        places = [self.folder(environ), *(root / sign for sign in self.signs)]
        installed = which(self.program, path=environ.get("PATH", ""))
        return bool(installed) or any(place.exists() for place in places)

    def entry(self, hook: Hook, command: str) -> dict[str, Any]:
        handler = {**self.handler, self.command_key: command}
        handler |= self.fail_closed if hook.fail_closed else {}
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return matcher | ({"hooks": [handler]} if self.nested else handler)


CLAUDE = Agent(
    name="claude",
    title="Claude Code",
    program="claude",
    signs=(".claude", "CLAUDE.md"),
    local_file=".claude/settings.local.json",
    shared_file=".claude/settings.json",
    user_file="settings.json",
    folder_variable="CLAUDE_CONFIG_DIR",
    hooks=(
        Hook("PreToolUse", "*"),
        Hook("PostToolUse", "Bash|PowerShell|Read|Grep|mcp__.*"),
        Hook("UserPromptSubmit", on_prompt=True),
        Hook("SessionStart", "startup|resume", fail_closed=False),
    ),
    handler={"type": "command", "timeout": TIMEOUT_SECONDS},
    fail_closed={"onFailure": "block"},
    tolerated=("bom",),
)
CODEX = Agent(
    name="codex",
    title="Codex",
    program="codex",
    signs=(".codex",),
    shared_file=".codex/hooks.json",
    user_file="hooks.json",
    folder_variable="CODEX_HOME",
    hooks=(
        Hook("PreToolUse", "*"),
        Hook("PostToolUse", "Bash|mcp__.*"),
        Hook("UserPromptSubmit", on_prompt=True),
    ),
    handler={"type": "command", "timeout": TIMEOUT_SECONDS},
    fail_closed={"onFailure": "block"},
    any_shell=True,
)
GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    signs=(".gemini", "GEMINI.md"),
    shared_file=".gemini/settings.json",
    user_file="settings.json",
    folder_variable="GEMINI_CLI_HOME",
    hooks=(
        Hook("BeforeTool", "*"),
        Hook("AfterTool", "run_shell_command|read_file|grep_search|mcp_.*"),
        Hook("BeforeAgent", on_prompt=True),
    ),
    handler={"name": "cmdguard", "type": "command", "timeout": TIMEOUT_SECONDS * 1000},
    tolerated=("comments",),
)
CURSOR = Agent(
    name="cursor",
    title="Cursor",
    program="cursor-agent",
    signs=(".cursor", ".cursorrules", ".cursorignore"),
    shared_file=".cursor/hooks.json",
    user_file="hooks.json",
    hooks=(Hook("preToolUse"), Hook("beforeSubmitPrompt", on_prompt=True)),
    handler={"timeout": TIMEOUT_SECONDS},
    fail_closed={"failClosed": True},
    nested=False,
    header={"version": 1},
    tolerated=("comments", "bom"),
    any_shell=True,
)
COPILOT = Agent(
    name="copilot",
    title="Copilot CLI",
    program="copilot",
    signs=(".github/hooks", ".github/copilot-instructions.md"),
    shared_file=".github/hooks/cmdguard.json",
    user_file="hooks/cmdguard.json",
    folder_variable="COPILOT_HOME",
    hooks=(Hook("preToolUse"), Hook("postToolUse")),
    handler={"type": "command", "timeoutSec": TIMEOUT_SECONDS},
    command_key="bash",
    nested=False,
    header={"version": 1},
)
AGENTS = {agent.name: agent for agent in (CLAUDE, CODEX, GEMINI, CURSOR, COPILOT)}
