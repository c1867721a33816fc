"""A request in, a judgement out."""

from __future__ import annotations

from cmdguard.model.disk import Disk
from cmdguard.model.limits import Deadline
from cmdguard.policy.load import load_policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.model.files import Files
    from cmdguard.model.findings import Judgement, Request
    from cmdguard.model.setup import Setup
    from cmdguard.model.trace import Trace
    from cmdguard.policy.policy import Policy, Protection

_POLICIES_KEPT = 256


class Guard:
    """Judges requests under the policy of their directories.

    Each call looks at the disk afresh. Given `files`, the guard is instead a snapshot of that
    view, and keeps the policies that it has loaded.
    """

    def __init__(self, setup: Setup, files: Files | None = None) -> None:
        self.setup = setup
        self._files = files
        self._policies: dict[str, Policy] = {}

    def judge(self, request: Request) -> Judgement:
        """Whatever cannot be analysed is a finding, not an exception."""
        from cmdguard.engine.judge import judge  # masking needs a policy but no analyser

        return judge(request, self.setup, *self._view(request.cwd))

    def trace(self, request: Request) -> Trace:
        """What the request would do, with no verdict."""
        from cmdguard.engine.tools import trace_request

        policy, files = self._view(request.cwd)
        files.deadline = Deadline()
        return trace_request(request, self.setup, policy, files)

    def policy(self, folder: str) -> Policy:
        return self._view(folder)[0]

    def protected_files(self, folder: str) -> Iterator[tuple[str, Protection]]:
        """The files under a folder that may not be read or changed, by absolute path."""
        from cmdguard.engine.reach import protected_under
        from cmdguard.model.access import WHOLE_TREE

        policy, files = self._view(folder)

        def protection(path: str) -> Protection | None:
            return policy.protection(path) or policy.protection(path, changing=True)

        files.deadline = Deadline(float("inf"))
        return protected_under(files.resolve(folder), WHOLE_TREE, files, protection, links=True)

    def _view(self, folder: str) -> tuple[Policy, Files]:
        files = self._files or Disk()
        if not self._files or len(self._policies) > _POLICIES_KEPT:
            self._policies.clear()
        if folder not in self._policies:
            self._policies[folder] = load_policy(folder, self.setup, files)
        files.guarded = self._policies[folder]
        return self._policies[folder], files
