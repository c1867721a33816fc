"""Adds exclusions to a search as further options."""

from __future__ import annotations

from cmdguard.model import globs
from cmdguard.model.access import Edit, Narrower
from cmdguard.model.source import Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from cmdguard.model.access import Exclusion
    from cmdguard.programs.effects import Call
    from cmdguard.programs.options import Parsed


class OptionNarrower(Narrower):
    """Puts them after the caller's own options, since the last filter that matches wins."""

    def __init__(self, call: Call, parsed: Parsed, spell: Callable[[Exclusion], str]) -> None:
        self._call = call
        self._parsed = parsed
        self._spell = spell

    def exclude(self, exclusions: Sequence[Exclusion]) -> Sequence[Edit]:
        parsed = self._parsed
        others = {
            id(word.span) for word in (*parsed.operands, parsed.separator) if word is not None
        }
        options = [word.span for word in self._call.argv if id(word.span) not in others]
        return insertions(self._call, options, map(self._spell, exclusions))


def insertions(call: Call, after: list[Span], words: Iterable[str]) -> list[Edit]:
    """Puts shell words after the last of some spans, unless that is written elsewhere."""
    program = call.argv[0].span
    if not after or after[-1].source is not program.source or after[-1].start < program.start:
        return []
    place = Span(program.source, after[-1].end, after[-1].end)
    return [Edit(place, " " + word) for word in words]


def quoted(text: str) -> str:
    import shlex

    return shlex.quote(text)


def literal(path: str) -> str:
    """A glob for this path that every search tool reads alike."""
    return "".join(["\\" + char if char in "\\*?[]{}" else char for char in path])


def name_glob(exclusion: Exclusion) -> str:
    """For tools that exclude by name alone."""
    return exclusion.path if exclusion.pattern else literal(exclusion.path.rpartition("/")[2])


def any_matches(patterns: Iterable[str], path: str) -> bool:
    """Whether one of the shell patterns matches the path's last name."""
    name = path.rpartition("/")[2]
    return any(globs.matches(pattern, name) for pattern in patterns)
