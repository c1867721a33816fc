"""Which accesses change one of the guard's own files, directly or through a folder."""

import json
from collections.abc import Iterable, Iterator

from cmdguard.engine.case import Case
from cmdguard.engine.judging.reach import OVERWRITES, actor_of
from cmdguard.engine.selfguard.files import HOOK_FILE, HOOKS, POLICY, OwnFiles, own_files
from cmdguard.model.access import CHANGING, WHOLE_TREE, Access, Kind
from cmdguard.model.files import FILE, FOLDER, LINK
from cmdguard.model.findings import Request, Tool
from cmdguard.model.paths import is_within, join, name_of, normalised, relative_to
from cmdguard.model.shipped import shipped_table
from cmdguard.model.view import View
from cmdguard.policy.formats import PROJECT_FILES

_REMOVING = {Kind.DELETE: "would delete", Kind.MOVE: "would move"}
_ENOUGH = 5
_IN_ANY_FOLDER = (*PROJECT_FILES, ".gitignore", ".git")


def changes(accesses: Iterable[Access], case: Case) -> Iterator[tuple[Access, str, str]]:
    """The first few such files, or all in an archive's way, each with its access and a summary."""
    own = own_files(case.policy)
    found: set[str] = set()
    for access in accesses:
        case.files.budget.check()
        for path, action in (*_changed(access, own, case), *_written(access, own, case)):
            part = POLICY if _makes_worktree(path, access, case) else own.part(path)
            matters = part in (HOOKS, HOOK_FILE, POLICY) if access.kind is Kind.GIVE else bool(part)
            if not matters or path in found:
                continue
            if access.unpacks_blindly:
                yield access, path, f"{actor_of(access)} {OVERWRITES.format(case.quoted(path))}"
            elif part != HOOKS or not spares_hooks(case.request, path, case.files):
                found.add(path)
                change = f"{actor_of(access)} {action} {case.quoted(path)}"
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
    if is_new_link:
        like_a_hosts = own.named_after(link) if name_of(link).startswith(".") else []
        yield from ((path, "would link") for path in (*like_a_hosts, *own.decisions_in(link)))
    if not (action := _action(access, link if removes else target, case.files)):
        return
    paths = [typed, link] if removes else [typed, link, target]
    # A formatter that is given the whole project leaves the rules as they were.
    if (removes or access.tree not in (None, WHOLE_TREE)) and files.is_folder(target):
        folder = paths[-1]
        paths += [path for path in own.under(folder) if _reaches(access, folder, path, files)]
    elif _tampers(access):
        paths += filter(files.exists, [*own.named_after(target), *own.decisions_in(target)])
    yield from ((path, action) for path in dict.fromkeys(paths))


def _written(access: Access, own: OwnFiles, case: Case) -> Iterator[tuple[str, str]]:
    """Likewise for the destination of a copy or move."""
    files = case.trace.files
    if not access.destination or _never_overwrites(access, case):
        return
    source = files.resolve(access.path, access.cwd)
    for folder in dict.fromkeys(_spellings(access.destination, access.cwd, files)):
        yield folder, "would write"
        if not files.is_folder(source):
            continue
        for path in (*own.under(folder), *_merged(source, folder, case)):
            if _reaches(access, source, join(source, relative_to(path, folder)), files):
                yield path, "would write"


def _never_overwrites(copy: Access, case: Case) -> bool:
    """As in `cp -n` of one file, whose creation is an access of its own."""
    return not case.trace.files.is_folder(copy.path, copy.cwd) and any(
        each.kind is Kind.CREATE and (each.path, each.cwd) == (copy.destination, copy.cwd)
        for each in case.trace.accesses
    )


def _merged(source: str, folder: str, case: Case) -> Iterator[str]:
    """The policy files that a copy could put in those of the project's folders that it meets."""
    is_existing = _is_in_project(folder, case) and case.files.entry(folder) == FOLDER
    if not is_existing or not case.policy.may_hold_secrets(folder):
        return
    case.files.budget.check()
    entries = case.trace.files.listing(source)
    yield from (join(folder, each) for each in _IN_ANY_FOLDER if each.partition("/")[0] in entries)
    for name, kind in entries.items():
        if kind == FOLDER:
            yield from _merged(join(source, name), join(folder, name), case)


def _makes_worktree(path: str, access: Access, case: Case) -> bool:
    """A new `.git` file makes an existing folder a worktree, where patterns start afresh."""
    folder, _, name = path.rpartition("/")
    if name != ".git" or case.files.entry(path) or not _is_in_project(folder, case):
        return False
    is_put_there = bool(access.destination) or case.trace.files.entry(path) in (FILE, LINK)
    return is_put_there and bool(case.files.listing(folder))


def _is_in_project(folder: str, case: Case) -> bool:
    return any(is_within(folder, root) for root in (case.policy.root, case.policy.start))


def _action(access: Access, path: str, before: View) -> str:
    if access.kind in _REMOVING:
        return _REMOVING[access.kind]
    if not before.exists(path):
        if access.kind is Kind.EDIT or access.program == "Edit":
            return "would change"
        if before.is_partial and access.kind is Kind.WRITE:
            return "would write"  # it may well be there
        return "would create" if access.kind in CHANGING else ""
    if _tampers(access):
        return "could undermine"
    if access.kind is Kind.GIVE:
        return "" if before.is_folder(path) else "may change"
    return "would change" if access.kind in (Kind.WRITE, Kind.EDIT) else ""


def _tampers(access: Access) -> bool:
    return access.kind not in CHANGING and access.program in shipped_table("guard")["tampering"]


def _spellings(path: str, cwd: str, files: View) -> tuple[str, str, str]:
    """As typed, with its folders resolved, and wholly resolved."""
    link = files.resolve(path, cwd, follow=False)
    target = files.resolve(link) if files.entry(link) == LINK else link
    return normalised(join(cwd, path)), link, target


def _reaches(access: Access, folder: str, path: str, files: View) -> bool:
    """Whether an access to a folder, or to a link to one, extends to a path in it."""
    if not files.exists(path):
        return False
    if access.kind is Kind.MOVE or files.entry(folder) == LINK:
        return True
    if (tree := access.tree) is None:
        return False
    name = relative_to(path, folder)
    if (members := tree.members()) is not None:
        return any(is_within(each, name) and tree.takes(each) for each in members)
    return tree.reaches(name, folder=files.is_folder(path))


def spares_hooks(request: Request, path: str, files: View) -> bool:
    if request.tool not in (Tool.WRITE, Tool.EDIT):
        return False
    before = files.read(path) if files.exists(path) else ""
    if request.tool is Tool.WRITE and request.content:
        after = request.content
    elif request.tool is Tool.EDIT and request.replaced and request.replaced in before:
        after = before.replace(request.replaced, request.content)
    else:
        return False
    try:
        return _watched(before, path) == _watched(after, path)
    except (ValueError, AttributeError, RecursionError):
        return False  # a host ignores settings that it cannot parse, hooks and all


def _watched(text: str, path: str) -> list[object]:
    if path.endswith(".toml"):
        import tomllib  # late: few calls change such a file

        settings = tomllib.loads(text)
    else:
        settings = json.loads(text, parse_constant=_refuse) if text else {}
    values = []
    for dotted in shipped_table("guard")["hook_keys"]:
        table, _, key = dotted.rpartition(".")
        values.append((settings.get(table, {}) if table else settings).get(key))
    return values


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is JSON only to Python")
