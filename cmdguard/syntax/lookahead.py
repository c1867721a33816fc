"""Tells `((1 + 2))` from `((a) | b)` before either is read, so that nothing is read twice."""

from __future__ import annotations

import re

from cmdguard.syntax.cursor import Cursor, check_depth

_TOKENS = r"""(?s)[()]|\\.|\$'(?:[^'\\]|\\.)*'|'[^']*'|"(?:[^"\\]|\\.)*"|`[^`]*`"""


def opens_arithmetic(cursor: Cursor) -> bool:
    """Just after a `(`: whether another follows, and the two are closed together."""
    start = cursor.position
    found = cursor.accept("(")
    if found:
        cursor.position = _closer(cursor, cursor.position - 1) + 1
        found = cursor.accept(")")
    cursor.position = start
    return found


def _closer(cursor: Cursor, opener: int) -> int:
    if opener in cursor.closers:
        return cursor.closers[opener]
    unclosed = []
    for token in re.compile(_TOKENS).finditer(cursor.text, opener):
        if token[0] == "(":
            unclosed.append(token.start())
            check_depth(len(unclosed))
        elif token[0] == ")":
            cursor.closers[unclosed.pop()] = token.start()
            if not unclosed:
                return token.start()
    cursor.closers.update(dict.fromkeys(unclosed, len(cursor.text)))
    return len(cursor.text)
