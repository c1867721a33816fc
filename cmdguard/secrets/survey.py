"""Where a project's secret files are, without walking its tree at every call.

The cache holds names only. It is kept by folder, so that one `stat` shows whether a folder has
gained a file.
"""

from __future__ import annotations

import os
import time
from binascii import crc32
from collections import deque

from cmdguard.model.disk import Disk
from cmdguard.model.files import FILE, FOLDER, LINK, join
from cmdguard.model.storage import cached, fetch, shipped_table, stamp, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.policy.policy import Policy

    # Of a folder: when it changed, its subfolders, its notable files and its spared ones.
    Row = tuple[int, list[str], list[str], list[str]]

INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md")
_WATCHED = 500  # folders, shallowest first, that are looked at in every call
_PERIOD = 60  # seconds between walks of the rest
_LIFETIME = 600  # seconds; git and nested projects also have a say in what is secret
_LONGEST_WALK = 1.0  # seconds
_SETTLED = 100_000_000  # nanoseconds; a folder may change twice within one tick of its clock


def notable_files(policy: Policy, cwd: str) -> list[str]:
    """The secret files of the project and the home folder, and the project's instructions."""
    name = f"survey-{crc32(os.fsencode(policy.root)):08x}"
    key = (policy.root, _fingerprint(policy), time.time() // _LIFETIME)
    survey = _Survey(policy, fetch(name, key) or {})
    rest = survey.walk([policy.root], _WATCHED)
    for folder in shipped_table("masking")["home_folders"]:
        survey.visit(os.path.normpath(join(policy.home, folder)))
    survey.visit(cwd)
    if survey.rows != survey.known:
        store(name, key, survey.rows)
    found = survey.files()
    if rest:
        period = time.time() // _PERIOD
        found += cached(f"{name}-rest", (key, period), lambda: _files_below(policy, rest))
    return list(dict.fromkeys(found))


def _fingerprint(policy: Policy) -> object:
    files = [(f.path, stamp(f.path), bool(f.loosenings) and f.trusted) for f in policy.sources]
    return files, [each.target for each in policy.exemptions]


def _files_below(policy: Policy, folders: list[str]) -> list[str]:
    survey = _Survey(policy, {})
    survey.walk(folders, float("inf"))
    return survey.files()


class _Survey:
    def __init__(self, policy: Policy, known: dict[str, Row]) -> None:
        self._policy = policy
        self._disk = Disk()
        self.known = known
        self.rows: dict[str, Row] = {}

    def files(self) -> list[str]:
        rows = self.rows.items()
        return [join(folder, name) for folder, (_, _, notable, _) in rows for name in notable]

    def walk(self, folders: list[str], most: float) -> list[str]:
        """Visit folders breadth first, and return those that were left."""
        pending = deque(folders)
        end = time.monotonic() + _LONGEST_WALK
        while pending and len(self.rows) < most and time.monotonic() < end:
            pending += self.visit(pending.popleft())
        return list(pending)

    def visit(self, folder: str) -> list[str]:
        """Note a folder's files, and return its subfolders."""
        row = self.known.get(folder)
        self.rows[folder] = row if row and _is_current(folder, row) else self._list(folder)
        _, subfolders, _, _ = self.rows[folder]
        return subfolders

    def _list(self, folder: str) -> Row:
        settled = time.time_ns() - _SETTLED
        listing = self._disk.listing(folder)
        folders = [join(folder, name) for name, entry in listing.items() if entry == FOLDER]
        files = [name for name, entry in listing.items() if entry in (FILE, LINK)]
        notable, spared = [name for name in INSTRUCTIONS if name in listing], []
        for name in sorted(self._policy.suspects(folder, files)):
            protection = self._policy.protection(join(folder, name))
            if protection is None:
                spared.append(name)  # an edit may make it a secret
            elif protection.secret:
                notable.append(name)
        changed = _last_change(folder, spared)
        subfolders = sorted(filter(self._policy.may_hold_secrets, folders))
        return changed if changed < settled else -1, subfolders, notable, spared


def _is_current(folder: str, row: Row) -> bool:
    changed, _, _, spared = row
    return changed == _last_change(folder, spared)


def _last_change(folder: str, names: list[str]) -> int:
    try:
        latest = os.stat(folder).st_ctime_ns
        for name in names:
            latest = max(latest, os.lstat(join(folder, name)).st_ctime_ns)
    except OSError:
        return 0
    return latest
