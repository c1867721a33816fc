"""POSIX regular expressions with GNU's extensions, as grep, sed and find read them."""

from __future__ import annotations

import re
from functools import lru_cache

from cmdguard.model import limits
from cmdguard.model.globs import bracket
from cmdguard.model.values import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SWITCHED = "(){|+?"  # operators when bare in extended syntax, and when escaped in basic syntax
_ANCHORS = {"<": r"\b(?=\w)", ">": r"\b(?<=\w)", "`": r"\A", "'": r"\Z", "b": r"\b", "B": r"\B"}
_ATOM, _REPEAT, _ANCHOR, _OPEN, _OR, _CLOSE = range(6)


class _Untranslatable(Exception):
    pass


@lru_cache(maxsize=256)
def compile_posix(
    pattern: str, *, extended: bool, ignore_case: bool = False
) -> re.Pattern[str] | None:
    """None if the pattern is invalid, partly unknown, or would make Python backtrack for ever.

    It matches the same lines. Within a line, Python takes the first alternative that fits where
    POSIX takes the longest.
    """
    if not is_known(pattern):
        return None
    try:
        return re.compile(_translate(pattern, extended), re.DOTALL | (re.IGNORECASE * ignore_case))
    except (_Untranslatable, re.error, OverflowError):
        return None


def _translate(pattern: str, extended: bool) -> str:
    parts: list[str] = []
    before = previous = _OPEN
    depth = 0
    for role, text in _tokens(pattern, extended):
        if not extended and text == "*" and previous in (_OPEN, _OR, _ANCHOR):
            role, text = _ATOM, r"\*"
        elif not extended and text == "^" and previous not in (_OPEN, _OR):
            role, text = _ATOM, r"\^"
        depth += (role == _OPEN) - (role == _CLOSE)
        repeats_a_repeat = (before, previous) == (_REPEAT, _CLOSE) and text != "?"
        if role == _REPEAT and (previous not in (_ATOM, _CLOSE) or repeats_a_repeat):
            raise _Untranslatable
        if depth > limits.NESTING:
            raise _Untranslatable
        parts.append(text)
        before, previous = previous, role
    return "".join(parts)


def _tokens(pattern: str, extended: bool) -> Iterator[tuple[int, str]]:
    at = 0
    while at < len(pattern):
        escaped = pattern[at] == "\\"
        char = pattern[at + escaped : at + escaped + 1]
        at += escaped + 1
        if not char:
            raise _Untranslatable
        if char == "{" and escaped != extended:
            text, at = _interval(pattern, at, "}" if extended else "\\}")
            yield _REPEAT, text
        elif char in _SWITCHED and escaped != extended:
            yield {"(": _OPEN, ")": _CLOSE, "|": _OR}.get(char, _REPEAT), char
        elif escaped:
            yield _escape(char)
        elif char == "[":
            if not (found := bracket(pattern, at - 1, shell=False)):
                raise _Untranslatable
            text, at = found
            yield _ATOM, text
        elif char == "$" and (extended or pattern[at : at + 2] in ("", "\\)", "\\|")):
            yield _ANCHOR, r"\Z"
        else:
            roles = {".": _ATOM, "*": _REPEAT, "^": _ANCHOR}
            yield (roles[char], char) if char in roles else (_ATOM, re.escape(char))


def _interval(pattern: str, at: int, closer: str) -> tuple[str, int]:
    end = pattern.find(closer, at)
    if end < 0 or not pattern[at:end].replace(",", "", 1).isdecimal():
        raise _Untranslatable
    return f"{{{pattern[at:end]}}}", end + len(closer)


def _escape(char: str) -> tuple[int, str]:
    if char in _ANCHORS:
        return _ANCHOR, _ANCHORS[char]
    if char in "wWsSnt123456789":
        return _ATOM, f"(?:\\{char})"
    if char.isalnum():
        raise _Untranslatable  # programs disagree on `\d` and its like
    return _ATOM, re.escape(char)
