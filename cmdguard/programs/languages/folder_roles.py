"""Roles of the calls that list folders. They give only the names that could change a verdict."""

from __future__ import annotations

from posixpath import join

from cmdguard.model import globs
from cmdguard.model.files import FILE, FOLDER
from cmdguard.model.storage import shipped_table
from cmdguard.model.values import UNKNOWN, blurred, is_known
from cmdguard.programs.languages.language import role
from cmdguard.programs.languages.things import Foreign, Items, fold, leaves, list_of, only, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.programs.effects import Call
    from cmdguard.programs.languages.flow import Flow
    from cmdguard.programs.languages.things import Arguments, Value

    Outline = dict[str, tuple[list[str], list[str]]]  # by relative prefix: folders and files

_ORDINARY = 6  # how many names stand for those that no rule could cover


@role
def names(flow: Flow, args: Arguments) -> Value:
    listed = _below if args.is_set("recursive") else _listing
    folders = args.get(0, "path") or (".",)
    return fold(lambda folder: list_of(listed(flow.process.call, folder))[0], folders)


@role
def open_folder(flow: Flow, args: Arguments) -> Value:
    """Perl's `opendir`, whose handle then stands for the names."""
    for handle in only(Foreign, args.get(0)):
        flow.bind(handle.name, flow.apply("names", args.get(1)))
    return ()


@role
def children(flow: Flow, args: Arguments) -> Value:
    """The paths in a folder."""
    return flow.apply("glob_within", args.get(0, "path") or (".",), ("*",))


@role
def descendants(flow: Flow, args: Arguments) -> Value:
    pattern = flow.apply("path", ("**",), tuple(only(str, args.get(1, "pattern"))) or ("*",))
    return flow.apply("glob_within", args.get(0), pattern)


@role
def walk(flow: Flow, args: Arguments) -> Value:
    return fold(lambda root: _Walk(root, _outline(flow.process.call, root)), args.get(0, "top"))


class _Walk(Items):
    """As `os.walk`: a loop may drop folders from a row, which are then not entered."""

    def __init__(self, root: str, outline: Outline) -> None:
        self._root = root
        self._outline = outline
        super().__init__(self.in_turn())

    def in_turn(self) -> Iterator[Value]:
        pending = [""] if self._outline else []
        while pending:
            prefix = pending.pop()
            folders, files = self._outline[prefix]
            row = [(join(self._root, prefix).rstrip("/"),), list_of(folders), list_of(files)]
            yield (Items(row),)
            left = texts(leaves(row[1])) if only(Items, row[1])[0].values else []
            pending += [f"{prefix}{name}/" for name in folders if name in left or UNKNOWN in left]


@role
def glob(flow: Flow, args: Arguments) -> Value:
    """Its wildcards pass over names that begin with a dot."""
    call, hidden = flow.process.call, args.is_set("include_hidden", "dot")
    return fold(lambda pattern: _matches(call, pattern, hidden), args.get(0, "pathname"))


@role
def glob_within(flow: Flow, args: Arguments) -> Value:
    def found(folder: str, pattern: str) -> Items:
        return _matches(flow.process.call, join(globs.escape(folder), pattern), True)

    return fold(found, args.get(0), args.get(1, "pattern"))


def _matches(call: Call, pattern: str, hidden: bool) -> Items:
    if not is_known(pattern):
        return Items([(pattern.replace("*", UNKNOWN),)])
    found = ["/" if pattern.startswith("/") else ""]
    head, deep, tail = pattern.partition("**")
    for part in filter(None, head.split("/")):
        found = [join(each, name) for each in found for name in _fitting(call, each, part, hidden)]
    if deep:
        wanted = tail.lstrip("/") or "*"
        depth = wanted.count("/") + 1
        found = [
            join(root, name)
            for root in found
            for name in _below(call, root or ".", wanted.rpartition("/")[2])
            if globs.matches(wanted, "/".join(name.split("/")[-depth:]))
            and (hidden or wanted.startswith(".") or "/." not in f"/{name}")
        ]
    existing = [name for name in found if call.files.exists(name, call.cwd)]
    return Items([(name.removeprefix("./"),) for name in existing])


def _fitting(call: Call, folder: str, part: str, hidden: bool) -> list[str]:
    if not globs.has_magic(part):
        return [part.replace("\\", "")]
    shows_dots = hidden or part.startswith(".")
    return [name for name in _listing(call, folder or ".", part) if shows_dots or name[0] != "."]


def _listing(call: Call, folder: str, pattern: str = "*") -> list[str]:
    if not is_known(folder):
        return [blurred(folder)]
    call.files.deadline.check()
    resolved = call.files.resolve(folder, call.cwd)
    entries = call.files.listing(resolved)
    fitting = [name for name in entries if globs.matches(pattern, name)]
    plain = sorted([name for name in fitting if entries[name] == FILE])
    others = [name for name in fitting if entries[name] != FILE and _is_own(name)]
    return sorted({*plain[:_ORDINARY], *call.files.guarded.suspects(resolved, plain), *others})


def _below(call: Call, root: str, pattern: str = "*") -> list[str]:
    outline = _outline(call, root, pattern)
    return [prefix + name for prefix, (_, files) in outline.items() for name in files]


def _outline(call: Call, root: str, pattern: str = "*") -> Outline:
    """The first folders with files that fit, those with suspects, and the ways to them."""
    outline: Outline = {}
    if not call.files.is_folder(root, call.cwd):
        return outline
    outline[""] = ([], [])
    for prefix, folder, entries in call.files.walk(join(call.cwd, root), _is_own):
        files = [name for name, entry in entries.items() if entry != FOLDER]
        kept = call.files.guarded.suspects(folder, files)
        if len(outline) < _ORDINARY:
            kept = [*kept, *[name for name in files if globs.matches(pattern, name)][:_ORDINARY]]
        if kept:
            _open_way(outline, prefix)
            outline[prefix][1].extend(sorted(set(kept)))
    return outline


def _open_way(outline: Outline, prefix: str) -> None:
    parent = ""
    for name in prefix.split("/")[:-1]:
        if (child := f"{parent}{name}/") not in outline:
            outline[parent][0].append(name)
            outline[child] = ([], [])
        parent = child


def _is_own(folder: str) -> bool:
    name = folder.rpartition("/")[2]
    return name != ".git" and name not in shipped_table("folders")["dependency"]
