"""A backslash and newline may split any token, even `&&`, `$(` or `if`."""

from __future__ import annotations

import re
from bisect import bisect_left


class JoinedText:
    """Text without its line continuations, matched by the positions of the original."""

    def __init__(self, text: str) -> None:
        self._cuts = [each.start() for each in re.finditer(r"\\[\\\n]", text) if each[0] == "\\\n"]
        self._seams = [cut - 2 * count for count, cut in enumerate(self._cuts)]
        starts = [0, *[cut + 2 for cut in self._cuts]]
        ends = [*self._cuts, len(text)]
        self._text = "".join([text[start:end] for start, end in zip(starts, ends, strict=True)])

    def match(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        return pattern.match(self._text, position - 2 * bisect_left(self._cuts, position))

    def end(self, match: re.Match[str]) -> int:
        return match.end() + 2 * bisect_left(self._seams, match.end())
