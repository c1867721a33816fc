"""Chooses what a narrowed search leaves out: files, whole folders, or the policy's patterns."""

from __future__ import annotations

from cmdguard.model import globs
from cmdguard.model.access import Exclusion
from cmdguard.model.files import join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.policy.lists import Pattern
    from cmdguard.policy.patterns import Segment
    from cmdguard.policy.policy import Policy

_MOST_LISTED = 12  # exclusions, beyond which patterns stand in for files


def for_files(policy: Policy, root: str, top: str, paths: list[str]) -> list[Exclusion]:
    """`root` is the searched folder as typed and `top` as resolved; `paths` are relative to it."""
    covering: dict[str, str] = {"": ""}

    def outermost_protected(folder: str) -> str:
        if folder not in covering:
            above = outermost_protected(folder.rpartition("/")[0])
            protection = above or policy.protection(join(top, folder), folder=True)
            covering[folder] = above or (folder if protection else "")
        return covering[folder]

    folders = {path: outermost_protected(path.rpartition("/")[0]) for path in sorted(paths)}
    files = [path for path, folder in folders.items() if not folder]
    chosen = [
        Exclusion(root, each, folder=True) for each in dict.fromkeys(folders.values()) if each
    ]
    if len(files) > _MOST_LISTED:
        for pattern in by_pattern(policy, root, top) or ():
            others = [f for f in files if not globs.matches(pattern.path, f.rpartition("/")[2])]
            if not pattern.folder and len(files) - len(others) > 2:
                chosen, files = [*chosen, pattern], others
    return chosen + [Exclusion(root, file) for file in files]


def by_pattern(policy: Policy, root: str, top: str) -> list[Exclusion] | None:
    """Names that between them cover all that is protected; None if a rule has no such name."""
    scope, chosen = policy.scopes.at(top), []
    for rules in (*scope.lists, *scope.gitignores):
        for pattern in rules.patterns() if rules.reads else ():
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
