"""The one rule model that every reader produces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cmdguard.model.findings import Verdict


@dataclass
class PathRule:
    """A gitignore pattern, in which `~/x` is under the home folder and `//x` is absolute."""

    pattern: str
    line: int
    lifts: bool = False  # an exception, which gitignore spells with a leading `!`
    message: str = ""
    text: str = ""  # as its author wrote it, if that is not `pattern`
    regex: bool = False  # `pattern` is a regular expression, searched in the absolute path


@dataclass
class PathList:
    """Rules of which the last match wins. A later list's exceptions also lift earlier lists."""

    rules: Sequence[PathRule]
    reads: bool = True
    changes: bool = True
    secret: bool = True  # False where the list may also name mere bulk
    verdict: Verdict = Verdict.DENY
    files_only: bool = False  # a pattern never matches a folder, nor therefore what is in it
    like_git: bool = False  # git's own reading: no `~/` or `//`, and a bad pattern is passed over
    late: bool = False  # consulted after every layer, for a format in which allow beats deny
    when: str = ""  # the built-in list's exceptions that hold only for files that git tracks


@dataclass
class Contents:
    """What one file says. Everything but `lists` is cached as it is, so must be plain data."""

    path: str
    layer: str
    lists: list[PathList] = field(default_factory=list)
    settings: dict[str, tuple[Any, int]] = field(default_factory=dict)  # value and line
    programs: dict[str, dict[str, Any]] = field(default_factory=dict)
    commands: Any = None  # compiled command and URL rules
    # Each of these is a list of lines and texts.
    loosenings: list[tuple[int, str]] = field(default_factory=list)  # beyond path exceptions
    problems: list[tuple[int, str]] = field(default_factory=list)
    notices: list[tuple[int, str]] = field(default_factory=list)


class Unreadable(Exception):
    """A fault that leaves nothing of a file to use."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line
