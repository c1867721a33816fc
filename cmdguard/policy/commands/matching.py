"""Whether a test holds, and the tests on one piece of text."""

from __future__ import annotations

import os
import re
from enum import IntEnum

from cmdguard.model import globs
from cmdguard.model.files import is_within, join
from cmdguard.model.record import Record
from cmdguard.model.values import SECRET, UNKNOWN, Arg
from cmdguard.policy.commands.rule import HOME, ROOT
from cmdguard.policy.patterns import comparable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from cmdguard.model.files import Files
    from cmdguard.policy.commands.rule import Test


class Fit(IntEnum):
    NO = 0
    POSSIBLE = 1  # an unknown part could make it so, but nothing suggests that
    LIKELY = 2  # what is known points to it
    YES = 3


class Lens(Record):
    """How one rule looks at things."""

    wary: bool  # it tightens, so any spelling counts; what loosens must hold to the letter
    root: str
    home: str
    lists: Mapping[str, Test]  # what references stand for


class View(Record):
    before: Files
    after: Files  # with the files and links that the command makes


class Subject:
    def fit(self, kind: str, value: Any, lens: Lens) -> Fit:
        raise NotImplementedError


def fit(test: Test, subject: Subject, lens: Lens) -> Fit:
    kind, value = test
    match kind:
        case "any":
            return best(fit(each, subject, lens) for each in value)
        case "all":
            return worst(fit(each, subject, lens) for each in value)
        case "one":
            return sure([fit(each, subject, lens) for each in value].count(Fit.YES) == 1)
        case "not":
            # An exception to a ban must be certain; any doubt is an exception to a permission.
            found = fit(value, subject, lens.replace(wary=not lens.wary))
            return sure(found < Fit.YES if lens.wary else found is Fit.NO)
        case "ref":
            return fit(lens.lists[value], subject, lens) if value in lens.lists else Fit.NO
    return subject.fit(kind, value, lens)


def sure(holds: object) -> Fit:
    return Fit.YES if holds else Fit.NO


def best(fits: Iterable[Fit]) -> Fit:
    return max(fits, default=Fit.NO)


def worst(fits: Iterable[Fit]) -> Fit:
    found = Fit.YES
    for each in fits:
        found = min(found, each)
        if found is Fit.NO:  # most rules end here, on their program
            break
    return found


class Word(Subject):
    """An argument, a path, a name or a heredoc's body."""

    def __init__(self, text: str, cwd: str, view: View) -> None:
        self.text = text.replace(SECRET, UNKNOWN)
        self.cwd = cwd
        self.view = view
        typed = text.span.text if isinstance(text, Arg) else ""
        # A ban on `~` or `*` means the word as it is typed.
        self.spellings = [self.text, typed] if len(typed.split()) == 1 else [self.text]
        self._paths: tuple[str, str] | None = None

    def fit(self, kind: str, value: Any, lens: Lens) -> Fit:
        self.view.before.deadline.check()
        if self._passes(kind, value, lens):
            return Fit.YES
        head, unknown, _ = self.text.partition(UNKNOWN)
        if not unknown:
            return Fit.NO
        if kind == "is":
            tail = self.text.rpartition(UNKNOWN)[2]
            if not (value.startswith(head) and value.endswith(tail)):
                return Fit.NO
            return Fit.LIKELY if head else Fit.POSSIBLE
        emptied = Word(self.text.replace(UNKNOWN, ""), self.cwd, self.view)
        return Fit.LIKELY if head and emptied._passes(kind, value, lens) else Fit.POSSIBLE

    def paths(self) -> tuple[str, str]:
        """Where it leads as a path: by its names alone, and once links are resolved."""
        if self._paths is None:
            path = self.text if self.text.startswith(UNKNOWN) else join(self.cwd, self.text)
            named = os.path.normpath(path).replace("//", "/")
            resolved = self.view.after.resolve(path, self.cwd) if path[0] == "/" else named
            self._paths = named, resolved
        return self._paths

    def looks_like_path(self) -> bool:
        if self.text.startswith("-") or "://" in self.text:
            return False
        return "/" in self.text or self.view.before.exists(self.text, self.cwd)

    def _passes(self, kind: str, value: Any, lens: Lens) -> bool:
        if kind == "pathlike":
            return self.looks_like_path()
        if kind == "path":
            named, resolved = self.paths()
            if lens.wary:
                return any(path_matches(value, each, lens) for each in {named, resolved})
            return UNKNOWN not in resolved and path_matches(value, resolved, lens)
        spellings = self.spellings if lens.wary else self.spellings[:1]
        return any(text_matches(kind, value, each) for each in spellings)


def text_matches(kind: str, value: Any, text: str) -> bool:
    match kind:
        case "is":
            return bool(text == value)
        case "glob":
            return globs.matches(value, text)
        case "globstar":
            return _globstar_matches(value, text)
        case "letters":
            leader, letters = value
            is_long = leader == "-" and text.startswith("--")
            return text.startswith(leader) and not is_long and {*letters} <= {*text[len(leader) :]}
    return re.search(value, text) is not None


def path_matches(pattern: str, path: str, lens: Lens) -> bool:
    first = pattern.partition("/")[0]
    folder = {ROOT: lens.root, HOME: lens.home}.get(first)
    if folder is None:
        return _globstar_matches(pattern, path)
    if not is_within(path, folder):
        return False
    return _globstar_matches(pattern, first + path.removeprefix(folder.rstrip("/")))


def _globstar_matches(pattern: str, path: str) -> bool:
    """`*` stays within one name, and `**` stands for any number of names, even none."""
    names = comparable(path, ignore_case=False).split("/")
    reached = [0]
    for piece in comparable(pattern, ignore_case=False).split("/"):
        if piece == "**":
            reached = list(range(reached[0], len(names) + 1))
        else:
            reached = [
                at + 1 for at in reached if at < len(names) and globs.matches(piece, names[at])
            ]
        if not reached:
            return False
    return reached[-1] == len(names)
