"""A person's leave, for a while, to use files that the policy protects."""

from __future__ import annotations

import time

from cmdguard.model.files import is_within
from cmdguard.model.record import Record
from cmdguard.policy.patterns import comparable
from cmdguard.policy.state import StateFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping, Sequence

    from cmdguard.policy.state import Rows

_FIELDS = {"target": str, "project": str, "session": str, "expires": int}


class Exemption(Record):
    target: str  # an absolute path with all under it, or a file's name; either may be a glob
    project: str
    session: str  # if given, it holds for this agent session alone, in any project
    expires: int  # seconds since the epoch

    def holds_for(self, projects: Collection[str], session: str) -> bool:
        return self.session == session if self.session else self.project in projects

    def covers(self, path: str) -> bool:
        from cmdguard.model.globs import matches

        target, path = (comparable(each, ignore_case=False) for each in (self.target, path))
        subject = path if target.startswith("/") else path.rpartition("/")[2]
        return is_within(subject, target) or matches(target, subject, pathname=True)


class Exemptions:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self.state = StateFile(environ, "exemptions", _FIELDS)

    def current(self) -> list[Exemption]:
        return _unexpired(self.state.read())

    def add(self, added: Sequence[Exemption]) -> None:
        """A second exemption for the same thing replaces the first."""
        same = {each.replace(expires=0) for each in added}
        self._update(lambda each: each.replace(expires=0) in same, added)

    def remove(self, unwanted: Callable[[Exemption], bool]) -> list[Exemption]:
        removed = list(filter(unwanted, self.current()))
        if removed:
            self._update(unwanted, ())
        return removed

    def _update(self, unwanted: Callable[[Exemption], bool], added: Sequence[Exemption]) -> None:
        def change(rows: Rows) -> Rows:
            kept = [each for each in _unexpired(rows) if not unwanted(each)]
            return [vars(each) for each in (*kept, *added)]

        self.state.update(change)


def _unexpired(rows: Rows) -> list[Exemption]:
    return [Exemption(**row) for row in rows if row["expires"] > time.time()]
