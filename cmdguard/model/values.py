"""Strings with unknown parts, and what pipes carry.

An unknown part is one Unicode noncharacter inside an ordinary `str`, so that joining, splitting
and matching need no special code.
"""

from __future__ import annotations

from cmdguard.model.source import NOWHERE, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

UNKNOWN = "\ufdd0"  # any text, perhaps none
SECRET = "\ufdd1"  # unknown text that came out of a protected file


def is_known(text: str) -> bool:
    return UNKNOWN not in text and SECRET not in text


def blurred(text: str) -> str:
    """What is left of `text` after a change that is not modelled: a secret stays one."""
    return SECRET if SECRET in text else UNKNOWN


def shown(text: str) -> str:
    return text.replace(UNKNOWN, "…").replace(SECRET, "…")


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are written as escapes."""
    text = shown(text)
    if text.isprintable():
        return text
    return "".join([char if char.isprintable() else ascii(char)[1:-1] for char in text])


class Arg(str):
    """One argument after expansion, with the word that it came from."""

    span: Span = NOWHERE

    def derive(self, text: str) -> Arg:
        """Other text that is blamed on the same word, such as the value in `--file=value`."""
        return arg_at(text, self.span)


def arg_at(text: str, span: Span) -> Arg:
    arg = Arg(text)
    arg.span = span
    return arg


class Stream:
    """What a command prints. If not `exact`, it prints some of these lines, in any order."""

    __slots__ = ("exact", "text")

    def __init__(self, text: str, exact: bool = True) -> None:
        self.text = text
        self.exact = exact

    @classmethod
    def of_lines(cls, lines: Iterable[str], exact: bool = True, end: str = "\n") -> Stream:
        return cls("".join([line + end for line in lines]), exact)

    @classmethod
    def joined(cls, streams: list[Stream]) -> Stream:
        if len(streams) == 1:
            return streams[0]
        return cls("".join([each.text for each in streams]), all(each.exact for each in streams))

    def lines(self, end: str = "\n") -> list[str]:
        return self.text.removesuffix(end).split(end) if self.text else []

    def __repr__(self) -> str:
        return f"Stream({self.text!r}, exact={self.exact})"


NO_OUTPUT = Stream("")
UNKNOWN_OUTPUT = Stream(UNKNOWN + "\n")
