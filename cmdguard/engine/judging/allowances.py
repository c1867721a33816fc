"""What may be done to a protected file all the same."""

from itertools import takewhile

from cmdguard.engine.case import Case
from cmdguard.engine.judging.reach import Hit
from cmdguard.model.access import CHANGING, READING, Access, Kind
from cmdguard.model.checkouts import checkout_of, is_generated, main_of
from cmdguard.model.files import FILE, LINK
from cmdguard.model.findings import Tool, Verdict
from cmdguard.model.globs import has_magic
from cmdguard.model.late import load
from cmdguard.model.paths import WINDOWS, is_within, lineage, name_of, parent_of
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import is_known
from cmdguard.secrets.inspection import InspectedPolicy

_USES_OF_BULK = frozenset(
    {Kind.RUN, Kind.LOAD, Kind.GIVE, Kind.WRITE, Kind.CREATE, Kind.DELETE, Kind.MOVE}
)


def verdict_on(access: Access, hit: Hit, case: Case, in_tree: bool) -> Verdict:
    """The verdict on an access that reaches this protected file."""
    path, protection = hit
    kind = access.kind
    if access.settings and is_settable(hit, case):
        return Verdict.PASS  # each setting is judged on its own
    if not protection.secret and not protection.read_only and _is_everyday_use(access, path, case):
        return Verdict.PASS
    if kind in (Kind.LOAD, Kind.PROBE) and access.in_script:
        return Verdict.PASS
    if kind in READING and _is_unmatched_pattern(access, path, case):
        return Verdict.PASS
    if kind is Kind.LOAD:
        return min(protection.verdict, case.policy.settings.load.verdict)
    if kind is Kind.REVEAL and protection.built_in:
        is_masked = load("engine.judging.rendering:is_masked")(path, case)
        return Verdict.PASS if is_masked else protection.verdict
    if kind is Kind.GIVE:
        exists = not access.elsewhere and case.files.entry(path) is not None
        return protection.verdict if exists else Verdict.PASS
    if access.destination and not protection.read_only and _stays_protected(access, hit, case):
        return Verdict.PASS
    if kind in CHANGING and _loses_nothing(access, hit, case, in_tree):
        return Verdict.PASS
    may_go = kind in CHANGING and protection.built_in and not in_tree
    if may_go and load("engine.judging.backups:is_expendable")(access, path, case):
        return Verdict.PASS
    return protection.verdict


def is_settable(hit: Hit, case: Case) -> bool:
    """`set` and `unset` work without seeing, which is no answer to a rule against any change."""
    path, protection = hit
    hidden = case.policy.listing(path)
    is_only_hidden = protection.built_in or bool(hidden and not hidden.built_in)
    return is_only_hidden and protection.rule.layer != "system"


def _is_unmatched_pattern(access: Access, path: str, case: Case) -> bool:
    """`*.pem` in a folder that has none names no file, though a rule matches it."""
    files = case.trace.files
    folder, _, name = path.rpartition("/")
    if access.elsewhere or case.files.is_partial or not has_magic(name) or files.entry(path):
        return False
    return bool(files.listing(folder))


def _is_everyday_use(access: Access, path: str, case: Case) -> bool:
    """Hidden dependency and build folders may still be run from, rebuilt and deleted."""
    if access.kind is Kind.REVEAL:
        return is_in_rebuilt(path, case)
    by_shell = case.request.tool in (Tool.BASH, Tool.POWERSHELL, Tool.DELETE)
    return by_shell and access.kind in _USES_OF_BULK and is_in_rebuilt(path, case)


def _loses_nothing(access: Access, hit: Hit, case: Case, in_tree: bool) -> bool:
    path, protection = hit
    kind = access.kind
    unseen = access.elsewhere or (case.files.is_partial and kind is not Kind.CREATE)
    in_history = in_tree and kind is Kind.EDIT  # git may restore a file that is not on disk
    if not unseen and not in_history and (not is_known(path) or case.files.entry(path) is None):
        if kind is Kind.MOVE:
            return False  # it could appear, and would then be readable under its new name
        creates = kind in (Kind.WRITE, Kind.CREATE)
        return not creates or protection.built_in or _is_copy_of_protected(path, case)
    if kind is Kind.CREATE:
        return not access.elsewhere or protection.built_in
    if kind is Kind.WRITE and _is_copy_of_protected(path, case):
        return _was_moved_aside(access, path, case) or is_copy_in_worktree(path, case)
    if kind is not Kind.DELETE or access.elsewhere or protection.read_only:
        return False
    if (in_tree or protection.built_in) and is_disposable(path, case):
        return not protection.built_in or not _is_only_copy(path, case)
    return in_tree and is_copy_in_worktree(path, case)


def _was_moved_aside(access: Access, path: str, case: Case) -> bool:
    """As in `mv .env .env.bak; npm test; mv .env.bak .env`."""
    earlier = takewhile(lambda each: each is not access, case.trace.accesses)
    moves = (each for each in earlier if each.kind is Kind.MOVE)
    return any(case.files.resolve(each.path, each.cwd, follow=False) == path for each in moves)


def _new_name(access: Access, path: str, case: Case) -> str:
    """Where a copy or move takes one of its files."""
    files = case.trace.files
    source = files.resolve(access.path, access.cwd, follow=access.follows_link)
    below = path[len(source) :] if path.startswith(source + "/") else ""
    return files.resolve(access.destination + below, access.cwd)


def _stays_protected(access: Access, hit: Hit, case: Case) -> bool:
    path, before = hit
    if access.elsewhere or not is_known(path):
        return False
    path = case.files.resolve(path, follow=False)
    new = _new_name(access, path, case)
    after = case.policy.listing(new)
    if not after or after.verdict < before.verdict or (before.secret and not after.secret):
        return False
    if after.built_in and not before.built_in:
        return False  # its content could then spare it
    becomes_disposable = is_in_rebuilt(new, case) and not is_in_rebuilt(path, case)
    if access.kind is Kind.MOVE and becomes_disposable:
        return False  # the only copy could then be deleted with that folder
    return in_one_repository(path, new, case)


def _is_copy_of_protected(path: str, case: Case) -> bool:
    files = case.trace.files
    for each in case.trace.accesses:
        new = each.destination and files.resolve(each.destination, each.cwd)
        old = new and is_within(path, new) and files.resolve(each.path, each.cwd) + path[len(new) :]
        if old and case.policy.forbids(old):
            return True
    return False


def is_rebuilt(folder: str, case: Case) -> bool:
    """A dependency or build folder, unless the project or the home folder is kept in it."""
    names = shipped_table("folders")
    name = name_of(folder)
    is_listed = name in names["dependency"] or name in names["build"]
    is_listed = is_listed or name.endswith(tuple(names["build_endings"]))
    return is_listed and not any(is_within(own, folder) for own in _own_folders(case))


def is_in_rebuilt(path: str, case: Case) -> bool:
    return any(is_rebuilt(folder, case) for folder in lineage(path))


def is_disposable(path: str, case: Case) -> bool:
    """In a build folder, or in a temporary one that has nothing to do with the project."""
    if is_in_rebuilt(parent_of(path), case):
        return True
    chosen = case.environ.get("TEMP" if WINDOWS else "TMPDIR", "/tmp")
    roots = {case.files.resolve(each) for each in (*shipped_table("folders")["temporary"], chosen)}
    outermost = next(
        (each for each in reversed(lineage(path)[1:]) if parent_of(each) in roots), None
    )
    return bool(outermost) and not any(
        is_within(own, str(outermost)) or is_within(path, own) for own in _own_folders(case)
    )


def holds_no_original(folder: str, case: Case) -> bool:
    """A build folder may have been given a key that is nowhere else, so it is looked into."""
    is_built = name_of(folder) in shipped_table("folders")["build"] and is_generated(
        f"{name_of(folder)}/"
    )
    return is_rebuilt(folder, case) and not (is_built and isinstance(case.policy, InspectedPolicy))


def _is_only_copy(path: str, case: Case) -> bool:
    """Of the files in the project's build folders."""
    policy = case.policy
    below = path.removeprefix(policy.root)
    if not isinstance(policy, InspectedPolicy) or below == path or not is_generated(below):
        return False
    others = load("secrets.facts:possible_originals")(policy, path)
    originals = [each for each in others if not is_in_rebuilt(each, case)]
    return case.files.entry(path) == FILE and not _is_spare(path, originals, case)


def is_copy_in_worktree(path: str, case: Case) -> bool:
    """Whether the main checkout has its twin."""
    files = case.files
    worktree = checkout_of(files, path)
    main = main_of(files, worktree)
    if worktree == main:
        return False
    return files.entry(path) == LINK or _is_spare(path, [main + path[len(worktree) :]], case)


def _is_spare(path: str, originals: list[str], case: Case) -> bool:
    """Where only names are judged, sizes must do."""
    files = case.files
    if isinstance(case.policy, InspectedPolicy):
        return bool(load("secrets.facts:is_spare_copy")(case.policy, path, originals))
    return any(
        files.entry(each) == FILE and files.size(each) == files.size(path) for each in originals
    )


def in_one_repository(first: str, second: str, case: Case) -> bool:
    if all(is_within(path, case.policy.root) for path in (first, second)):
        return case.policy.root not in ("/", case.policy.home)
    files = case.trace.files
    mains = {main_of(files, checkout_of(files, path)) for path in (first, second)}
    return len(mains) == 1 and mains != {""}


def _own_folders(case: Case) -> tuple[str, ...]:
    return case.policy.root, case.policy.start, case.policy.home
