"""Which accesses change one of the guard's own files, directly or through a folder."""

from __future__ import annotations

import os

from cmdguard.engine.hook_settings import spares_hooks
from cmdguard.engine.own_files import HOOKS, POLICY, OwnFiles, own_files
from cmdguard.model.access import CHANGING, WHOLE_TREE, Kind
from cmdguard.model.files import LINK, is_within, join
from cmdguard.model.storage import shipped_table
from cmdguard.model.values import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from cmdguard.engine.case import Case
    from cmdguard.model.access import Access
    from cmdguard.model.files import Files

_REMOVING = {Kind.DELETE: "would delete", Kind.MOVE: "would move"}
_ENOUGH = 5


def changes(accesses: Iterable[Access], case: Case) -> Iterator[tuple[Access, str, str]]:
    """The first few such files, each with its access and a summary."""
    own = own_files(case.policy)
    found: set[str] = set()
    for access in accesses:
        case.files.deadline.check()
        for path, action in (*_changed(access, own, case), *_written(access, own, case)):
            part = own.part(path)
            if (
                not part
                or path in found
                or (access.kind is Kind.GIVE and part not in (HOOKS, POLICY))
            ):
                continue
            if part != HOOKS or not spares_hooks(case.request, path, case.files):
                found.add(path)
                change = f"`{printable(access.program)}` {action} {case.quoted(path)}"
                yield access, path, f"{change}, which is part of the guard's {part}"
                break
        if len(found) == _ENOUGH:
            return


def _changed(access: Access, own: OwnFiles, case: Case) -> Iterator[tuple[str, str]]:
    """The paths that may be the guard's and that the access changes, with what happens to each."""
    files = case.trace.files
    removes = access.kind in _REMOVING
    typed, link, target = _spellings(access.path, access.cwd, files)
    is_new_link = files.entry(link) == LINK and case.files.entry(link) != LINK
    if is_new_link and os.path.basename(link).startswith("."):  # in the place of a host's folder
        yield from ((path, "would link") for path in own.named_after(link))
    if not (action := _action(access, link if removes else target, case.files)):
        return
    paths = [typed, link] if removes else [typed, link, target]
    # A formatter that is given the whole project leaves the rules as they were.
    if (removes or access.tree not in (None, WHOLE_TREE)) and files.is_folder(target):
        folder = paths[-1]
        paths += [path for path in own.under(folder) if _reaches(access, folder, path, files)]
    elif _tampers(access):
        paths += filter(files.exists, own.named_after(target))
    yield from ((path, action) for path in dict.fromkeys(paths))


def _written(access: Access, own: OwnFiles, case: Case) -> Iterator[tuple[str, str]]:
    """Likewise for the destination of a copy or move."""
    files = case.trace.files
    if not access.destination:
        return
    source = files.resolve(access.path, access.cwd)
    for folder in dict.fromkeys(_spellings(access.destination, access.cwd, files)):
        yield folder, "would write"
        for path in own.under(folder) if files.is_folder(source) else ():
            if _reaches(access, source, join(source, os.path.relpath(path, folder)), files):
                yield path, "would write"


def _action(access: Access, path: str, before: Files) -> str:
    if access.kind in _REMOVING:
        return _REMOVING[access.kind]
    if not before.exists(path):
        return "would create" if access.kind in CHANGING else ""
    if _tampers(access):
        return "could undermine"
    if access.kind is Kind.GIVE:
        return "" if before.is_folder(path) else "may change"
    return "would change" if access.kind in (Kind.WRITE, Kind.EDIT) else ""


def _tampers(access: Access) -> bool:
    return access.kind not in CHANGING and access.program in shipped_table("guard")["tampering"]


def _spellings(path: str, cwd: str, files: Files) -> tuple[str, str, str]:
    """As typed, with its folders resolved, and wholly resolved."""
    link = files.resolve(path, cwd, follow=False)
    target = files.resolve(link) if files.entry(link) == LINK else link
    return os.path.normpath(join(cwd, path)), link, target


def _reaches(access: Access, folder: str, path: str, files: Files) -> bool:
    """Whether an access to a folder, or to a link to one, extends to a path in it."""
    if not files.exists(path):
        return False
    if access.kind is Kind.MOVE or files.entry(folder) == LINK:
        return True
    if (tree := access.tree) is None:
        return False
    name = os.path.relpath(path, folder)
    if (members := tree.members()) is not None:
        return any(is_within(each, name) and tree.takes(each) for each in members)
    parents = [name[:at] for at, char in enumerate(name) if char == "/"]
    reached = tree.enters if files.is_folder(path) else tree.takes
    return all(map(tree.enters, parents)) and reached(name)
