"""The settings by which each agent silently skips a hook that is registered."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cmdguard.install.agents import CLAUDE, CODEX, GEMINI, Agent
from cmdguard.install.entries import Entry
from cmdguard.install.errors import InstallError, Problem
from cmdguard.install.place import Place, settings_of
from cmdguard.install.plan import BOM, Plan, read_text
from cmdguard.install.settings import Settings, dig

_CLAUDE_MANAGED = (
    Path("/etc/claude-code/managed-settings.json"),
    Path("/Library/Application Support/ClaudeCode/managed-settings.json"),
)


def obstacles(agent: Agent, place: Place, path: Path, found: Sequence[Entry]) -> Iterator[Problem]:
    """What keeps the agent from running these entries of this file."""
    if agent is CLAUDE:
        yield from _claude(place)
    elif agent is CODEX:
        yield from _codex(place, path, found)
    elif agent is GEMINI:
        yield from _gemini(place, found)


def _deciding(agent: Agent, paths: Sequence[Path], *keys: str) -> tuple[Any, Path | None]:
    """A setting from the first of these files that gives it."""
    for path in paths:
        if (value := settings_of(agent, path, Plan()).get(*keys)) is not None:
            return value, path
    return None, None


def _claude(place: Place) -> Iterator[Problem]:
    paths = [*_CLAUDE_MANAGED, *place.settings_paths(CLAUDE)]
    for name, files in (("disableAllHooks", paths), ("allowManagedHooksOnly", _CLAUDE_MANAGED)):
        value, path = _deciding(CLAUDE, files, name)
        if value:
            yield Problem(f"`{name}` switches the hook off.", f"Remove `{name}` from {path}.")


def _codex(place: Place, path: Path, found: Sequence[Entry]) -> Iterator[Problem]:
    config_path = CODEX.folder(place.environ) / "config.toml"
    config = _toml(config_path)
    for file in (config_path, place.root / ".codex/config.toml"):
        if dig(_toml(file), "features", "hooks") is False:
            yield Problem("Hooks are switched off.", f"Remove `hooks = false` from {file}.")
    roots = (place.root, place.checkout or place.root)
    trusted = any(dig(config, "projects", str(root), "trust_level") == "trusted" for root in roots)
    if path != CODEX.user_path(place.environ) and not trusted:
        yield Problem(
            "This project is not trusted, so its hooks are skipped.",
            "Start `codex` here and trust the folder.",
        )
    waiting = [entry.event for entry in found if not _is_approved(config, path, entry)]
    if waiting:
        yield Problem(
            f"The hook is not approved for {', '.join(waiting)}, so it is skipped.",
            "Start `codex`, open /hooks and approve cmdguard's entries.",
            unprotected=CODEX.hooks[0].event in waiting,
        )


def _is_approved(config: Any, path: Path, entry: Entry) -> bool:
    """Codex records a hash of the entry under its place in the file."""
    event = re.sub("(?<=.)(?=[A-Z])", "_", entry.event).lower()
    state = dig(config, "hooks", "state", ":".join(map(str, (path, event, *entry.position))))
    identity = {"event_name": event, "hooks": [{"async": False, "timeout": 600, **entry.handler}]}
    identity |= {"matcher": entry.group["matcher"]} if "matcher" in entry.group else {}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
    return dig(state, "trusted_hash") == digest and dig(state, "enabled") is not False


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads((read_text(path) or "").removeprefix(BOM))
    except tomllib.TOMLDecodeError as error:
        raise InstallError(f"{path} is not valid TOML: {error}.") from None


def _gemini(place: Place, found: Sequence[Entry]) -> Iterator[Problem]:
    paths = place.settings_paths(GEMINI)
    enabled, path = _deciding(GEMINI, paths, "hooksConfig", "enabled")
    if enabled is False:
        yield Problem("Hooks are switched off.", f"Remove `hooksConfig.enabled` from {path}.")
    names = [entry.handler.get("name", entry.command) for entry in found]
    for path in paths:
        disabled = settings_of(GEMINI, path, Plan()).items("hooksConfig", "disabled")
        if any(name in disabled for name in names):
            yield Problem("The hook is disabled.", f"Take it off `hooksConfig.disabled` in {path}.")
    personal = [GEMINI.user_path(place.environ)]
    asks_for_trust, _ = _deciding(GEMINI, personal, "security", "folderTrust", "enabled")
    if asks_for_trust is not False and not _gemini_trusts(place):
        yield Problem(
            "This folder is not trusted, so every hook is skipped.",
            "Start `gemini` here and trust the folder.",
        )


def _gemini_trusts(place: Place) -> bool:
    if "GEMINI_CLI_TRUST_WORKSPACE" in place.environ:
        return place.environ["GEMINI_CLI_TRUST_WORKSPACE"] == "true"
    path = GEMINI.folder(place.environ) / "trustedFolders.json"
    rules = Settings(path, read_text(path), GEMINI.tolerated).get()
    for folder in sorted(rules, key=len, reverse=True):
        covered = Path(folder).parent if rules[folder] == "TRUST_PARENT" else Path(folder)
        if place.root.is_relative_to(covered.resolve()):
            return bool(rules[folder] != "DO_NOT_TRUST")
    return False
