"""Where OpenCode keeps its plugins, and what can silence one."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from cmdguard.agents.common.place import Place, as_path, system_path
from cmdguard.agents.common.registration import (
    Entry,
    Obstacle,
    System,
    probe_of,
    switched_off_by,
    switched_off_in,
)
from cmdguard.agents.common.script import ScriptAgent
from cmdguard.agents.common.settings import read_text
from cmdguard.model.places import config_folder

SETTINGS = ("opencode.json", "opencode.jsonc")


class _OpenCode(ScriptAgent):
    def folder(self, environ: Mapping[str, str]) -> Path:
        return as_path(config_folder(environ)).with_name("opencode")

    def looks_upwards(self, place: Place) -> bool:
        return place.checkout is not None  # as far as the top of a repository

    def system(self) -> System:
        folder = system_path("opencode", "opencode", "ProgramData/opencode")
        script = folder / "plugins/cmdguard.js"  # version 1 loads it only if it is listed
        return System(
            script,
            {("plugin",): [script.as_uri()]},
            switches_in=folder / "opencode.json",
            gap="set OPENCODE_PURE in version 1, or list `-cmdguard` under `plugins` in version 2",
        )

    def obstacles(self, place: Place, path: Path, found: Sequence[Entry]) -> Iterator[Obstacle]:
        yield from super().obstacles(place, path, found)
        yield from switched_off_in(place.environ, "OPENCODE_PURE")  # in version 1
        if self.is_of_project(place, path):
            yield from switched_off_in(place.environ, "OPENCODE_DISABLE_PROJECT_CONFIG")
        folders = (place.root, place.root / ".opencode", self.folder(place.environ))
        for file in (folder / name for folder in folders for name in SETTINGS):
            # Its settings allow what JSON does not, such as a comma at the end of a list.
            for word in (read_text(file) or "").split('"')[1::2]:
                if word.startswith("-") and fnmatchcase("cmdguard", word[1:]):
                    yield switched_off_by(word, file)


AGENT = _OpenCode(
    name="opencode",
    title="OpenCode",
    program="opencode",
    signs=(".opencode", *SETTINGS),
    shared_file=".opencode/plugins/cmdguard.js",
    user_file="plugins/cmdguard.js",
    probe=probe_of("bash"),
    tolerated=("comments",),
)
