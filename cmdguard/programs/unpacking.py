"""What unpacking an archive writes: its members, or any file if it cannot be listed."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from cmdguard.model import limits
from cmdguard.model.access import WHOLE_TREE, Edit, Exclusion, Kind, Narrower, Tree
from cmdguard.model.checkouts import checkout_of, is_tracked
from cmdguard.model.globs import has_magic
from cmdguard.model.limits import LimitError
from cmdguard.model.paths import join, relative_to
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import UNKNOWN, Arg, is_known
from cmdguard.model.view import Candidates
from cmdguard.programs.effects import Call, Effect, MakeFolder

_INSTEAD = (
    "The archive holds that file. Leave it out (`tar --exclude=NAME`, `unzip -x PATH`), or unpack"
    " into an empty folder."
)
_INSTEAD_OF_UNLISTED = (
    "Unpack it into an empty folder. A zip or tar archive can also be listed, if it is on disk"
    " before the command starts."
)

Exclude = Callable[[Sequence[Exclusion]], Sequence[Edit]]


class Unpacking(NamedTuple):
    """What a program is told to do with an archive's members."""

    folder: Arg
    named: Sequence[str] = ()  # with none, all
    unexcluded: Tree = WHOLE_TREE
    strips: int = 0  # leading folders of each name
    flattens: bool = False
    overwrites: bool = True
    prints: bool = False
    exclude: Exclude | None = None  # if it can be told to leave members out

    def takes(self, name: str) -> bool:
        return _is_named(name, self.named) and self.unexcluded.reaches(name)

    def renamed(self, name: str) -> str:
        """To "" if it is dropped."""
        return "/".join(name.split("/")[-1 if self.flattens else self.strips :])


class Unpacker(Narrower):
    """A program whose archive could not be listed."""

    is_exact = True  # what else it leaves out cannot be known

    def __init__(self, exclude: Exclude | None, is_awaited: bool) -> None:
        self._exclude = exclude
        self.is_awaited = is_awaited  # the command itself fetches or makes the archive

    def exclude(self, exclusions: Sequence[Exclusion]) -> Sequence[Edit]:
        return self._exclude(exclusions) if self._exclude else []


class _Members(Tree):
    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(sorted(names))

    def members(self) -> Iterable[str]:
        return self._names

    def takes(self, file: str) -> bool:
        return file in self._names


class _AnyMember(Tree):
    """The files on which some member could land."""

    def __init__(self, how: Unpacking, tops: Container[str]) -> None:
        self._how = how
        self._tops = tops  # the folders in the destination that count
        self._named = [how.renamed(each) or "." for each in how.named]
        self._starts = ["", f"{UNKNOWN}/"] if how.flattens else [f"{UNKNOWN}/" * how.strips]

    def enters(self, folder: str) -> bool:
        if self._how.flattens or _top(folder) not in self._tops:
            return False
        leads_on = _is_named(folder, self._named) or any(
            has_magic(each) or f"{folder}/" in each for each in self._named
        )
        return leads_on and self._is_unexcluded(f"{folder}/{UNKNOWN}")

    def takes(self, file: str) -> bool:
        return _is_named(file, self._named) and self._is_unexcluded(file)

    def _is_unexcluded(self, path: str) -> bool:
        return any(self._how.unexcluded.reaches(start + path) for start in self._starts)


def _is_named(name: str, named: Sequence[str]) -> bool:
    plain = name.removeprefix("./")
    patterns = [each.removeprefix("./").rstrip("/") for each in named]
    return not patterns or any(
        not is_known(each) or each in ("", ".", plain) or fnmatchcase(f"{plain}/", f"{each}/*")
        for each in patterns
    )


def listed(call: Call, archive: str) -> Candidates:
    """Empty and complete for an archive that is not there yet, or is about to be replaced."""
    files, names = call.files, []
    typed = call.piped_file if archive == "-" else archive
    path = files.resolve(typed, call.cwd)
    if not typed or not is_known(path) or call.is_changed(path) or files.guarded.forbids(path):
        return Candidates([], True)
    try:
        with files.budget.share(limits.ARCHIVE_SHARE):
            for name in files.archived(path, files.budget):
                names.append(name)
                limits.check(len(names), limits.WORDS, "members of an archive")
    except LimitError:
        return Candidates(names, False)
    # A file in a format that cannot be listed has no names either.
    return Candidates(names, bool(names) or not files.exists(path))


def unpacked(call: Call, listing: Candidates, how: Unpacking) -> Iterator[Effect]:
    files, folder = call.files, how.folder
    # Without a listing, only the named members are known.
    taken = list(filter(how.takes, listing.items or how.named))
    if how.prints:
        for name in files.shortened(taken, call.cwd, 0).items if listing.items else taken:
            yield call.access(Kind.READ, folder.derive(name), elsewhere=True)
        return
    root = files.resolve(folder, call.cwd)
    present = files.listing(root)
    names = {name for each in taken if (name := _below(how.renamed(each)))}
    if not how.overwrites:
        names -= {name for name in names if _top(name) in present and files.exists(name, root)}
    mingling = [name for name in names if _mingles(name, present)]
    # A large archive that starts with one new folder is taken to keep to it.
    is_apart = listing.items and not mingling and len(set(map(_top, names))) == 1
    is_awaited = not listing.items and (call.piped or (listing.complete and not call.is_first))
    if (is_awaited or not listing.complete) and present and how.overwrites and not is_apart:
        yield from _anything(call, how, is_awaited)
    write = call.access(Kind.WRITE, folder)._replace(instead=_INSTEAD)
    # Policy files are mostly hidden and near the top, and only a write of its own shows a new one.
    mingling.sort(key=lambda name: ("/." not in f"/{name}", name.count("/"), name))
    singles = (mingling[: limits.ITEMS] if present else []) if listing.items else sorted(names)
    for name in singles:
        yield write._replace(path=join(folder, name).removeprefix("./"))
    if listing.items:
        yield MakeFolder(folder)
        yield write._replace(tree=_Members(names - {*singles}))


def _anything(call: Call, how: Unpacking, is_awaited: bool) -> Iterator[Effect]:
    """What the project's own scripts unpack is their affair, as it is for any other program."""
    files, script = call.files, call.argv[0].span.source.file
    places = [files.resolve(script, cwd) for cwd in (call.cwd, files.context.cwd) if script]
    if any(not files.made(each) and is_tracked(files, each) for each in places):
        return
    root, start = files.resolve(how.folder, call.cwd), files.resolve(files.context.cwd)
    tops: Container[str] = files.listing(root)
    if root in map(files.resolve, shipped_table("folders")["temporary"]):  # others' scratch folders
        tops = [relative_to(checkout_of(files, start) or start, root)]
    unpacker = Unpacker(how.exclude, is_awaited)
    write = call.access(Kind.WRITE, how.folder, tree=_AnyMember(how, tops), narrower=unpacker)
    yield write._replace(instead=_INSTEAD_OF_UNLISTED)


def _top(name: str) -> str:
    return name.partition("/")[0]


def _mingles(name: str, present: Container[str]) -> bool:
    """False for a file in a new, ordinary folder."""
    return _top(name) in present or name.startswith(".") or "/" not in name


def _below(name: str) -> str:
    """Archivers keep a member inside the folder, wherever its name points."""
    return "/".join([part for part in name.split("/") if part not in ("", ".", "..")])
