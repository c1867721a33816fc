"""Strings with unknown parts, where they were written, and what pipes carry.

An unknown part is one Unicode noncharacter inside an ordinary `str`, so that joining, splitting
and matching need no special code.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

UNKNOWN = "\ufdd0"  # any text, perhaps none
SECRET = "\ufdd1"  # unknown text that came out of a protected file
OMITTED = "\ufdd2"  # stands for the items that were left out of a long list
CHANGED = OMITTED * 2  # for what something has made of those items
_ENVIRONMENT_MARK = "\ufdd3"
ENVIRONMENT = UNKNOWN + _ENVIRONMENT_MARK  # unknown text that came from a listing of variables
SETTING = f"{UNKNOWN}={SECRET}"  # a line of such a listing, whose value `cmdguard run` masks
RESERVED = UNKNOWN + SECRET + OMITTED + _ENVIRONMENT_MARK
_SUBSTITUTES = "\ufde0\ufde1\ufde2\ufde3"
_TO_SUBSTITUTES = str.maketrans(RESERVED, _SUBSTITUTES)
_FROM_SUBSTITUTES = str.maketrans(_SUBSTITUTES, RESERVED)


def unreserved(text: str) -> str:
    """Text from outside, in which other characters take the place of the reserved ones."""
    return text if text.isascii() else text.translate(_TO_SUBSTITUTES)


def as_typed(text: str) -> str:
    """Undoes `unreserved`."""
    return text if text.isascii() else text.translate(_FROM_SUBSTITUTES)


def is_known(text: str) -> bool:
    return text.isascii() or not (UNKNOWN in text or SECRET in text or OMITTED in text)


def blurred(text: str) -> str:
    """What is left of `text` after a change that is not modelled: a secret stays one."""
    if SECRET in text:
        return SECRET
    return CHANGED if OMITTED in text else ENVIRONMENT if ENVIRONMENT in text else UNKNOWN


def before_editing(text: str) -> str:
    """Text that is about to be changed in a way that may also change the omitted items."""
    return text.replace(CHANGED, OMITTED).replace(OMITTED, CHANGED)


def shown(text: str) -> str:
    text = text.replace(_ENVIRONMENT_MARK, "")
    return (
        text.replace(UNKNOWN, "…").replace(SECRET, "…").replace(CHANGED, "…").replace(OMITTED, "…")
    )


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are written as escapes."""
    text = shown(text)
    if text.isprintable():
        return text
    return "".join([char if char.isprintable() else ascii(char)[1:-1] for char in text])


class Source(NamedTuple):
    """Shell text: the command itself, or text that it runs, such as a script or `bash -c`."""

    text: str
    origin: "Span | None" = None  # the word of the enclosing source that brought this text in
    file: str = ""  # a script's path
    language: str = ""  # "powershell" or "cmd", if it is not bash's


@dataclass(eq=False, repr=False, slots=True)
class Span:
    """A stretch of a source, as offsets into its text."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    def outermost(self) -> "Span":
        """The stretch of the judged command that leads here."""
        span = self
        while span.source.origin:
            span = span.source.origin
        return span

    def __repr__(self) -> str:
        return f"Span({self.text!r})"


NOWHERE = Span(Source(""), 0, 0)


class Arg(str):
    """One argument after expansion, with the word that it came from."""

    span: Span = NOWHERE

    def derive(self, text: str) -> "Arg":
        """Other text that is blamed on the same word, such as the value in `--file=value`."""
        return arg_at(text, self.span)


def arg_at(text: str, span: Span) -> Arg:
    arg = Arg(text)
    arg.span = span
    return arg


class Stream(NamedTuple):
    """What a command prints. If not `exact`, it prints some of these lines, in any order."""

    text: str
    exact: bool = True

    @classmethod
    def of_lines(cls, lines: Iterable[str], exact: bool = True, end: str = "\n") -> "Stream":
        return cls("".join([line + end for line in lines]), exact)

    @classmethod
    def joined(cls, streams: "list[Stream]") -> "Stream":
        if len(streams) == 1:
            return streams[0]
        return cls("".join([each.text for each in streams]), all(each.exact for each in streams))

    def lines(self, end: str = "\n") -> list[str]:
        return self.text.removesuffix(end).split(end) if self.text else []


NO_OUTPUT = Stream("")
UNKNOWN_OUTPUT = Stream(UNKNOWN + "\n")


def some_of(names: Sequence[str], most: int = 10) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
