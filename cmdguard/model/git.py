"""Read-only questions to git, the only program that an analysis starts."""

from __future__ import annotations

import os
import subprocess

from cmdguard.model.limits import OutOfTime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cmdguard.model.limits import Deadline

_HELPERS_OFF = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "protocol.allow=never")
_LONGEST_WAIT = 10.0


def ask_git(folder: str, query: Sequence[str], deadline: Deadline) -> str | None:
    settings = [word for setting in _HELPERS_OFF for word in ("-c", setting)]
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "--no-pager", *settings, "-C", folder, *query],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environ | {"GIT_NO_LAZY_FETCH": "1"},
            timeout=min(deadline.remaining(), _LONGEST_WAIT),
        )
    except subprocess.TimeoutExpired:
        raise OutOfTime("a repository about which git did not answer in time") from None
    except (OSError, ValueError):
        return None
    return None if done.returncode else os.fsdecode(done.stdout)
