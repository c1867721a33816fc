"""Where Gemini CLI keeps its hooks, and what can silence them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cmdguard.agents.common.place import Place, as_path, is_administrators, system_path
from cmdguard.agents.common.registration import (
    TIMEOUT_SECONDS,
    Agent,
    Entry,
    Hook,
    Obstacle,
    System,
    probe_of,
)
from cmdguard.agents.common.settings import InstallError
from cmdguard.agents.gemini.events import user_folder


class GeminiFamily(Agent):
    """What Gemini CLI shares with the agents that were forked from it."""

    def system_folder(self) -> Path:
        raise NotImplementedError

    def system_files(self, environ: Mapping[str, str]) -> list[Path]:
        """The settings that outrank all others, and the defaults that yield to them."""
        raise NotImplementedError

    def _moved(self, environ: Mapping[str, str], prefix: str) -> list[Path]:
        settings = environ.get(f"{prefix}_SYSTEM_SETTINGS_PATH")
        path = Path(settings) if settings else self.system_folder() / "settings.json"
        defaults = environ.get(f"{prefix}_SYSTEM_DEFAULTS_PATH")
        return [path, Path(defaults) if defaults else path.with_name("system-defaults.json")]

    def managed_paths(self, environ: Mapping[str, str]) -> list[Path]:
        return [path for path in self.system_files(environ) if path.exists()]

    def settings_paths(self, place: Place) -> list[Path]:
        defaults = self.system_files(place.environ)[1]
        return sorted(super().settings_paths(place), key=lambda path: path == defaults)

    def looks_upwards(self, place: Place) -> bool:
        return False

    def asks_for_trust(self, place: Place) -> Any:
        paths = [each for each in self.settings_paths(place) if not self.is_of_project(place, each)]
        return self.deciding(paths, "security", "folderTrust", "enabled")[0]

    def trusts(self, place: Place) -> bool | None:
        """None if the user has not decided."""
        rules = self.settings(self.folder(place.environ) / "trustedFolders.json").get()
        for folder in sorted(rules, key=len, reverse=True):
            covered = Path(folder).parent if rules[folder] == "TRUST_PARENT" else Path(folder)
            if place.root.is_relative_to(covered.resolve()):
                return bool(rules[folder] != "DO_NOT_TRUST")
        return None

    def setting(self, cwd: str, environ: Mapping[str, str], *keys: str) -> Any:
        return self.deciding(self.settings_paths(Place(as_path(cwd), environ)), *keys)[0]

    def context_names(self, cwd: str, environ: Mapping[str, str]) -> list[str]:
        """Those that the settings give to files of instructions."""
        try:
            chosen = self.setting(cwd, environ, "context", "fileName") or []
        except InstallError:  # the agent cannot read them either
            return []
        return [chosen] if isinstance(chosen, str) else chosen


class _Gemini(GeminiFamily):
    def folder(self, environ: Mapping[str, str]) -> Path:
        return as_path(user_folder(environ))

    def system_folder(self) -> Path:
        return system_path("gemini-cli", "GeminiCli", "ProgramData/gemini-cli")

    def system_files(self, environ: Mapping[str, str]) -> list[Path]:
        return self._moved(environ, "GEMINI_CLI")

    def managed_paths(self, environ: Mapping[str, str]) -> list[Path]:
        return [path for path in super().managed_paths(environ) if is_administrators(path.parent)]

    def system(self) -> System:
        return System(
            self.system_folder() / "settings.json",
            {("hooksConfig", "enabled"): True},
            gap="list the hook under `hooksConfig.disabled`, or work in an untrusted folder",
        )

    def obstacles(self, place: Place, path: Path, found: Sequence[Entry]) -> Iterator[Obstacle]:
        paths = self.settings_paths(place)
        enabled, file = self.deciding(paths, "hooksConfig", "enabled")
        if enabled is False:
            yield Obstacle("Hooks are switched off.", f"Remove `hooksConfig.enabled` from {file}.")
        names = [entry.handler.get("name", entry.command) for entry in found]
        for file in paths:
            disabled = self.settings(file).items("hooksConfig", "disabled")
            if any(name in disabled for name in names):
                cure = f"Take it off `hooksConfig.disabled` in {file}."
                yield Obstacle("The hook is disabled.", cure)
        told = place.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
        is_trusted = told == "true" if told else self.trusts(place)
        if self.asks_for_trust(place) is not False and not is_trusted:
            yield Obstacle(
                "This folder is not trusted, so every hook is skipped.",
                "Start `gemini` here and trust the folder.",
            )


AGENT = _Gemini(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    signs=(".gemini", "GEMINI.md"),
    shared_file=".gemini/settings.json",
    user_file="settings.json",
    hooks=(Hook("BeforeTool", "*"), Hook("AfterTool", "*"), Hook("BeforeAgent", on_prompt=True)),
    probe=probe_of("run_shell_command", "BeforeTool"),
    verdict_keys=("decision",),
    handler={"name": "cmdguard", "type": "command", "timeout": TIMEOUT_SECONDS * 1000},
    tolerated=("comments",),
)
