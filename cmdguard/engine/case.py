"""One request, with all that is needed to judge it."""

from __future__ import annotations

import posixpath

from cmdguard.model.files import is_within, join
from cmdguard.model.record import Record
from cmdguard.model.values import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.model.files import Files
    from cmdguard.model.findings import Request
    from cmdguard.model.setup import Setup
    from cmdguard.model.trace import Trace
    from cmdguard.policy.policy import Policy


class Case(Record):
    request: Request
    trace: Trace
    policy: Policy
    files: Files  # as they are before the command; the trace has them as they are after it
    setup: Setup
    barren: set[str]  # folders in which a walk met no suspect and no link, at any depth

    def short(self, path: str) -> str:
        """An absolute path as someone in the request's directory would type it."""
        cwd = self.files.resolve(self.request.cwd)
        if is_within(path, cwd) or is_within(path, self.policy.root):
            return posixpath.relpath(path, cwd)
        home = join(self.policy.home, "")
        return "~/" + path.removeprefix(home) if path.startswith(home) else path

    def quoted(self, path: str) -> str:
        return f"`{printable(self.short(path))}`"
