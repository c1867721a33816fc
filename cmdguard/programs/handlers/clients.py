"""Local files that psql's backslash commands and socat's addresses name."""

from __future__ import annotations

import re

from cmdguard.model.access import Kind
from cmdguard.programs.effects import Shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed

_FILE = r"\s+'?([^'\s;]+)"
_PSQL_FILES = {
    Kind.READ: rf"(?im)^\s*\\(?:i|ir|include|copy\s+\S+\s*(?:\(.*?\)\s*)?from){_FILE}",
    Kind.WRITE: rf"(?im)^\s*\\(?:o|out|w|write|copy\s.*\sto){_FILE}",
}
_SOCAT_FILES = {"file": Kind.READ, "open": Kind.READ, "gopen": Kind.READ, "create": Kind.WRITE}


def psql(call: Call, parsed: Parsed) -> Iterator[Effect]:
    for script in parsed.values("sql") or [call.argv[0].derive(call.stdin.text)]:
        for kind, pattern in _PSQL_FILES.items():
            for path in re.findall(pattern, script):
                yield call.access(kind, script.derive(path))
        for text in re.findall(r"(?m)^\s*\\!\s*(.+)", script):
            yield Shell(script.derive(text))


def socat(call: Call, parsed: Parsed) -> Iterator[Effect]:
    for address in parsed.operands:
        scheme, colon, rest = address.partition(",")[0].partition(":")
        if scheme.lower() in ("exec", "system"):
            yield Shell(address.derive(rest))
        elif kind := _SOCAT_FILES.get(scheme.lower()):
            yield call.access(kind, address.derive(rest))
        elif not colon and "/" in scheme:
            yield call.access(Kind.READ, address.derive(scheme))
