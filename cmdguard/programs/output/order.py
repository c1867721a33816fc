"""The order in which `ls` and `sort` put names, which depends on the locale."""

from __future__ import annotations

from cmdguard.model.values import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cmdguard.programs.effects import Call


def collated(call: Call, lines: Iterable[str]) -> tuple[list[str], bool]:
    """The lines in byte order, and whether that is surely the order of the call's locale."""
    ordered = sorted(lines)
    return ordered, _sorts_bytes(call) or ordered == sorted(ordered, key=_dictionary_key)


def _sorts_bytes(call: Call) -> bool:
    values = [call.variable(name) for name in ("LC_ALL", "LC_COLLATE", "LANG")]
    locale = next((value for value in values if value and is_known(value)), "")
    return locale.partition(".")[0] in ("C", "POSIX")


def _dictionary_key(line: str) -> tuple[str, str]:
    """Most locales ignore punctuation, and put small letters before capitals only in a tie."""
    letters = "".join(filter(str.isalnum, line))
    return letters.casefold(), letters.swapcase()
