"""An agent's own Grep tool, which runs ripgrep over hidden files too."""

from __future__ import annotations

import re

from cmdguard.model.access import Access, Edit, Kind, Narrower
from cmdguard.model.source import Source, Span
from cmdguard.programs.search.ripgrep import Filters, RipgrepTree, glob_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cmdguard.model.access import Exclusion
    from cmdguard.model.files import Files
    from cmdguard.model.findings import Request

_SKIPPED = ("!.git", "!.hg", "!.svn")


class GlobNarrower(Narrower):
    """Its edits apply to the request's `glob`."""

    def __init__(self, request: Request) -> None:
        self._request = request

    def exclude(self, exclusions: Sequence[Exclusion]) -> Sequence[Edit]:
        cwd, glob = self._request.cwd, self._request.glob
        end = Span(Source(glob), len(glob), len(glob))
        return [Edit(end, " " + re.sub(r"[\s,]", "?", glob_for(cwd, each))) for each in exclusions]


def grep_tool_access(request: Request, files: Files) -> Access:
    root = request.subject or "."
    globs = [(glob, False) for glob in (*_SKIPPED, *_split(request.glob))]
    tree = RipgrepTree(files, request.cwd, root, Filters(globs, hidden=True))
    return Access(Kind.READ, root, request.cwd, "Grep", tree=tree, narrower=GlobNarrower(request))


def _split(glob: str) -> list[str]:
    """Spaces separate globs, and so do commas in one that has no braces."""
    words = [[word] if "{" in word else word.split(",") for word in glob.split()]
    return [each for word in words for each in word if each]
