"""What a search leaves out: by ignore files, and by the exclusions that narrowing adds."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

from cmdguard.model import globs
from cmdguard.model.access import Edit, Exclusion, Narrower
from cmdguard.model.files import FILE, FOLDER
from cmdguard.model.paths import join, name_of, parent_of
from cmdguard.model.patterns import IgnoreList
from cmdguard.model.places import config_folder
from cmdguard.model.values import Arg, Span
from cmdguard.model.view import View
from cmdguard.programs.effects import Call
from cmdguard.programs.options import Parsed


class OptionNarrower(Narrower):
    """Puts them after the caller's own options, since the last filter that matches wins."""

    def __init__(self, call: Call, parsed: Parsed, spell: Callable[[Exclusion], str]) -> None:
        self._call = call
        self._parsed = parsed
        self._spell = spell

    def exclude(self, exclusions: Sequence[Exclusion]) -> Sequence[Edit]:
        parsed = self._parsed
        others = {
            id(word.span) for word in (*parsed.operands, parsed.separator) if word is not None
        }
        options = [word.span for word in self._call.argv if id(word.span) not in others]
        return insertions(self._call, options, map(self._spell, exclusions))


class OperandNarrower(Narrower):
    """For a program that cannot exclude: names a folder's other files and folders in its place."""

    is_exact = True

    def __init__(self, call: Call, operands: Sequence[Arg]) -> None:
        self._call = call
        self._operands = operands

    def exclude(self, exclusions: Sequence[Exclusion]) -> Sequence[Edit]:
        call, roots = self._call, {each.root for each in exclusions}
        if any(each.pattern for each in exclusions):
            return []
        left_out = {join(each.root, each.path) for each in exclusions}

        def words(operands: Iterable[str]) -> list[str]:
            kept = [
                path
                for each in operands
                for path in (self._others(each, left_out) if each in roots else [each])
            ]
            return kept and [*map(shlex.quote, kept), "/dev/null"]  # so that it names each file

        if not self._operands:
            return insertions(call, [call.argv[-1].span], words(["."]))
        spans = {each.span for each in self._operands if each in roots}
        texts = {
            span: words(each for each in self._operands if each.span is span) for span in spans
        }
        return [Edit(span, " ".join(text)) for span, text in texts.items()] * all(texts.values())

    def _others(self, folder: str, left_out: set[str]) -> Iterator[str]:
        files = self._call.files
        for name, entry in sorted(files.listing(files.resolve(folder, self._call.cwd)).items()):
            path = join(folder, name)
            if any(each.startswith(path + "/") for each in left_out):
                yield from self._others(path, left_out)
            elif path not in left_out and entry in (FILE, FOLDER):
                yield path


def insertions(call: Call, after: list[Span], words: Iterable[str]) -> list[Edit]:
    """Puts shell words after the last of some spans, unless that is written elsewhere."""
    program = call.argv[0].span
    if not after or after[-1].source is not program.source or after[-1].start < program.start:
        return []
    place = Span(program.source, after[-1].end, after[-1].end)
    return [Edit(place, " " + word) for word in words]


def is_busybox(call: Call) -> bool:
    """Its grep has no option that excludes, and its tar often none."""
    program = call.argv[0]
    before = program.span.source.text[: program.span.start].split()[-1:]
    folders = [""] if "/" in program else call.variable("PATH").split(":")
    paths = (join(folder or ".", program) for folder in folders)
    found = [
        call.files.resolve(each, call.cwd) for each in paths if call.files.exists(each, call.cwd)
    ]
    return "busybox" in map(name_of, before + found[:1])


def literal(path: str) -> str:
    """A glob for this path that every search tool reads alike."""
    return "".join(["\\" + char if char in "\\*?[]{}" else char for char in path])


def name_glob(exclusion: Exclusion) -> str:
    """For tools that exclude by name alone."""
    return exclusion.path if exclusion.pattern else literal(name_of(exclusion.path))


def any_matches(patterns: Iterable[str], path: str) -> bool:
    """Whether one of the shell patterns matches the path's last name."""
    name = name_of(path)
    return any(globs.matches(pattern, name) for pattern in patterns)


Layer = tuple[int, str, IgnoreList]  # its rank, lowest winning, and its folder

GITIGNORE = ".gitignore"


class IgnoreFiles:
    """The ignore files of a folder and those above it, read when they are first needed."""

    def __init__(
        self, files: View, names: Sequence[str], *, top: str = "/", needs_git: bool = True
    ) -> None:
        """Earlier `names` win. Files above `top` are not read."""
        self._files = files
        self._names = names
        self._top = top
        self._needs_git = needs_git
        self._known: dict[str, tuple[list[Layer], bool]] = {}

    def match(self, path: str, *, folder: bool, by_name_above: str = "") -> bool | None:
        """As `IgnoreList.match`, for an absolute path. Its ancestors are the walk's concern."""
        for _, base, patterns in self._layers(parent_of(path))[0]:
            by_name = len(base) < len(by_name_above)
            answer = patterns.match(path[len(base) :], folder=folder, by_name=by_name)
            if answer is not None:
                return answer
        return None

    def _layers(self, folder: str) -> tuple[list[Layer], bool]:
        """The layers that hold in a folder, and whether git's are among them."""
        if folder in self._known:
            return self._known[folder]
        layers: list[Layer] = []
        in_git = not self._needs_git
        if folder not in (self._top, "/"):
            layers, in_git = self._layers(parent_of(folder))
        sources = list(enumerate(self._names))
        if GITIGNORE in self._names and self._files.entry(join(folder, ".git")):
            rank = self._names.index(GITIGNORE)
            layers, in_git = [layer for layer in layers if layer[0] < rank], True
            personal = parent_of(config_folder(self._files.context.environ)) + "/git/ignore"
            sources += [(rank + 1, ".git/info/exclude"), (rank + 2, personal)]
        own = [
            (rank, join(folder, ""), IgnoreList(self._files.read(name, folder).split("\n")))
            for rank, name in sources
            if (in_git or name != GITIGNORE) and self._files.entry(join(folder, name))
        ]
        self._known[folder] = sorted(own + layers, key=lambda layer: layer[0]), in_git
        return self._known[folder]
