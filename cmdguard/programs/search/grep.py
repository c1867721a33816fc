"""GNU grep. Where BSD grep or ugrep would open more files, those count too."""

import math
import re
import shlex
from collections.abc import Iterator

from cmdguard.model import globs
from cmdguard.model.access import Exclusion, Tree
from cmdguard.model.paths import name_of
from cmdguard.programs.effects import Call, Effect
from cmdguard.programs.options import Parsed
from cmdguard.programs.search.exclusions import (
    OperandNarrower,
    OptionNarrower,
    any_matches,
    is_busybox,
    name_glob,
)
from cmdguard.programs.search.output import Search, dialect_of, patterns_and_paths

_IMPLIED = {"egrep": "-E", "zegrep": "-E", "fgrep": "-F", "zfgrep": "-F", "rgrep": "-r"}
_IMPLIED |= {"ugrep": "-P", "ug": "-P"}


class GrepTree(Tree):
    def __init__(self, call: Call, parsed: Parsed, *, depth: float) -> None:
        self.follows_links = parsed.has("-R", "-S")
        self._depth = depth
        self._folders = [each.rstrip("/") for each in parsed.values("--exclude-dir")]
        self._filters: list[tuple[bool, str]] = []  # whether it includes, and its pattern
        for name, value in parsed.options:
            if name in ("--include", "--exclude") and value is not None:
                self._filters.append((name == "--include", value))
            elif name == "--exclude-from" and value is not None:
                lines = call.files.read(value, call.cwd).splitlines()
                self._filters += [(False, line) for line in lines]

    def enters(self, folder: str) -> bool:
        return folder.count("/") + 1 < self._depth and not any_matches(self._folders, folder)

    def takes(self, file: str) -> bool:
        """The last filter that matches decides; with none, the first filter's opposite does."""
        name = name_of(file)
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
    # Claude Code's grep is ugrep. It searches a folder's own files unasked, and `-3` is a depth.
    levels = [int(each[:9]) for each in parsed.values("-NUM") if each.isdecimal()]
    tree = GrepTree(call, parsed, depth=math.inf if recursive else max([1, *levels]))
    paths = patterns_and_paths(parsed)[1]
    chosen = [path for path in paths if not _is_skipped(call, parsed, tree, path)]
    if not paths:
        chosen = [call.argv[0].derive("." if recursive else "-")]

    def is_walked(path: str) -> bool:
        return recursive or (parsed.value("-d") != "skip" and call.files.is_folder(path, call.cwd))

    roots = [(path, tree if is_walked(path) else None) for path in chosen]
    search = Search(call, parsed, dialect_of(parsed))
    if recursive and is_busybox(call):
        tree.follows_links = True
        return search.effects(roots, OperandNarrower(call, paths))
    return search.effects(roots, OptionNarrower(call, parsed, _option))


def _is_skipped(call: Call, parsed: Parsed, tree: GrepTree, operand: str) -> bool:
    """The filters also apply to what is named outright, though not always with a final slash."""
    if call.files.is_folder(operand, call.cwd):
        return not operand.endswith("/") and any_matches(parsed.values("--exclude-dir"), operand)
    return call.files.exists(operand, call.cwd) and not tree.takes(operand)


def _option(exclusion: Exclusion) -> str:
    option = "--exclude-dir" if exclusion.folder else "--exclude"
    glob = re.sub(r"^[!^]", r"\\\g<0>", name_glob(exclusion))  # to ugrep, these would negate it
    return f"{option}={shlex.quote(glob)}"
