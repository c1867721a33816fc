"""Judges accesses: which of those that reach a protected file are refused."""

import re
from collections.abc import Iterator
from itertools import islice

from cmdguard.engine.case import Case
from cmdguard.engine.judging.allowances import holds_no_original, verdict_on
from cmdguard.engine.judging.reach import (
    OVERWRITES,
    Hit,
    actor_of,
    finding_about,
    names_of,
    protected_under,
)
from cmdguard.engine.narrowing.exclusions import FewPerFolder, excludes_all
from cmdguard.model import globs, limits
from cmdguard.model.access import CHANGING, READING, Access, Kind, Tree
from cmdguard.model.files import FOLDER, LINK
from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.late import load
from cmdguard.model.limits import LimitError
from cmdguard.model.paths import is_within, join, name_of, parent_of, relative_to
from cmdguard.model.values import OMITTED, UNKNOWN, is_known
from cmdguard.policy.policy import Protection
from cmdguard.secrets.inspection import InspectedPolicy

_HARMLESS = (Kind.USE, Kind.LIST)
_FILES_NAMED = 5  # for one access; one is enough to refuse it


def findings(case: Case) -> Iterator[Finding]:
    seen = set()
    # Named files come first, so that a long walk cannot use up the time before they are judged.
    accesses = _after_writes([*_with_moved_sources(case), *_in_new_checkouts(case)], case)
    for access, rewritten in sorted(accesses, key=lambda each: each[0].tree is not None):
        key = (access.kind, access.path, access.cwd, access.tree, access.destination, rewritten)
        # A change that one program may make, as `cmdguard set`, does not clear another's.
        program = access.program if access.kind in CHANGING else ""
        by = (program, access.in_script, access.elsewhere, access.of_any_version)
        if access.kind in _HARMLESS or not access.path or (key, by) in seen:
            continue
        seen.add((key, by))
        case.files.budget.check()
        yield from _about(access, case._replace(rewritten=rewritten) if rewritten else case)


def _after_writes(accesses: list[Access], case: Case) -> Iterator[tuple[Access, tuple[str, ...]]]:
    """Each access, with the files spared for their content that may have changed before it."""
    rewritten: tuple[str, ...] = ()
    for access in accesses:
        yield access, rewritten if access.kind in READING else ()
        if not isinstance(case.policy, InspectedPolicy):
            continue  # content spares nothing
        writes = access.kind in (Kind.WRITE, Kind.EDIT, Kind.GIVE) and not access.elsewhere
        if name := access.destination or (access.path if writes else ""):
            path = case.files.resolve(name, access.cwd)
            is_folder = (access.tree or access.kind is not Kind.GIVE) and case.files.is_folder(path)
            if path not in rewritten and (is_folder or case.policy.listing(path)):
                rewritten += (path,)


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
                    yield access._replace(path=old + path[len(new) :], narrower=None)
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
                    yield access._replace(path=old, tree=None, narrower=None)


def _about(access: Access, case: Case) -> Iterator[Finding]:
    names = names_of(access, case)
    if OMITTED in names[-1] and not access.elsewhere:
        if case.trace.files.is_vouched_for(names[-1]):
            return
        yield from islice(_as_patterns(access, names, case), _FILES_NAMED)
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
    if UNKNOWN in name_of(names[-1]) and access.kind is not Kind.GIVE:
        yield from _about_unknown(access, case)


class _Fitting(Tree):
    """The files that a stand-in for a list's omitted items could name."""

    def __init__(self, access: Access, stand_in: str) -> None:
        self.follows_links = access.follows_link
        glob = re.sub(f"(?:{OMITTED}/?)+", "*", globs.escape(stand_in))
        self._globs = [glob, f"{glob}/*"] if access.tree else [glob]

    def takes(self, file: str) -> bool:
        return any(globs.matches(glob, file) for glob in self._globs)


def _as_patterns(access: Access, names: list[str], case: Case) -> Iterator[Finding]:
    """Part of the path comes from a list that was too long to follow, so it may be anything."""
    files = case.trace.files
    for name in names:
        if OMITTED not in name or UNKNOWN in name or files.is_vouched_for(name):
            continue
        folder = parent_of(name.partition(OMITTED)[0] + "_")
        tree = _Fitting(access, relative_to(name, folder))
        for hit in protected_under(
            folder, tree, files, lambda path: _protection(path, access, case)
        ):
            if finding := _finding(access._replace(narrower=None), hit, case, in_tree=False):
                doubt = "if it is in a list that is too long to check"
                yield finding._replace(summary=f"{finding.summary}, {doubt}")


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
        summary = f"cannot tell which file {actor_of(access)} would read"
        remedy = "Spell out the path."
        yield Finding(setting.verdict, "unknown-path", summary, access.span, setting.rule, remedy)


def _protection(path: str, access: Access, case: Case, folder: bool = False) -> Protection | None:
    """A file's content spares it only where the access meets that very content."""
    policy = case.policy
    is_other = access.elsewhere or any(is_within(path, each) for each in case.rewritten)
    ask = policy.listing if is_other else policy.protection
    if access.kind is Kind.MOVE:
        return ask(path, folder=folder) or ask(path, changing=True, folder=folder)
    found = ask(path, changing=access.kind in CHANGING, folder=folder)
    if not found and access.of_any_version and (listed := policy.listing(path, folder=folder)):
        return None if load("secrets.facts:was_always_harmless")(policy, path) else listed
    return found


def _finding(access: Access, hit: Hit, case: Case, in_tree: bool) -> Finding | None:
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
            yield from _in_tree(access._replace(narrower=None), access.tree, name, case)


def _is_likely_folder(guess: str, access: Access, case: Case) -> bool:
    """For `tar c "$X/services"`, but not for `tar c "$X/"`, whose known part says nothing."""
    _, unknown, known = access.path.rpartition(UNKNOWN)
    in_project = is_within(guess, case.policy.root)
    return bool(unknown and known.strip("./")) and in_project and case.files.is_folder(guess)


def _in_tree(access: Access, tree: Tree, root: str, case: Case) -> Iterator[Finding]:
    if access.kind is Kind.PROBE and access.in_script:
        return
    removes = access.kind in (Kind.DELETE, Kind.MOVE)
    is_search = access.narrower is not None
    hits = protected_under(
        root,
        FewPerFolder(tree, case.policy, root, access) if is_search else tree,
        case.trace.files,
        lambda path: _protection(path, access, case),
        links=removes,
        skips=lambda folder: access.kind is Kind.DELETE and holds_no_original(folder, case),
    )
    found = filter(None, (_finding(access, hit, case, in_tree=True) for hit in hits))
    yield from _searched(found, access, case) if is_search else islice(found, _FILES_NAMED)


def _searched(found: Iterator[Finding], access: Access, case: Case) -> list[Finding]:
    """A search whose files cannot be listed is one finding with no file, which patterns narrow."""
    findings: list[Finding] = []
    try:
        with case.files.budget.share(limits.SEARCH_SHARE):
            for finding in found:
                findings.append(finding)
                limits.check(len(findings), limits.FILES_EXCLUDED, "protected files")
    except LimitError:
        if access.unpacks_blindly:  # patterns would drop the archive's own certificates and keys
            summary = f"{actor_of(access)} {OVERWRITES.format('more files than it can check')}"
            finding = Finding(Verdict.DENY, "unpack", summary, access.span, access=access)
            return [finding._replace(remedy=access.instead)]
        if excludes_all(case, access):
            return []
        summary = f"{actor_of(access)} would search more files than cmdguard can check"
        verdict = findings[0].verdict if findings else Verdict.ASK
        return [Finding(verdict, "search", summary, access.span, access=access)]
    return findings
