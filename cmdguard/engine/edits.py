"""Applies edits to a command, also inside the shell text that it quotes."""

from __future__ import annotations

import shlex

from cmdguard.model.access import Edit
from cmdguard.model.source import Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cmdguard.model.source import Source


def edited(text: str, edits: Iterable[Edit]) -> str | None:
    """None if an edit belongs to text that is not written out in the command."""
    pending = list(edits)
    while deepest := max([_depth(edit.span.source) for edit in pending], default=0):
        inner: dict[tuple[int, str], list[Edit]] = {}
        for edit in pending:
            source = edit.span.source
            if source.origin and _depth(source) == deepest:  # a loop reads the same text anew
                inner.setdefault((source.origin.outermost().start, source.text), []).append(edit)
        pending = [edit for edit in pending if _depth(edit.span.source) < deepest]
        for group in inner.values():
            if not (outer := _as_outer_edit(group)):
                return None
            pending.append(outer)
    if any(edit.span.source.text != text for edit in pending):
        return None
    return _applied(text, pending)


def _depth(source: Source) -> int:
    return 1 + _depth(source.origin.source) if source.origin else 0


def _as_outer_edit(edits: list[Edit]) -> Edit | None:
    source = edits[0].span.source
    if source.file or not source.origin:
        return None
    text, origin = _applied(source.text, edits), source.origin
    if _words(origin.text) == [source.text]:
        return Edit(origin, shlex.quote(text))
    start = origin.source.text.find(source.text, origin.start)  # as in a heredoc or backquotes
    return Edit(Span(origin.source, start, start + len(source.text)), text) if start >= 0 else None


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return []


def _applied(text: str, edits: list[Edit]) -> str:
    distinct = dict.fromkeys([(edit.span.start, edit.span.end, edit.text) for edit in edits])
    pieces, at = [], 0
    for start, end, new in sorted(distinct, key=lambda each: each[0]):
        pieces += [text[at:start], new]
        at = end
    return "".join([*pieces, text[at:]])
