"""The hook's process: one payload in, at most one answer out.

Agents run the call after exit status 1, a timeout or a stray line of output, so none of those may
happen. The rest of cmdguard is imported inside the error boundary: even a broken install blocks.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` costs a millisecond to import
import os
import sys

BLOCK = 2  # with a reason on standard error, every agent stops the call
_GRACE = 1.0  # seconds past the engine's own deadline, and between alarms after that


def main() -> int:
    output, sys.stdout = sys.stdout, sys.stderr
    try:
        output.write(_answer_in_time())
        output.flush()
    except BaseException as error:
        print(f"cmdguard could not check this, so it is blocked: {error!a}", file=sys.stderr)
        return BLOCK
    finally:
        sys.stdout = output
    return 0


def _answer_in_time() -> str:
    from cmdguard.hosts.respond import respond
    from cmdguard.model import limits

    def interrupt(*_: object) -> None:
        raise limits.OutOfTime(f"more to analyse than fits in {limits.SECONDS:g} seconds")

    # The backstop for what never looks at the deadline, such as a slow regular expression.
    _signal.signal(_signal.SIGALRM, interrupt)
    _signal.setitimer(_signal.ITIMER_REAL, limits.SECONDS + _GRACE, _GRACE)
    try:
        return respond(sys.stdin.buffer.read(), os.environ)
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
