"""What kind of folder a file is in: build output, a temporary one, or a repository's worktree."""

from __future__ import annotations

import posixpath

from cmdguard.model.files import FILE, LINK, is_within, join
from cmdguard.model.storage import shipped_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.engine.case import Case
    from cmdguard.model.files import Files

_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "/dev/shm")


def is_rebuilt(folder: str, case: Case) -> bool:
    """A dependency or build folder, unless the project or the home folder is kept in it."""
    names = shipped_table("folders")
    name = posixpath.basename(folder)
    is_listed = name in names["dependency"] or name in names["build"]
    is_listed = is_listed or name.endswith(tuple(names["build_endings"]))
    return is_listed and not any(is_within(own, folder) for own in _own_folders(case))


def is_in_rebuilt(path: str, case: Case) -> bool:
    return any(is_rebuilt(folder, case) for folder in _upwards(path))


def is_disposable(path: str, case: Case) -> bool:
    """In a build folder, or in a temporary one that has nothing to do with the project."""
    if is_in_rebuilt(posixpath.dirname(path), case):
        return True
    roots = {
        case.files.resolve(each) for each in (*_TEMPORARY, case.setup.environ.get("TMPDIR", "/tmp"))
    }
    outermost = next((each for each in _upwards(path) if posixpath.dirname(each) in roots), None)
    return bool(outermost) and not any(
        is_within(own, str(outermost)) or is_within(path, own) for own in _own_folders(case)
    )


def is_copy_in_worktree(path: str, files: Files) -> bool:
    """Whether the main checkout has its twin. Neither may be opened, so sizes must do."""
    worktree, main = _checkouts(path, files)
    if worktree == main:
        return False
    twin = main + path[len(worktree) :]
    return files.entry(path) == LINK or (
        files.entry(twin) == FILE and files.size(twin) == files.size(path)
    )


def in_one_repository(first: str, second: str, case: Case) -> bool:
    if all(is_within(path, case.policy.root) for path in (first, second)):
        return case.policy.root not in ("/", case.policy.home)
    mains = {_checkouts(path, case.trace.files)[1] for path in (first, second)}
    return len(mains) == 1 and mains != {""}


def _checkouts(path: str, files: Files) -> tuple[str, str]:
    """The checkout that holds a path, and the main one if that is a linked worktree."""
    checkout = next((each for each in _upwards(path) if files.entry(join(each, ".git"))), "")
    pointer = files.read(".git", checkout).strip().removeprefix("gitdir: ") if checkout else ""
    main, is_linked, _ = files.resolve(pointer, checkout or "/").rpartition("/worktrees/")
    linked = is_linked and "/worktrees/" in pointer
    return checkout, main.removesuffix("/.git") if linked else checkout


def _own_folders(case: Case) -> tuple[str, ...]:
    return case.policy.root, case.policy.start, case.policy.home


def _upwards(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts), 1, -1)]
