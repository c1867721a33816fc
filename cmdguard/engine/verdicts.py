"""Judges accesses: which of those that reach a protected file are refused."""

from __future__ import annotations

from itertools import islice

from cmdguard.engine.reach import names_of, protected_under
from cmdguard.model.access import CHANGING, READING, Kind
from cmdguard.model.files import FOLDER, LINK, is_within, join
from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.limits import Deadline, LimitError
from cmdguard.model.values import UNKNOWN, is_known, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.engine.case import Case
    from cmdguard.engine.reach import Hit
    from cmdguard.model.access import Access, Tree
    from cmdguard.policy.policy import Protection

_HARMLESS = (Kind.USE, Kind.LIST)
_FILES_NAMED = 5  # for one access; one is enough to refuse it
_FILES_EXCLUDED = 500  # beyond this, a search is narrowed by pattern


def findings(case: Case) -> Iterator[Finding]:
    seen = set()
    # Named files come first, so that a long walk cannot use up the time before they are judged.
    accesses = [*_with_moved_sources(case), *_in_new_checkouts(case)]
    for access in sorted(accesses, key=lambda each: each.tree is not None):
        key = (access.kind, access.path, access.cwd, access.tree, access.destination)
        if access.kind in _HARMLESS or not access.path or (key, access.in_script) in seen:
            continue
        seen.add((key, access.in_script))
        case.files.deadline.check()
        yield from _about(access, case)


def _with_moved_sources(case: Case) -> Iterator[Access]:
    """After `mv a b`, whatever reaches into `b` reaches the files that are now in `a`."""
    files = case.trace.files
    moves: dict[str, str] = {}
    for access in case.trace.accesses:
        yield access
        if moves and access.kind in READING and not access.elsewhere:
            path = files.resolve(access.path, access.cwd)
            for new, old in moves.items():
                if is_within(path, new):
                    yield access.replace(path=old + path[len(new) :], narrower=None)
        if access.destination and access.tree and files.is_folder(access.path, access.cwd):
            new = files.resolve(access.destination, access.cwd)
            moves[new] = files.resolve(access.path, access.cwd)


def _in_new_checkouts(case: Case) -> Iterator[Access]:
    """A walk over a clone that the command makes reaches the secrets that git tracks here."""
    originals: dict[str, str] = {}
    for access in case.trace.accesses:
        if access.kind is Kind.LIST and access.destination:
            originals[access.destination] = access.path
        elif originals and access.kind in READING and access.tree and not access.elsewhere:
            root = join(case.trace.files.resolve(access.path, access.cwd), "")
            members = access.tree.members()
            for new, old in originals.items():
                file = new.removeprefix(root)
                is_below = file != new and (members is None or file in members)
                if is_below and access.tree.reaches(file):
                    yield access.replace(path=old, tree=None, narrower=None)


def _about(access: Access, case: Case) -> Iterator[Finding]:
    names = names_of(access, case)
    entry = None if access.elsewhere else case.trace.files.entry(names[-1])
    if entry != FOLDER:
        for name in reversed(names):
            found = _protection(name, access, case)
            if found and (finding := _finding(access, (name, found), case, in_tree=False)):
                yield finding
                return
    if entry == FOLDER and access.tree:
        yield from _in_tree(access, access.tree, names[-1], case)
        yield from _through_link(access, access.tree, names, case)
    elif access.tree or (entry == FOLDER and access.kind is Kind.GIVE):
        yield from _by_folder_name(access, names, case)
    if not is_known(names[-1].rpartition("/")[2]) and access.kind is not Kind.GIVE:
        yield from _about_unknown(access, case)


def _through_link(access: Access, tree: Tree, names: list[str], case: Case) -> Iterator[Finding]:
    """If `~/.aws` is a link into a dotfiles folder, its files are protected only as typed."""
    typed, real = names[0], names[-1]
    if typed == real or not is_known(typed) or case.files.entry(typed) != LINK:
        return

    def only_as_typed(path: str) -> Protection | None:
        is_judged = _protection(case.files.resolve(path, follow=False), access, case)
        return None if is_judged else _protection(path, access, case)

    for path, found in islice(
        protected_under(typed, tree, case.files, only_as_typed), _FILES_NAMED
    ):
        hit = (real + path[len(typed) :], found)
        if finding := _finding(access, hit, case, in_tree=True):
            yield finding


def _about_unknown(access: Access, case: Case) -> Iterator[Finding]:
    setting = case.policy.settings.unknown_path
    if setting.verdict > Verdict.PASS and access.kind in READING:
        summary = f"cannot tell which file `{printable(access.program)}` would read"
        remedy = "Spell out the path."
        yield Finding(setting.verdict, "unknown-path", summary, access.span, setting.rule, remedy)


def _protection(path: str, access: Access, case: Case, folder: bool = False) -> Protection | None:
    policy = case.policy
    if access.kind is Kind.MOVE:
        return policy.protection(path, folder=folder) or policy.protection(
            path, changing=True, folder=folder
        )
    return policy.protection(path, changing=access.kind in CHANGING, folder=folder)


def _finding(access: Access, hit: Hit, case: Case, in_tree: bool) -> Finding | None:
    from cmdguard.engine.exceptions import verdict_on
    from cmdguard.engine.wording import finding_about

    verdict = verdict_on(access, hit, case, in_tree)
    return finding_about(access, hit, verdict, case, in_tree) if verdict > Verdict.PASS else None


def _by_folder_name(access: Access, names: list[str], case: Case) -> Iterator[Finding]:
    """A folder that cannot be walked, or is handed to an unknown program, counts by its name."""
    for name in reversed(names):
        found = _protection(name, access, case, folder=True)
        if not found and access.kind is not Kind.GIVE and case.trace.files.entry(name) is None:
            found = _protection(join(name, UNKNOWN), access, case)  # as in `.ssh/*`
        if found and (finding := _finding(access, (name, found), case, in_tree=False)):
            yield finding
            return
        if access.tree and _is_likely_folder(name, access, case):
            yield from _in_tree(access.replace(narrower=None), access.tree, name, case)


def _is_likely_folder(guess: str, access: Access, case: Case) -> bool:
    """For `tar c "$X/services"`, but not for `tar c "$X/"`, whose known part says nothing."""
    _, unknown, known = access.path.rpartition(UNKNOWN)
    in_project = is_within(guess, case.policy.root)
    return bool(unknown and known.strip("./")) and in_project and case.files.is_folder(guess)


def _in_tree(access: Access, tree: Tree, root: str, case: Case) -> Iterator[Finding]:
    from cmdguard.engine.exclusions import OnePerFolder
    from cmdguard.engine.folders import is_rebuilt

    if access.kind is Kind.PROBE and access.in_script:
        return
    removes = access.kind in (Kind.DELETE, Kind.MOVE)
    is_search = access.narrower is not None
    hits = protected_under(
        root,
        OnePerFolder(tree, case.policy, root) if is_search else tree,
        case.trace.files,
        lambda path: _protection(path, access, case),
        links=removes,
        barren=case.barren,
        skips=lambda folder: access.kind is Kind.DELETE and is_rebuilt(folder, case),
    )
    found = filter(None, (_finding(access, hit, case, in_tree=True) for hit in hits))
    yield from _searched(found, access, case) if is_search else islice(found, _FILES_NAMED)


def _searched(found: Iterator[Finding], access: Access, case: Case) -> list[Finding]:
    """A search of too large a tree is one finding with no file, which patterns can narrow."""
    files = case.trace.files
    deadline, files.deadline = files.deadline, Deadline(files.deadline.remaining() / 3)
    findings: list[Finding] = []
    try:
        for finding in found:
            findings.append(finding)
            if len(findings) > _FILES_EXCLUDED:
                raise LimitError(f"more than {_FILES_EXCLUDED} protected files")
    except LimitError:
        from cmdguard.engine.narrow import excludes_all

        if excludes_all(case, access):
            return []
        summary = f"`{printable(access.program)}` would search too large a tree to check each file"
        verdict = findings[0].verdict if findings else Verdict.ASK
        return [Finding(verdict, "search", summary, access.span, access=access)]
    finally:
        files.deadline = deadline
    return findings
