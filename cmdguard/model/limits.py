"""Bounds on one analysis. Each is far above real use, and passing one is never silent."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` costs a millisecond to import
import re
from time import monotonic

COMMAND_BYTES = 1 << 20  # also bounds a script, a variable and a file that is read as data
OUTPUT_BYTES = 16 << 20  # in one pipe, word or written file
NESTING = 64  # substitutions, compound commands, functions, wrappers and scripts
WORDS = 100_000  # from one expansion
ALTERNATIVES = 512  # readings of one command, as its variables' possible values combine
ROUNDS = 20_000  # of all loops together
LONG_SCRIPT_BYTES = 2_000
SCRIPT_STEPS = 3_000  # for which a long script is followed, if it names no protected file
VARIABLES = 10_000
FILES_WALKED = 1_000_000
SECONDS = 4.0
_REGEX_SECONDS = 0.5
_TICK = 0.1


class LimitError(Exception):
    """The message completes "the command has ...", as in "more than 64 levels of nesting"."""


class OutOfTime(LimitError):
    """Unlike other limits, this one ends the whole analysis."""


class Deadline:
    """Checked by whatever loops. As a context, it also interrupts a slow regular expression."""

    def __init__(self, seconds: float = SECONDS) -> None:
        self._seconds = seconds
        self._end = monotonic() + seconds
        self._previous_handler: object = None

    def remaining(self) -> float:
        return self._end - monotonic()

    def extend(self, seconds: float) -> None:
        self._end = monotonic() + seconds

    def check(self, *_signal_and_frame: object) -> None:
        if monotonic() > self._end:
            raise OutOfTime(f"more to analyse than fits in {SECONDS:g} seconds")

    def __enter__(self) -> Deadline:
        # This timer counts processor time, so it leaves the caller's own alarms alone.
        try:
            self._previous_handler = _signal.signal(_signal.SIGVTALRM, self.check)
        except ValueError:  # only the main thread gets signals
            return self
        _signal.setitimer(_signal.ITIMER_VIRTUAL, self._seconds + _TICK, _TICK)
        return self

    def __exit__(self, *_error: object) -> None:
        if self._previous_handler is not None:
            _signal.setitimer(_signal.ITIMER_VIRTUAL, 0)
            _signal.signal(_signal.SIGVTALRM, self._previous_handler)


def search_in_time(regex: str, text: str) -> bool:
    """For a user's regular expression, which must end even where no deadline is running."""
    if _signal.getitimer(_signal.ITIMER_VIRTUAL)[0]:
        return re.search(regex, text) is not None
    try:
        with Deadline(_REGEX_SECONDS):
            return re.search(regex, text) is not None
    except OutOfTime:
        raise OutOfTime(f"a name on which the regular expression `{regex}` is too slow") from None


def cause_of(error: Exception) -> str:
    """Why an analysis stopped. A fault's own message is left out, as it could quote a secret."""
    if isinstance(error, LimitError):
        return str(error)
    if isinstance(error, RecursionError):
        return f"more than {NESTING} levels of nesting"
    return f"something that made cmdguard fail ({type(error).__name__})"
