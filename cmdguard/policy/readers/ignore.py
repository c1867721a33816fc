"""Files in gitignore syntax."""

from __future__ import annotations

import re
from dataclasses import replace

from cmdguard.policy.readers.contents import Contents, PathList, PathRule
from cmdguard.policy.readers.document import Node

_WINDOWS_PATH = re.compile(r"(?<!\\)\\\w")


def cmdguard(text: str, contents: Contents) -> None:
    contents.lists.append(PathList(_rules(text, contents)))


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
    return [_typed_rule(item.value.strip(), item.line, item.contents) for item in items]


def exceptions_in(node: Node | None) -> list[PathRule]:
    return [replace(rule, lifts=True) for rule in rules_in(node)]


def _typed_rule(text: str, line: int, contents: Contents) -> PathRule:
    if _WINDOWS_PATH.search(text):
        contents.problems.append((line, f"`{text}` has a backslash; separate folders with `/`"))
    return _rule(text, line)


def _rules(text: str, contents: Contents) -> list[PathRule]:
    """Unlike git, this passes over indentation and a comment after a pattern."""
    rules = []
    for number, line in enumerate(text.split("\n"), 1):
        line = re.split(r"\s#(?:\s|$)", line)[0]
        line = line.lstrip() if line.endswith("\\ ") else line.strip()
        if line and line[0] != "#":
            rules.append(_typed_rule(line, number, contents))
    return rules


def _rule(text: str, line: int) -> PathRule:
    return PathRule(text.removeprefix("!"), line, lifts=text.startswith("!"), text=text)


def _without_trailing_spaces(line: str) -> str:
    bare = line.rstrip(" ")
    backslashes = len(bare) - len(bare.rstrip("\\"))
    return line[: len(bare) + backslashes % 2]
