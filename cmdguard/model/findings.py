"""What is asked of the engine, and what it answers."""

from __future__ import annotations

from enum import Enum, IntEnum

from cmdguard.model.record import Record
from cmdguard.model.source import NOWHERE, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cmdguard.model.access import Access


class Tool(Enum):
    BASH = "bash"
    POWERSHELL = "powershell"
    READ = "read"
    WRITE = "write"
    EDIT = "edit"
    DELETE = "delete"
    GLOB = "glob"
    GREP = "grep"
    FETCH = "fetch"
    OTHER = "other"  # a path given to a tool whose effect is not known, such as an MCP tool


class Request(Record):
    subject: str  # a command, a path or a URL
    cwd: str
    tool: Tool = Tool.BASH
    glob: str = ""  # the Grep tool's file filter
    content: str = ""  # the text that Write or Edit would put in
    replaced: str = ""  # the text that Edit would take out


class Verdict(IntEnum):
    """Ordered, so that the strictest is the maximum."""

    ALLOW = 0
    PASS = 1
    ASK = 2
    DENY = 3

    def __str__(self) -> str:
        return self.name.lower()


class Rule(Record):
    """A rule as its author wrote it, and where."""

    text: str
    layer: str  # built-in, user, project, local, session or config
    file: str = ""
    line: int = 0


class Finding(Record):
    verdict: Verdict
    code: str  # stable, for programs: "read", "load", "search", "command", "cut-short"...
    summary: str  # what would happen to what, as one sentence without its full stop
    span: Span = NOWHERE
    rule: Rule | None = None
    remedy: str = ""  # the safe next step, in whole sentences
    path: str = ""  # the protected file, absolute
    access: Access | None = None


class Rewrite(Record):
    """The same search with exclusions added; it settles every finding of its judgement."""

    request: Request
    protected: Sequence[str]  # left out on purpose, as shown to people
    dropped: Sequence[str] = ()  # ordinary files that the exclusions also leave out


class Judgement(Record):
    verdict: Verdict
    findings: Sequence[Finding] = ()  # strictest first
    accesses: Sequence[Access] = ()
    rewrite: Rewrite | None = None
