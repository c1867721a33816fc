"""Chooses what a narrowed search leaves out: files, whole folders, or the policy's patterns."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cmdguard.engine.case import Case
from cmdguard.model import globs
from cmdguard.model.access import Access, Exclusion, Tree
from cmdguard.model.findings import Tool
from cmdguard.model.paths import join, name_of
from cmdguard.model.patterns import Segment
from cmdguard.policy.paths.rules import Pattern
from cmdguard.policy.policy import Policy

_MOST_LISTED = 12  # exclusions, beyond which patterns stand in for files


class _Folders:
    """Finds the outermost protected folder on the way to a file."""

    def __init__(self, policy: Policy, top: str) -> None:
        self._policy = policy
        self._top = top
        self._known = {"": ""}

    def holding(self, path: str) -> str:
        folder = path.rpartition("/")[0]
        if folder not in self._known:
            above = self.holding(folder)
            protected = above or self._policy.protection(join(self._top, folder), folder=True)
            self._known[folder] = above or (folder if protected else "")
        return self._known[folder]


def _most_named(access: Access) -> int:
    """How many files of a protected folder are excluded one by one, before the whole folder is.

    To exclude `secrets` from an archive would also drop its `src/secrets`.
    """
    return _MOST_LISTED if access.unpacks_blindly else 0


class FewPerFolder(Tree):
    """A narrowed call's tree, in which the first files stand for all of a protected folder."""

    def __init__(self, tree: Tree, policy: Policy, top: str, access: Access) -> None:
        self.follows_links = tree.follows_links
        self._tree = tree
        self._folders = _Folders(policy, top)
        self._most = _most_named(access)
        self._counts: Counter[str] = Counter()
        self._reached: set[str] = set()

    def members(self) -> Iterable[str] | None:
        return self._tree.members()

    def enters(self, folder: str) -> bool:
        return not folder.startswith(tuple(self._reached)) and self._tree.enters(folder)

    def takes(self, file: str) -> bool:
        folder = self._folders.holding(file)
        if folder + "/" in self._reached or not self._tree.takes(file):
            return False
        self._counts[folder] += 1
        if folder and self._counts[folder] > self._most:
            self._reached.add(folder + "/")
        return True


def for_files(case: Case, access: Access, top: str, paths: list[str]) -> list[Exclusion]:
    """`top` is the access's folder, resolved, and `paths` are relative to it."""
    policy, root = case.policy, access.path
    holding = _Folders(policy, top).holding
    counts = Counter(map(holding, sorted(paths)))
    whole = [each for each, count in counts.items() if each and count > _most_named(access)]
    files = [path for path in sorted(set(paths)) if holding(path) not in whole]
    chosen = [Exclusion(root, each, folder=True) for each in whole]
    if access.unpacks_blindly:
        return chosen + [Exclusion(root, each, case.files.is_folder(each, top)) for each in files]
    if len(files) > _MOST_LISTED:
        for pattern in by_pattern(policy, root, top) or ():
            others = [f for f in files if not globs.matches(pattern.path, name_of(f))]
            if not pattern.folder and len(files) - len(others) > 2:
                chosen, files = [*chosen, pattern], others
    return chosen + [Exclusion(root, file) for file in files]


def by_pattern(policy: Policy, root: str, top: str) -> list[Exclusion] | None:
    """Names that between them cover all that is protected; None if a rule has no such name."""
    scope, chosen = policy.scopes.at(top), []
    for rules in (*scope.lists, *scope.gitignores):
        for pattern in rules.patterns if rules.kind.reads else ():
            if pattern.lifts:
                continue
            names = list(_names(pattern, files_only=rules.file.layer == "built-in"))
            if not names:
                return None
            chosen += [Exclusion(root, name, folder, pattern=True) for name, folder in names]
    return list(dict.fromkeys(chosen))


def _names(pattern: Pattern, *, files_only: bool) -> Iterator[tuple[str, bool]]:
    """Patterns for one name, each with whether it is a folder's."""
    names = [_glob(segment) for segment in pattern.segments]
    named = [name for name in names if name != "*"]
    if not named:
        return
    if names[-1] == "*" or pattern.folders_only:
        yield named[-1], True
    elif named[-2:-1] and named[-2].startswith("."):  # `.kube` rather than every `config`
        yield named[-2], True
    else:
        yield named[-1], False
        if not files_only:
            yield named[-1], True


def _glob(segment: Segment) -> str:
    if segment is None:
        return "*"
    if isinstance(segment, str):
        return "".join(["?" if char in "\\*?[]{}" else char for char in segment])
    start, end, inner, _ = segment
    return "*".join(map(_glob, [start, inner, end] if inner else [start, end]))


def excludes_all(case: Case, access: Access) -> bool:
    """Whether a search is already narrowed by pattern, with nothing that lets a file back in."""
    tree, request = access.tree, case.request
    patterns = by_pattern(case.policy, access.path, case.files.resolve(access.path, access.cwd))
    if tree is None or access.narrower is None or patterns is None:
        return False
    edits = access.narrower.exclude(patterns)
    written = " " + request.glob if request.tool is Tool.GREP else access.span.source.text
    samples = [each.path.replace("*", "x") + "/x" * each.folder for each in patterns]
    is_spelled = bool(edits) and "".join([edit.text for edit in edits[-len(patterns) :]]) in written
    return is_spelled and not any(tree.reaches(sample) for sample in samples)
