"""For an archive that a command both fetches and unpacks: once it is on disk, it can be listed."""

import re

from cmdguard.engine.case import Case
from cmdguard.model.findings import Finding
from cmdguard.programs.unpacking import Unpacker

_UP_TO_LAST_COMMAND = r"(?s)(.*[^\s|&;])\s*(&&|;|\n|\|)[^|&;\n]*"


def fetching(finding: Finding, case: Case) -> str:
    """The part of the command that comes before the unpacking, with a pipe ending in a file."""
    unpacker = finding.access and finding.access.narrower
    before = re.fullmatch(
        _UP_TO_LAST_COMMAND, case.request.subject[: finding.span.outermost().start]
    )
    if not before or not isinstance(unpacker, Unpacker) or not unpacker.is_awaited:
        return ""
    return before[1] + " > archive.download" * (before[2] == "|")
