"""What a command does to a file. An access states a fact; the engine gives the verdict."""

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from cmdguard.model.paths import folders_above
from cmdguard.model.values import NOWHERE, Span


class Kind(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python, and each access is in many sets

    READ = "read"
    PROBE = "probe"  # reads, and tells only an exit status: `grep -q`
    LOAD = "load"  # reads into shell variables
    RUN = "run"  # runs as a script
    REVEAL = "reveal"  # sends variables that were loaded from it to output or a file
    COPY = "copy"  # to `destination`, or without one into an archive or an upload
    MOVE = "move"
    WRITE = "write"  # creates, overwrites or appends
    EDIT = "edit"  # changes in place, if it exists
    CREATE = "create"  # writes only if it is absent: `cp -n`, `touch`
    DELETE = "delete"
    USE = "use"  # uses without printing: `ssh -i`
    LIST = "list"  # sees the name or metadata only
    GIVE = "give"  # is an argument whose meaning is not known


READING = frozenset({Kind.READ, Kind.PROBE, Kind.LOAD, Kind.RUN, Kind.REVEAL, Kind.COPY, Kind.GIVE})
CHANGING = frozenset({Kind.MOVE, Kind.WRITE, Kind.EDIT, Kind.CREATE, Kind.DELETE})


class Tree:
    """Which files under a folder a recursive program reaches: by default, all.

    Paths are relative to that folder. The engine walks only for protected files, so `takes` is
    asked about few of them.
    """

    follows_links = False

    def members(self) -> Iterable[str] | None:
        """The files, where something other than the disk lists them: git's index, a source tree."""
        return None

    def enters(self, folder: str) -> bool:
        return True

    def takes(self, file: str) -> bool:
        return True

    def reaches(self, path: str, *, folder: bool = False) -> bool:
        """Whether a walk would come to this file or folder, were it there."""
        last_step = self.enters if folder else self.takes
        return all(map(self.enters, folders_above(path))) and last_step(path)


WHOLE_TREE = Tree()


class Edit(NamedTuple):
    """Text to put in place of a span. An empty span inserts."""

    span: Span
    text: str


class Exclusion(NamedTuple):
    """What a search should leave out."""

    root: str  # the searched folder, as typed
    path: str  # relative to it
    folder: bool = False
    pattern: bool = False  # `path` is a shell pattern for names at any depth


class Narrower:
    """Spells the exclusions of one search in its own program's syntax."""

    is_exact = False  # it never leaves out an ordinary file of the same name as well

    def exclude(self, exclusions: Sequence[Exclusion]) -> Sequence[Edit]:
        """Edits that leave out at least these; none if that cannot be said."""
        raise NotImplementedError


class Lister(Narrower):
    """A program that has listed files, and so can narrow a search that is handed their names."""

    is_exact = True
    root: str  # the listed folder, as typed

    def has_listed(self, path: str, cwd: str) -> bool:
        raise NotImplementedError


class Access(NamedTuple):
    kind: Kind
    path: str  # as typed, perhaps with unknown parts
    cwd: str  # likewise
    program: str = ""  # as a person would say: "cat", "git show", ">>"; none for an unknown tool
    span: Span = NOWHERE
    tree: Tree | None = None  # set if the program recurses, should the path be a folder
    destination: str = ""  # the path's whole new name, after a copy or move
    narrower: Narrower | None = None  # set on searches, patch listings and blind unpacking
    elsewhere: bool = False  # on another machine or in a container, so known only by name
    in_script: bool = False
    settings: tuple[str, ...] = ()  # what `set`, `unset` and `replace` are given, but for the file
    of_any_version: bool = False  # git may take the file from its history or its index
    commits: bool = False  # git stages or commits the file
    instead: str = ""  # how its program can be told to leave the file alone, as a sentence

    @property
    def unpacks_blindly(self) -> bool:
        """It writes the members of an archive that could not be listed."""
        return self.kind is Kind.WRITE and self.narrower is not None

    @property
    def follows_link(self) -> bool:
        """Whether a link in the path's last place stands for its target."""
        return self.kind is not Kind.DELETE and self.kind is not Kind.MOVE
