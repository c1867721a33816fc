"""The files that a patch for the `apply_patch` tool touches."""

from __future__ import annotations

from cmdguard.model.findings import Request, Tool

_HEADERS = {
    "*** Add File": Tool.WRITE,
    "*** Update File": Tool.EDIT,
    "*** Delete File": Tool.DELETE,
    "*** Move to": Tool.WRITE,
}


def patch_requests(patch: str, cwd: str) -> list[Request]:
    sections: list[tuple[Tool, str, list[str]]] = []
    for line in patch.split("\n"):
        header, _, path = line.strip().partition(":")
        if header in _HEADERS:
            sections.append((_HEADERS[header], path.strip(), []))
        elif line.startswith("+") and sections:
            sections[-1][2].append(line[1:])
    return [Request(path, cwd, tool, content="\n".join(added)) for tool, path, added in sections]
