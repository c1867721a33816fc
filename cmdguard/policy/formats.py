"""The formats that cmdguard reads, and where their files lie."""

from __future__ import annotations

import os

from cmdguard.model import places
from cmdguard.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class Format(Record):
    tool: str  # another tool's exceptions lift only that tool's rules, git's and built-in ones
    reader: str  # module and function under `readers`


BUILT_IN = Format("built-in", "built_in:read")
TOML = Format("cmdguard", "native:read")
IGNORE = Format("cmdguard", "ignore:cmdguard")
GITIGNORE = Format("git", "ignore:git")
CC_ALLOW = Format("cc-allow", "cc_allow:read")
CLAUDE = Format("claude", "json_formats:claude")
CLAUDEIGNORE_STATE = Format("claudeignore", "json_formats:claudeignore_state")
DDEV = Format("ddev-claude", "json_formats:ddev")
HULL = Format("hull", "json_formats:hull")
HULL_IGNORE = Format("hull", "ignore:bulk")

# Each is read once `ignore_files` names it, and always for its own agent.
OPTIONAL_IGNORE_FILES = (
    ".aiexclude",
    ".aiignore",
    ".claudeignore",
    ".clineignore",
    ".cursorignore",
    ".geminiignore",
    ".rooignore",
)

# From the lowest rank to the highest.
PROJECT_FILES = {
    ".claude/claudeignore/state.json": CLAUDEIGNORE_STATE,
    ".claude.unignore": Format("claudeignore", "ignore:unignore"),
    ".claude.ignore": Format("claudeignore", "ignore:bulk"),
    ".codeassistantignore": Format("sourcecraft", "ignore:sourcecraft"),
    **{name: Format(name, "ignore:bulk") for name in OPTIONAL_IGNORE_FILES},
    ".hullcodeignore": HULL_IGNORE,
    "hull.json": HULL,
    ".ddev/ddev-claude/denylist.json": DDEV,
    ".claude/settings.json": CLAUDE,
    ".claude/settings.local.json": CLAUDE,
    ".claude/cc-allow.toml": CC_ALLOW,
    ".config/cc-allow.toml": CC_ALLOW,
    ".claude/cc-allow.local.toml": CC_ALLOW,
    ".config/cc-allow.local.toml": CC_ALLOW,
    ".cmdguardignore": IGNORE,
    "cmdguard.toml": TOML,
    "cmdguard.local.toml": TOML,
}
CC_ALLOW_SESSIONS = ".config/cc-allow/sessions"


def user_files(environ: Mapping[str, str]) -> dict[str, Format]:
    home, own = places.home(environ), places.config_folder(environ)
    claude = environ.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude"
    return {
        f"{home}/.hullcode/.hullcodeignore": HULL_IGNORE,
        f"{home}/.ddev/ddev-claude/denylist.json": DDEV,
        f"{os.path.abspath(claude)}/settings.json": CLAUDE,
        f"{home}/.config/cc-allow.toml": CC_ALLOW,
        f"{own}/.cmdguardignore": IGNORE,
        f"{own}/cmdguard.toml": TOML,
    }


def session_file(environ: Mapping[str, str], session: str) -> str:
    return f"{places.state_folder(environ)}/sessions/{as_file_name(session)}/cmdguard.toml"


def as_file_name(session: str) -> str:
    return "".join([c if c.isalnum() or c in "-_" else f"%{ord(c):x}" for c in session])


def by_name(path: str) -> Format | None:
    known = {**PROJECT_FILES, ".gitignore": GITIGNORE}
    return next((known[name] for name in known if path.endswith("/" + name)), None)
