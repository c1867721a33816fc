"""Turns a request for any tool into a trace."""

from __future__ import annotations

from cmdguard.model.access import WHOLE_TREE, Access, Kind
from cmdguard.model.findings import Tool
from cmdguard.model.source import Source, Span
from cmdguard.model.trace import Doubt, Gap, Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.model.files import Files
    from cmdguard.model.findings import Request
    from cmdguard.model.setup import Setup
    from cmdguard.policy.policy import Policy

_KINDS = {
    Tool.READ: Kind.READ,
    Tool.WRITE: Kind.WRITE,
    Tool.EDIT: Kind.WRITE,  # an edit can also create the file
    Tool.DELETE: Kind.DELETE,
    Tool.GLOB: Kind.LIST,
    Tool.OTHER: Kind.GIVE,
}


def trace_request(request: Request, setup: Setup, policy: Policy, files: Files) -> Trace:
    subject, cwd, tool = request.subject, request.cwd, request.tool
    if tool is Tool.BASH:
        from cmdguard.shell.interpreter import interpret

        environ = {**setup.environ, "HOME": policy.home}
        return interpret(subject, cwd, files, environ, policy.programs or None)
    trace = Trace(files)
    span = Span(Source(subject), 0, len(subject))
    if tool is Tool.POWERSHELL:
        trace.gaps.append(Gap(Doubt.FOREIGN, "PowerShell", subject, cwd, span))
    elif tool is Tool.GREP:
        from cmdguard.programs.search.tool import grep_tool_access

        trace.accesses.append(
            grep_tool_access(request.replace(subject=_at_home(subject, policy)), files)
        )
    elif tool is not Tool.FETCH:
        name = "the tool" if tool is Tool.OTHER else tool.name.title()
        tree = WHOLE_TREE if tool is Tool.DELETE else None
        trace.accesses.append(
            Access(_KINDS[tool], _at_home(subject, policy), cwd, name, span, tree)
        )
    elif subject.lower().startswith("file:"):
        from urllib.parse import unquote, urlsplit

        trace.accesses.append(
            Access(Kind.READ, unquote(urlsplit(subject).path), cwd, "Fetch", span)
        )
    return trace


def _at_home(path: str, policy: Policy) -> str:
    return policy.home + path[1:] if path == "~" or path.startswith("~/") else path
