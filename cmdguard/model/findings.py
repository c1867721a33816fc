"""What is asked of the engine, and what it answers."""

from collections.abc import Mapping, Sequence
from enum import Enum, IntEnum
from typing import NamedTuple

from cmdguard.model.access import Access
from cmdguard.model.values import NOWHERE, Span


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


class Request(NamedTuple):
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


class Rule(NamedTuple):
    """A rule as its author wrote it, and where."""

    text: str
    layer: str  # built-in, system, user, project, local, session or config
    file: str = ""
    line: int = 0


class Finding(NamedTuple):
    verdict: Verdict
    code: str  # stable, for programs: "read", "load", "search", "command", "cut-short"...
    summary: str  # what would happen to what, as one sentence without its full stop
    span: Span = NOWHERE
    rule: Rule | None = None
    remedy: str = ""  # the safe next step, in whole sentences
    path: str = ""  # the protected file, absolute
    access: Access | None = None
    needs_trust: bool = False  # the project's own policy would lift it, once trusted
    enforced: bool = False  # the system layer protects the file, so no exemption lifts it


class Rewrite(NamedTuple):
    """The same call with exclusions added; it settles every finding of its judgement."""

    request: Request
    protected: Sequence[str]  # left out on purpose, as shown to people
    dropped: Sequence[str] = ()  # ordinary files that the exclusions also leave out
    may_drop_more: bool = False  # the tree is too large for all of those to be named
    unpacks: bool = False  # it also keeps an archive that could not be listed from these files


class Judgement(NamedTuple):
    verdict: Verdict
    findings: Sequence[Finding] = ()  # strictest first
    accesses: Sequence[Access] = ()
    rewrite: Rewrite | None = None


class Setup(NamedTuple):
    environ: Mapping[str, str]
    config: str = ""  # the path of one more layer, trusted
    defaults: bool = True  # the built-in list
    session: str = ""  # the agent's session id
    agent: str = ""  # as in `init --agent`
    project: str = ""  # where the agent was started, whose policy holds wherever it goes
    isolated: bool = False  # the project counts as trusted; nothing of the machine's is read
    masks: bool = True  # the agent lets output be masked; where not, mixed files are protected
    exemptions: bool = True  # those that hold now
