"""OpenSSH's clients: the commands that they run here, and the files that sftp is told to send."""

from __future__ import annotations

from cmdguard.model.access import WHOLE_TREE, Kind
from cmdguard.model.values import NO_OUTPUT
from cmdguard.programs.dispatch import inner_commands
from cmdguard.programs.effects import Setting, Shell
from cmdguard.programs.roles import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed

_RUN_HERE = ("proxycommand", "localcommand", "knownhostscommand")
_UPLOADS = ("put", "mput", "reput")
_WITHOUT_INPUT = Setting(stdin=NO_OUTPUT)


def connect(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """A setting is `-o Name=value` or `-o 'Name value'`, its name in any letter case."""
    for setting in parsed.values("-o"):
        name = setting.replace("=", " ").partition(" ")[0]
        command = setting[len(name) :].lstrip("= ")
        if name.lower() in _RUN_HERE and command != "none":
            yield Shell(setting.derive(command), setting=_WITHOUT_INPUT)
    yield from inner_commands(call, parsed, elsewhere=True)


def sftp(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """Its commands come from a batch file or its input. `-` and `@` before one only quieten it."""
    yield from connect(call, parsed)
    origin = call.argv[0]
    for typed in text_of(call, parsed.value("-b") or "-").lines():
        line = typed.lstrip("-@ \t")
        verb, *words = line.split() or [""]
        paths = [word.strip("'\"") for word in words if not word.startswith("-")]
        if line.startswith("!"):
            yield Shell(origin.derive(line[1:]), setting=_WITHOUT_INPUT)
        elif verb in _UPLOADS and paths:
            recursive = parsed.has("-r") or "-r" in words or "-R" in words
            tree = WHOLE_TREE if recursive else None
            yield call.access(Kind.COPY, origin.derive(paths[0]), tree=tree)
