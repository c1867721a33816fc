"""Bounds on one analysis. Each is far above real use, and passing one is never silent."""

from __future__ import annotations

from time import monotonic

COMMAND_BYTES = 1 << 20  # also bounds a script, a variable and a file that is read as data
NESTING = 64  # substitutions, compound commands, functions, wrappers and scripts
WORDS = 100_000  # from one expansion
ALTERNATIVES = 512  # readings of one command, as its variables' possible values combine
ROUNDS = 20_000  # of all loops together
VARIABLES = 10_000
FILES_WALKED = 1_000_000
SECONDS = 4.0


class LimitError(Exception):
    """The message completes "the command has ...", as in "more than 64 levels of nesting"."""


class OutOfTime(LimitError):
    """Unlike other limits, this one ends the whole analysis."""


class Deadline:
    def __init__(self, seconds: float = SECONDS) -> None:
        self._seconds = seconds
        self._end = monotonic() + seconds

    def remaining(self) -> float:
        return self._end - monotonic()

    def check(self) -> None:
        if monotonic() > self._end:
            raise OutOfTime(f"more to analyse than fits in {self._seconds:g} seconds")
