"""What a file descriptor leads to, and what the command has done to files so far."""

from collections.abc import Callable

from cmdguard.model import limits
from cmdguard.model.access import CHANGING, WHOLE_TREE, Access, Kind
from cmdguard.model.paths import is_within
from cmdguard.model.values import NO_OUTPUT, SECRET, UNKNOWN, UNKNOWN_OUTPUT, Stream, is_known
from cmdguard.shell.state import State


class Channel:
    """By itself, /dev/null."""

    exposes = False  # what is written here leaves the command
    keeps = False  # what is written here may be read again
    origin = ""  # the file whose bytes it carries, perhaps decompressed

    def write(self, stream: Stream) -> None:
        return

    def unread(self) -> Stream:
        return NO_OUTPUT

    def is_only_shown(self) -> bool:
        """Whether what it keeps can become neither an argument nor a file."""
        return False


class Terminal(Channel):
    exposes = True


class Buffer(Channel):
    """The writing end of a pipe or a substitution."""

    keeps = True

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.exact = True
        self._size = 0

    def write(self, stream: Stream) -> None:
        self._size += len(stream.text)
        limits.check(self._size, limits.OUTPUT_BYTES, "bytes of output in one pipe")
        self.texts.append(stream.text)
        self.exact &= stream.exact

    def doubt_since(self, count: int) -> None:
        """What came after the first `count` writes may not have been printed."""
        if len(self.texts) > count:
            self.exact = False
            if not self.texts[-1].endswith(("\n", "\0")):
                self.texts[-1] += "\n"

    def stream(self) -> Stream:
        return Stream("".join(self.texts), self.exact)


class Pipe(Buffer):
    def __init__(self, ask: Callable[[], bool]) -> None:
        super().__init__()
        self._ask = ask

    def is_only_shown(self) -> bool:
        return self._ask()


class OutputFile(Buffer):
    exposes = True

    def __init__(self, path: str, appends: bool) -> None:
        super().__init__()
        self.path = path
        self.appends = appends
        self.stays_open = False  # past its own command, as after `exec`


class Input(Channel):
    """The reading end of a pipe, a heredoc or a file."""

    def __init__(self, stream: Stream, origin: str = "") -> None:
        self.origin = origin
        self.exact = stream.exact
        self.records_read = 0
        self._text = stream.text
        self._position = 0

    def unread(self) -> Stream:
        return Stream(self._text[self._position :], self.exact)

    def read_record(self, end: str, state: State) -> tuple[str, bool]:
        """The next record, and whether its delimiter was there."""
        self.records_read += 1
        if self.records_read == limits.LOOP_ITEMS:
            rest = state.shortened(self.unread().lines(end), limits.ITEMS).items
            self._text, self._position = Stream.of_lines(rest, end=end).text, 0
            self.exact = False
        start = self._position
        stop = self._text.find(end, start)
        self._position = len(self._text) if stop < 0 else stop + 1
        record = self._text[start:] if stop < 0 else self._text[start:stop]
        return record, stop >= 0 or SECRET in record


NOTHING, TERMINAL = Channel(), Terminal()


class Changes:
    """Its paths are resolved."""

    def __init__(self) -> None:
        self.has_acted = False  # a program has run, or a file was written
        self.written: dict[str, Stream] = {}
        self._removed: dict[str, bool] = {}  # each with whether all of it goes
        self._edited: set[str] = set()  # changed or removed in ways that are not followed

    def note(self, access: Access, state: State) -> None:
        path = state.machine.files.resolve(access.path, access.cwd, follow=access.follows_link)
        self._edited.add(path)
        if not access.follows_link:
            self._removed[path] = access.tree is WHOLE_TREE

    def read(self, path: str, cwd: str, state: State) -> Stream:
        files = state.machine.files
        text = files.read(path, cwd)
        if text in (SECRET, UNKNOWN):
            return Stream(text + "\n")
        return self.written.get(files.resolve(path, cwd)) or Stream(text)

    def write(self, path: str, stream: Stream, state: State, *, appends: bool, sure: bool) -> None:
        """Later commands find this in the file. If not `sure`, they also find its earlier text."""
        files = state.machine.files
        if state.doubted or files.is_folder(path) or not is_known(path):
            return
        earlier = self.written.get(path)
        if appends and files.exists(path):
            stream = Stream.joined([self.read(path, "/", state), stream])
        elif earlier and earlier.text and not sure:
            stream = Stream(earlier.text.removesuffix("\n") + "\n" + stream.text, False)
        limits.check(len(stream.text), limits.OUTPUT_BYTES, "bytes of output in one file")
        self.written[path] = stream
        self._edited.discard(path)
        self.has_acted = True
        files.add_file(path, stream.text + ("" if stream.exact else UNKNOWN_OUTPUT.text))

    def make_folder(self, path: str, state: State) -> None:
        state.machine.files.add_folder(path)
        self._edited.discard(path)
        self._removed |= {gone: False for gone in self._removed if is_within(path, gone)}

    def is_changed(self, path: str) -> bool:
        return path in self._edited or path in self.written

    def removes(self, path: str, *, surely: bool = False) -> bool:
        gone = (each for each, whole in self._removed.items() if whole or not surely)
        return any(is_within(path, each) for each in gone)

    def is_there(self, path: str, state: State) -> bool | None:
        """None if that depends on what the command has done so far."""
        files = state.machine.files
        if state.machine.elsewhere or not is_known(path) or files.made(path):
            return None
        if files.entry(path) is None:
            return None if self.has_acted else False  # any program may have made it
        return None if self.removes(path) else True

    def outdate(self, access: Access, state: State) -> bool:
        """Whether the view of files is out of date for this access."""
        changed = self._removed if access.kind is Kind.LIST else self._edited
        if not changed or access.kind in CHANGING:
            return False
        path = state.machine.files.resolve(access.path, access.cwd)
        return any(is_within(each, path) or is_within(path, each) for each in changed)
