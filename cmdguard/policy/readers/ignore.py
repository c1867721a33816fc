"""Files in gitignore syntax."""

from __future__ import annotations

import re
from dataclasses import replace

from cmdguard.policy.readers.contents import Contents, PathList, PathRule
from cmdguard.policy.readers.document import Node
from cmdguard.policy.readers.slips import shell_slip, windows_slip

_COMMENT = re.compile(r"\s#(?!\d)")  # `invoice #12.pdf` is a name


def cmdguard(text: str, contents: Contents) -> None:
    contents.lists.append(PathList(_rules(text, contents, is_ours=True)))


def bulk(text: str, contents: Contents) -> None:
    """Another tool's file, which may list build output only to keep it out of the context."""
    contents.lists.append(PathList(_rules(text, contents), secret=False))


def sourcecraft(text: str, contents: Contents) -> None:
    bulk(text, contents)
    itself = PathRule("/.codeassistantignore", 0, text=".codeassistantignore")
    contents.lists.append(PathList([itself], reads=False))


def unignore(text: str, contents: Contents) -> None:
    """claudeignore's exceptions to `.gitignore`, whose mere presence chooses gitignore mode."""
    rules = _rules(text, contents)
    for rule in rules:
        rule.lifts = True  # people write them both with and without `!`
    contents.lists.append(PathList(rules))
    contents.settings["gitignore"] = (True, 0)


def git(text: str, contents: Contents) -> None:
    lines = enumerate(map(_without_trailing_spaces, text.split("\n")), 1)
    rules = [_rule(line, number) for number, line in lines if line and line[0] != "#"]
    contents.lists.append(PathList(rules, secret=False, like_git=True))


def rules_in(node: Node | None) -> list[PathRule]:
    """The patterns in a TOML list."""
    items = node.strings() if node else ()
    return [_typed_rule(item.value.strip(), item.line, item.contents, True) for item in items]


def exceptions_in(node: Node | None) -> list[PathRule]:
    return [replace(rule, lifts=True) for rule in rules_in(node)]


def report_slips(pattern: str, line: int, contents: Contents, is_ours: bool = False) -> None:
    """What another tool may well accept is only a notice, so that its file stays usable."""
    if slip := windows_slip(pattern):
        contents.problems.append((line, slip))
    elif slip := shell_slip(pattern):
        (contents.problems if is_ours else contents.notices).append((line, slip))


def _typed_rule(text: str, line: int, contents: Contents, is_ours: bool) -> PathRule:
    report_slips(text, line, contents, is_ours)
    return _rule(text, line)


def _rules(text: str, contents: Contents, is_ours: bool = False) -> list[PathRule]:
    """Unlike git, this passes over indentation and a comment after a pattern."""
    rules = []
    for number, line in enumerate(text.split("\n"), 1):
        line = _COMMENT.split(line)[0].removeprefix("\ufeff")  # joined files each bring a BOM
        line = line.lstrip() if line.endswith("\\ ") else line.strip()
        if line and line[0] != "#":
            rules.append(_typed_rule(line, number, contents, is_ours))
    return rules


def _rule(text: str, line: int) -> PathRule:
    return PathRule(text.removeprefix("!"), line, lifts=text.startswith("!"), text=text)


def _without_trailing_spaces(line: str) -> str:
    bare = line.rstrip(" ")
    backslashes = len(bare) - len(bare.rstrip("\\"))
    return line[: len(bare) + backslashes % 2]
