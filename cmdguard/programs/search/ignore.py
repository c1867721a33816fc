"""Ignore files, as search tools and git read them."""

from __future__ import annotations

import os

from cmdguard.model import globs, limits
from cmdguard.model.files import join
from cmdguard.model.limits import LimitError
from cmdguard.model.places import config_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from cmdguard.model.files import Files

    Layer = tuple[int, str, "Patterns"]  # its rank, lowest winning, and its folder

GITIGNORE = ".gitignore"


class Patterns:
    """Lines in gitignore syntax. pathspec would take longer to import than a hook call may."""

    def __init__(self, lines: Iterable[str], *, ignore_case: bool = False) -> None:
        self._ignore_case = ignore_case
        self._rules: list[tuple[str, bool, bool, bool]] = []
        for line in lines:
            line = line.rstrip("\r ")
            pattern = line.removeprefix("!").removesuffix("/")
            if pattern and not line.startswith("#"):
                rule = pattern.removeprefix("/"), "/" in pattern, line[-1] == "/", line[0] != "!"
                self._rules.append(rule)
        self._rules.reverse()

    def match(self, path: str, *, folder: bool, by_name: bool = False) -> bool | None:
        """Whether the last line that matches is a plain one and not a `!` line; None if none.

        `by_name` passes over the plain lines that depend on where the path starts.
        """
        name = path.rpartition("/")[2]
        for pattern, anchored, only_folders, plain in self._rules:
            if only_folders and not folder:
                continue
            if anchored and by_name and plain and not pattern.startswith("**/"):
                continue
            if anchored:
                if matches_path(pattern, path, ignore_case=self._ignore_case):
                    return plain
            elif globs.matches(pattern, name, ignore_case=self._ignore_case):
                return plain
        return None

    def covers(self, path: str, *, folder: bool = False) -> bool:
        """Whether a plain line matches the path or a folder that it is in."""
        parent = path.rpartition("/")[0]
        inside = bool(parent) and self.covers(parent, folder=True)
        return inside or bool(self.match(path, folder=folder))


def matches_path(pattern: str, path: str, *, ignore_case: bool = False) -> bool:
    """Matches name by name, with `**` standing for any number of folders."""
    names, parts = path.split("/"), pattern.split("/")
    places = [0]
    for count, part in enumerate(parts, 1):
        if part == "**":
            places = list(range(places[0] + (count == len(parts)), len(names) + 1))
        else:
            places = [
                at + 1
                for at in places
                if at < len(names) and globs.matches(part, names[at], ignore_case=ignore_case)
            ]
        if not places:
            return False
    return places[-1] == len(names)


def expand_braces(glob: str) -> list[str]:
    """`*.{js,ts}` as one pattern for each alternative."""
    expanded, rest = [""], glob
    while "}" in rest.partition("{")[2]:
        head, _, rest = rest.partition("{")
        choices, _, rest = rest.partition("}")
        expanded = [each + head + choice for each in expanded for choice in choices.split(",")]
        if len(expanded) > limits.WORDS:
            raise LimitError(f"a pattern with more than {limits.WORDS:,} alternatives")
    return [each + rest for each in expanded]


class IgnoreFiles:
    """The ignore files of a folder and those above it, read when they are first needed."""

    def __init__(
        self, files: Files, names: Sequence[str], *, top: str = "/", needs_git: bool = True
    ) -> None:
        """Earlier `names` win. Files above `top` are not read."""
        self._files = files
        self._names = names
        self._top = top
        self._needs_git = needs_git
        self._known: dict[str, tuple[list[Layer], bool]] = {}

    def match(self, path: str, *, folder: bool, by_name_above: str = "") -> bool | None:
        """As `Patterns.match`, for an absolute path. Its ancestors are the walk's concern."""
        for _, base, patterns in self._layers(os.path.dirname(path))[0]:
            by_name = len(base) < len(by_name_above)
            answer = patterns.match(path[len(base) :], folder=folder, by_name=by_name)
            if answer is not None:
                return answer
        return None

    def _layers(self, folder: str) -> tuple[list[Layer], bool]:
        """The layers that hold in a folder, and whether git's are among them."""
        if folder in self._known:
            return self._known[folder]
        layers: list[Layer] = []
        in_git = not self._needs_git
        if folder not in (self._top, "/"):
            layers, in_git = self._layers(os.path.dirname(folder))
        sources = list(enumerate(self._names))
        if GITIGNORE in self._names and self._files.entry(join(folder, ".git")):
            rank = self._names.index(GITIGNORE)
            layers, in_git = [layer for layer in layers if layer[0] < rank], True
            personal = os.path.dirname(config_folder(os.environ)) + "/git/ignore"
            sources += [(rank + 1, ".git/info/exclude"), (rank + 2, personal)]
        own = [
            (rank, join(folder, ""), Patterns(self._files.read(name, folder).split("\n")))
            for rank, name in sources
            if (in_git or name != GITIGNORE) and self._files.entry(join(folder, name))
        ]
        self._known[folder] = sorted(own + layers, key=lambda layer: layer[0]), in_git
        return self._known[folder]
