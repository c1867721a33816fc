"""Turns a file's bytes into the plain data that is cached, with pathspec for the globs."""

from __future__ import annotations

import hashlib
import io
import marshal
import re
import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from cmdguard.model import globs
from cmdguard.policy.patterns import ABSOLUTE, HOME, RELATIVE, comparable
from cmdguard.policy.readers.contents import Contents, PathList, PathRule, Unreadable

if TYPE_CHECKING:
    from cmdguard.policy.patterns import Segment, Table

_WILDCARD = re.compile(r"(\*+|\?|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\])|\\?(.)", re.DOTALL)
_ANY_NAME = ("", "", "", "")
_STAR = "[^/]*"  # as pathspec spells it


def compile_file(data: bytes, path: str, layer: str, reader: str, fold: bool) -> dict[str, Any]:
    contents = Contents(path, layer)
    module, _, function = reader.partition(":")
    try:
        read = getattr(import_module(f"cmdguard.policy.readers.{module}"), function)
        read(_text(data), contents)
    except Unreadable as fault:
        contents.problems.append((fault.line, str(fault)))
    except RecursionError:
        contents.problems.append((1, "nested too deeply"))
    lists = [_compile_list(each, contents, fold) for each in contents.lists if each.rules]
    return vars(contents) | {"lists": lists, "digest": hashlib.sha256(data).hexdigest()}


def _text(data: bytes) -> str:
    if b"\0" in data:
        raise Unreadable(1, "looks like UTF-16 or binary data; save it as UTF-8")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(line, "not UTF-8 text; save it as UTF-8") from None


def _compile_list(source: PathList, contents: Contents, fold: bool) -> dict[str, Any]:
    rows: list[bytes] = []
    by_name: list[Table] = [{}, {}, {}, {}]
    by_folder: list[Table] = [{}, {}, {}, {}]
    unkeyed = []
    faults = contents.notices if source.like_git else contents.problems
    for rule in source.rules:
        try:
            anchor, segments, folders_only, regex = _compile_rule(rule, source.like_git, fold)
        except (ValueError, OverflowError, re.error) as error:
            faults.append((rule.line, f"`{rule.text or rule.pattern}` matches nothing: {error}"))
            continue
        if not _enter(len(rows), segments, by_name, by_folder):
            unkeyed.append(len(rows))
        written = (rule.text or rule.pattern, rule.line, rule.lifts, rule.message)
        rows.append(marshal.dumps((*written, anchor, segments, folders_only, regex)))
    flags = {name: value for name, value in vars(source).items() if name != "rules"}
    return flags | {
        "verdict": int(source.verdict),
        "protects": not all(rule.lifts for rule in source.rules),
        "patterns": rows,
        "by_name": by_name,
        "by_folder": by_folder,
        "unkeyed": unkeyed,
    }


def _compile_rule(
    rule: PathRule, like_git: bool, fold: bool
) -> tuple[int, list[Segment], bool, str]:
    if rule.regex:
        return ABSOLUTE, [], False, re.compile("(?i)" * fold + rule.pattern).pattern
    pattern, anchor = comparable(rule.pattern, fold), RELATIVE
    if not like_git and pattern.startswith(("~/", "//")):
        pattern, anchor = pattern[1:], HOME if pattern[0] == "~" else ABSOLUTE
    elif not like_git and pattern.startswith("./"):
        pattern = pattern[1:]
    folders_only = pattern.endswith("/")
    pattern = re.sub(r"(\\\\)|\\(/)", r"\1\2", pattern.removesuffix("/"))  # `\/` is a slash
    names = pattern.removeprefix("/").split("/") if "/" in pattern else ["**", pattern]
    if not {"", ".", ".."}.isdisjoint(names):
        raise ValueError("it has an empty name, `.` or `..`")
    segments = [_segment(name) for name in names]
    return anchor, [*segments, _ANY_NAME] if segments[-1] is None else segments, folders_only, ""


def _segment(glob: str) -> Segment:
    if len(glob) > 1 and not glob.strip("*"):
        return None
    literals, wildcards = _split(glob)
    if not wildcards and "[" not in glob and "\\" not in glob:
        return glob
    if len(wildcards) == 1 and wildcards[0][0] == "*" and "[" not in glob and "\\" not in glob:
        return literals[0], literals[1], "", ""
    regex = _regex(glob)
    if not wildcards:
        return literals[0]
    return literals[0], literals[-1], max(literals[1:-1], key=len, default=""), regex


def _split(glob: str) -> tuple[list[str], list[str]]:
    literals, wildcards = [""], []
    for wildcard, char in _WILDCARD.findall(glob):
        if wildcard:
            wildcards.append(wildcard)
            literals.append("")
        literals[-1] += char
    return literals, wildcards


def _regex(glob: str) -> str:
    """pathspec's regex for one name, changed so that it never backtracks from star to star."""
    try:
        whole, _ = GitIgnoreSpecPattern.pattern_to_regex(f"/{glob}/x")
    except ValueError:
        raise ValueError("a name ends in a backslash") from None
    if whole is None:
        raise ValueError("a `[` is not closed")
    if any(mark in "".join(_split(glob)[1]) for mark in ("[:", "\\", "-")):
        return globs.translate(glob)  # pathspec misreads classes, escapes and empty ranges
    first, *middle = whole[1 : whole.rindex("/x")].split(_STAR)
    last = _STAR + middle.pop() if middle else ""
    regex: str = first + "".join(f"(?>{_STAR}?{piece})" for piece in middle) + last
    with warnings.catch_warnings(action="ignore"):
        return re.compile(regex).pattern


def _enter(
    number: int, segments: list[Segment], by_name: list[Table], by_folder: list[Table]
) -> bool:
    """Index a pattern by the longest literal part of its last name that has one."""
    tables = by_name
    for segment in reversed(segments):
        if isinstance(segment, str):
            tables[0].setdefault(segment, []).append(number)
            return True
        if segment and (key := max(segment[:3], key=len)):
            tables[1 + segment.index(key)].setdefault(key, []).append(number)
            return True
        tables = by_folder
    return False
