"""The hook's process: one payload in, at most one answer out.

Agents run the call after exit status 1, a timeout or a stray line of output, so none of those may
happen. The rest of cmdguard is imported inside the error boundary: even a broken install blocks.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` costs a millisecond to import
import os
import sys

BLOCK = 2  # with a reason on standard error, every agent stops the call
# The engine keeps deadlines of its own, and at worst spends them twice: on a command and on its
# remedy. The alarm leaves it that time, and still leaves time to answer before the agent gives up.
ALARM_SECONDS = 20
TIMEOUT_SECONDS = 30  # as registered with each agent


def main() -> int:
    output, sys.stdout = sys.stdout, sys.stderr
    try:
        output.write(_answer_in_time())
        output.flush()
    except BaseException as error:
        cause = ascii(str(error) or type(error).__name__)[1:-1]
        print(f"cmdguard could not check this, so it is blocked: {cause}", file=sys.stderr)
        return BLOCK
    finally:
        sys.stdout = output
    return 0


def _answer_in_time() -> str:
    from cmdguard.hosts.respond import Overdue, respond

    def interrupt(*_: object) -> None:
        raise Overdue(f"it took over {ALARM_SECONDS:g} seconds")

    _signal.signal(_signal.SIGALRM, interrupt)
    _signal.setitimer(_signal.ITIMER_REAL, ALARM_SECONDS)
    try:
        return respond(sys.stdin.buffer.read(), os.environ)
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
