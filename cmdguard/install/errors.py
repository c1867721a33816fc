"""What can be wrong with a set-up."""

from dataclasses import dataclass


class InstallError(Exception):
    """A file is not as it must be. The message names the file, the cause and the cure."""


@dataclass(frozen=True)
class Problem:
    text: str
    cure: str
    unprotected: bool = True


def warning(text: str, cure: str) -> Problem:
    """A problem that leaves the guard on."""
    return Problem(text, cure, unprotected=False)
