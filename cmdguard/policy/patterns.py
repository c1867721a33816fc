"""Matches paths against compiled patterns, which are plain data so that they cache well.

Patterns are matched one name at a time, so no glob can take more than polynomial time. An index of
their literal parts keeps nearly all of them, and every regular expression, out of most questions.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    Parts = tuple[str, ...]  # the names along an absolute path
    # Its literal start, literal end, longest literal between them, and regex; a lone star has none.
    Glob = tuple[str, str, str, str]
    Segment = str | Glob | None  # None is `**`
    Table = dict[str, list[int]]

RELATIVE, HOME, ABSOLUTE = range(3)


def comparable(text: str, ignore_case: bool) -> str:
    """One spelling for names that a file system may take as the same."""
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFC", text)
    return text.lower() if ignore_case else text


def depths_matched(segments: Sequence[Segment], parts: Parts, start: int) -> list[int]:
    """Each `n` for which the segments match `parts[start:n]`."""
    depths = [start]
    for segment in segments:
        depths = _advance(depths, segment, parts)
    return depths


def may_match_below(segments: Sequence[Segment], folder: Parts, start: int) -> bool:
    """Whether the segments could match the folder, one above it or anything in it."""
    depths = [start]
    for segment in segments:
        if len(folder) in depths:
            return True
        depths = _advance(depths, segment, folder)
    return bool(depths)


def _advance(depths: list[int], segment: Segment, parts: Parts) -> list[int]:
    if segment is None:
        return list(range(depths[0], len(parts) + 1)) if depths else []
    return [at + 1 for at in depths if at < len(parts) and _fits(segment, parts[at])]


def _fits(segment: str | Glob, name: str) -> bool:
    if isinstance(segment, str):
        return segment == name
    start, end, inner, regex = segment
    if not name.startswith(start) or not name.endswith(end, len(start)) or inner not in name:
        return False
    return not regex or re.fullmatch(regex, name) is not None


class Index:
    """Finds the numbers of the patterns that a name may fit, by one literal part of each."""

    def __init__(self, whole: Table, starts: Table, ends: Table, inner: Table) -> None:
        self._whole, self._starts, self._ends, self._inner = whole, starts, ends, inner
        self._start_lengths = sorted(set(map(len, starts)))
        self._end_lengths = sorted(set(map(len, ends)))
        self._stubs: tuple[int, set[str], int, set[str]] | None = None

    def lookup(self, name: str) -> list[int]:
        found = [*self._whole.get(name, ())]
        for length in self._start_lengths:
            if name[:length] in self._starts:
                found += self._starts[name[:length]]
        for length in self._end_lengths:
            if name[-length:] in self._ends:
                found += self._ends[name[-length:]]
        for text in self._inner:
            if text in name:
                found += self._inner[text]
        return found

    def sift(self, names: Iterable[str], joined: str) -> list[str]:
        """The names that `lookup` finds, many times faster. `joined` holds them all."""
        if not any(text in joined for text in self._inner):
            head, heads, tail, tails = self._stubs or self._make_stubs()
            whole = self._whole
            names = [n for n in names if n in whole or n[:head] in heads or n[tail:] in tails]
        return [name for name in names if self.lookup(name)]

    def _make_stubs(self) -> tuple[int, set[str], int, set[str]]:
        head, tail = min(self._start_lengths, default=1), -min(self._end_lengths, default=1)
        heads, tails = {text[:head] for text in self._starts}, {text[tail:] for text in self._ends}
        self._stubs = head, heads, tail, tails
        return self._stubs
