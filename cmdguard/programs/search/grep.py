"""GNU grep. Where BSD grep or ugrep would open more files, those count too."""

from __future__ import annotations

from cmdguard.model import globs
from cmdguard.model.access import Tree
from cmdguard.programs.search.exclusions import OptionNarrower, any_matches, name_glob, quoted
from cmdguard.programs.search.output import Search, dialect_of, patterns_and_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.model.access import Exclusion
    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed

_UGREP = ("ugrep", "ug")
_IMPLIED = {"egrep": "-E", "zegrep": "-E", "fgrep": "-F", "zfgrep": "-F", "rgrep": "-r"}
_IMPLIED |= dict.fromkeys(_UGREP, "-P")


class GrepTree(Tree):
    def __init__(self, call: Call, parsed: Parsed, *, recursive: bool) -> None:
        self.follows_links = parsed.has("-R", "-S")
        self._recursive = recursive
        self._folders = [each.rstrip("/") for each in parsed.values("--exclude-dir")]
        self._filters: list[tuple[bool, str]] = []  # whether it includes, and its pattern
        for name, value in parsed.options:
            if name in ("--include", "--exclude") and value is not None:
                self._filters.append((name == "--include", value))
            elif name == "--exclude-from" and value is not None:
                lines = call.files.read(value, call.cwd).splitlines()
                self._filters += [(False, line) for line in lines]

    def enters(self, folder: str) -> bool:
        return self._recursive and not self.skips(folder)

    def skips(self, folder: str) -> bool:
        return bool(self._folders) and any_matches(self._folders, folder.rstrip("/"))

    def takes(self, file: str) -> bool:
        """The last filter that matches decides; with none, the first filter's opposite does."""
        name = file.rpartition("/")[2]
        for includes, pattern in reversed(self._filters):
            if includes and "/" in pattern:  # only GNU grep never matches this against a path
                if globs.matches("*" + pattern.lstrip("./*"), file):
                    return True
            elif globs.matches(pattern, name):
                return includes
        return not self._filters or not self._filters[0][0]


def grep(call: Call, parsed: Parsed) -> Iterator[Effect]:
    if implied := _IMPLIED.get(call.name):
        parsed.add(implied)
    recursive = parsed.has("-r", "-R") or parsed.value("-d") == "recurse"
    tree = GrepTree(call, parsed, recursive=recursive)
    paths = patterns_and_paths(parsed)[1]
    chosen = [path for path in paths if not _is_skipped(call, tree, path)]
    if not paths:
        chosen = [call.argv[0].derive("." if recursive else "-")]
    searches_folders = recursive or call.name in _UGREP
    roots = [(path, tree if searches_folders else None) for path in chosen]
    search = Search(call, parsed, dialect_of(parsed))
    return search.effects(roots, OptionNarrower(call, parsed, _option))


def _is_skipped(call: Call, tree: GrepTree, operand: str) -> bool:
    """The filters also apply to what is named outright."""
    if call.files.is_folder(operand, call.cwd):
        return tree.skips(operand)
    return call.files.exists(operand, call.cwd) and not tree.takes(operand)


def _option(exclusion: Exclusion) -> str:
    option = "--exclude-dir" if exclusion.folder else "--exclude"
    return f"{option}={quoted(name_glob(exclusion))}"
