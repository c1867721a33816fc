"""The surroundings of a running command: its descriptors, where its jumps land, and the trace."""

from __future__ import annotations

from cmdguard.model import limits
from cmdguard.model.access import CHANGING, WHOLE_TREE, Access, Kind
from cmdguard.model.files import is_within, join
from cmdguard.model.limits import LimitError
from cmdguard.model.record import Record
from cmdguard.model.trace import Construct
from cmdguard.model.values import SECRET, UNKNOWN, UNKNOWN_OUTPUT, Stream, is_known
from cmdguard.shell.channels import NOTHING, Buffer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from cmdguard.model.source import Span
    from cmdguard.model.trace import Invocation, Stages, Trace
    from cmdguard.model.values import Arg
    from cmdguard.shell.channels import Channel
    from cmdguard.shell.state import Outcome, State, Values
    from cmdguard.syntax.nodes import Command

    Runner = Callable[[Command, State, "Scope"], Outcome]

_DESCRIPTORS = {"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2"}


class Analysis:
    """What all parts of one command share."""

    def __init__(
        self, run: Runner, trace: Trace, start: str, programs: Mapping[str, Any] | None
    ) -> None:
        self.run = run
        self.programs = programs  # a team's own records
        self.trace = trace
        self.start = start  # the first directory
        self.loads: list[Access] = []  # of protected files: where a SECRET may have come from
        self.written: dict[str, Stream] = {}  # the files that the command makes
        self.removed: dict[str, bool] = {}  # each resolved path, and whether all of it goes
        self.uncertainty = 0  # how many enclosing branches may not be taken
        self.edited: set[str] = set()  # files changed or removed in ways that are not followed
        self.has_acted = False  # a program has run, or a file was written
        self.has_exited = False  # on some path
        self.needs_last_word = False  # `$_` is kept only for a command that uses it
        self.rounds = 0
        self.steps = 0
        self.records_read = 0
        self.records_guessed = 0  # those from input whose lines are not certain

    def removes(self, path: str, *, surely: bool = False) -> bool:
        """Whether the command so far may have taken away this resolved path."""
        gone = (each for each, whole in self.removed.items() if whole or not surely)
        return any(is_within(path, each) for each in gone)


class Loop:
    def __init__(self) -> None:
        self.breaks: list[State] = []
        self.continues: list[State] = []


class Frame:
    """A function call or a sourced file."""

    def __init__(
        self, argv: Sequence[str] = ("",), state: State | None = None, uncertainty: int = 0
    ) -> None:
        self.name = argv[0]
        self.argv = argv
        self.state = state  # on entry
        self.uncertainty = uncertainty
        self.returns: list[Outcome] = []
        self.shadowed: dict[str, Values] = {}  # what its local variables hide


class Scope(Record):
    analysis: Analysis
    channels: dict[str, Channel]  # `exec` changes them in place
    exits: list[Outcome]
    frames: tuple[Frame, ...] = ()
    loops: tuple[Loop, ...] = ()
    pipes: tuple[tuple[Stages, int], ...] = ()
    depth: int = 0
    in_script: bool = False
    scripts: tuple[tuple[str, ...], ...] = ()  # the text and arguments of each one that is running
    last_step: int | None = None  # to which a long script is followed
    loading: bool = False  # inside a substitution whose output goes into variables
    tested: bool = False  # inside a condition, where `set -e` does nothing

    def run(self, command: Command, state: State) -> Outcome:
        return self.analysis.run(command, state, self)

    def count_step(self) -> None:
        self.analysis.steps += 1
        if self.last_step and self.analysis.steps > self.last_step:
            raise LimitError(f"more than {limits.SCRIPT_STEPS:,} steps in a long script")

    def testing(self) -> Scope:
        return self if self.tested else self.replace(tested=True)

    def deeper(self, **changes: object) -> Scope:
        if self.depth >= limits.NESTING:
            raise LimitError(f"more than {limits.NESTING} levels of nesting")
        return self.replace(depth=self.depth + 1, **changes)

    def forked(self, channels: dict[str, Channel] | None = None) -> Scope:
        """The scope of a subshell, whose jumps end with it."""
        return self.deeper(
            channels=self.channels | (channels or {}),
            exits=[],
            frames=(*self.frames, Frame()) if self.frames else (),
            loops=(),
        )

    def channel(self, descriptor: str) -> Channel:
        return self.channels.get(descriptor, NOTHING)

    def channel_named(self, path: str) -> Channel | None:
        """The descriptor that a path such as /dev/stdin or /dev/fd/3 stands for."""
        if path == "/dev/null":
            return NOTHING
        folder, _, number = path.rpartition("/")
        is_descriptor = folder in ("/dev/fd", "/proc/self/fd")
        return self.channels.get(number if is_descriptor else _DESCRIPTORS.get(path, ""))

    def note(self, construct: str, span: Span) -> None:
        self.analysis.trace.constructs.append(Construct(construct, span))

    def invoked(self, invocation: Invocation) -> None:
        self.analysis.trace.invocations.append(invocation)
        for stages, at in self.pipes:
            stages[at].append(invocation)

    def record(self, access: Access, state: State) -> None:
        if state.doubted and access.kind in CHANGING:
            return
        loads = self.loading and not self.channel("1").exposes
        if loads and access.kind is Kind.READ and not access.narrower:
            access = access.replace(kind=Kind.LOAD)
        if self.in_script:
            access = access.replace(in_script=True)
        if state.machine.elsewhere:
            access = access.replace(elsewhere=True)
        accesses, files = self.analysis.trace.accesses, state.machine.files
        accesses.append(access)
        if files.has_links:  # the command's own links may lead elsewhere by the time it is judged
            now = files.resolve(access.path, access.cwd, follow=access.follows_link)
            accesses += [access.replace(path=now)] if now != join(access.cwd, access.path) else []
        if access.kind is Kind.LOAD:
            self.load(access, state)
        elif access.kind in CHANGING:
            path = files.resolve(access.path, access.cwd, follow=access.follows_link)
            self.analysis.edited.add(path)
            if not access.follows_link:
                self.analysis.removed[path] = access.tree is WHOLE_TREE

    def sees_changes(self, access: Access, state: State) -> bool:
        """Whether the view of files is out of date for this access."""
        edited = self.analysis.removed if access.kind is Kind.LIST else self.analysis.edited
        if not edited or access.kind in CHANGING:
            return False
        path = state.machine.files.resolve(access.path, access.cwd)
        return any(is_within(each, path) or is_within(path, each) for each in edited)

    def load(self, access: Access, state: State) -> bool:
        """Notes that a file's variables are taken in, and tells whether it is protected."""
        files = state.machine.files
        protected = files.guarded.forbids(files.resolve(access.path, access.cwd, follow=False))
        if protected:
            self.analysis.loads.append(access)
        return protected

    def print(self, stream: Stream, by: Arg, state: State, descriptor: str = "1") -> None:
        channel = self.channel(descriptor)
        channel.write(stream)
        if channel.exposes and SECRET in stream.text:
            self.reveal(by, state)

    def reveal(self, by: Arg, state: State) -> None:
        for path, cwd in dict.fromkeys((load.path, load.cwd) for load in self.analysis.loads):
            self.record(Access(Kind.REVEAL, path, cwd, by.rpartition("/")[2], by.span), state)

    def read_file(self, path: str, cwd: str, state: State) -> Stream:
        if channel := self.channel_named(path):
            return channel.unread()
        files = state.machine.files
        text = files.read(path, cwd)
        if text in (SECRET, UNKNOWN):
            return Stream(text + "\n")
        written = self.analysis.written.get(files.resolve(path, cwd))
        return written or Stream(text)

    def write_file(self, path: str, stream: Stream, state: State, appends: bool = False) -> None:
        """Later commands find this in the file, whose path is absolute."""
        files = state.machine.files
        resolved = files.resolve(path)
        if state.doubted or files.is_folder(resolved) or not is_known(resolved):
            return
        earlier = self.analysis.written.get(resolved)
        if appends and files.exists(resolved):
            stream = Stream.joined([self.read_file(resolved, "/", state), stream])
        elif earlier and earlier.text and self.analysis.uncertainty:
            stream = Stream(f"{earlier.text.removesuffix(chr(10))}\n{stream.text}", False)
        if len(stream.text) > 16 * limits.COMMAND_BYTES:
            raise LimitError("more than 16 MiB of output in one file")
        self.analysis.written[resolved] = stream
        self.analysis.edited.discard(resolved)
        self.analysis.has_acted = True
        files.add_file(resolved, stream.text + ("" if stream.exact else UNKNOWN_OUTPUT.text))

    def make_folder(self, resolved: str, state: State) -> None:
        state.machine.files.add_folder(resolved)
        self.analysis.edited.discard(resolved)
        removed = self.analysis.removed
        removed |= {gone: False for gone in removed if is_within(resolved, gone)}

    def is_there(self, resolved: str, state: State) -> bool | None:
        """None if that depends on what the command has done so far."""
        files = state.machine.files
        if state.machine.elsewhere or not is_known(resolved) or files.made(resolved):
            return None
        if files.entry(resolved) is None:
            return None if self.analysis.has_acted else False  # any program may have made it
        return None if self.analysis.removes(resolved) else True

    def write_pipe_file(self, stream: Stream, state: State) -> str:
        """A name for a process substitution."""
        path = join("/dev/fd", str(63 + len(self.analysis.written)))
        self.write_file(path, stream, state.replace(doubted=False))
        return path


class Perhaps:
    """Surrounds commands that may not run: what they print may be missing."""

    def __init__(self, scope: Scope, uncertain: object = True) -> None:
        self._scope = scope
        self._uncertain = bool(uncertain)
        self._output = scope.channel("1")
        self._writes = len(self._output.texts) if isinstance(self._output, Buffer) else 0

    def __enter__(self) -> None:
        self._scope.analysis.uncertainty += self._uncertain

    def __exit__(self, *_error: object) -> None:
        self._scope.analysis.uncertainty -= self._uncertain
        if self._uncertain:
            self.doubt_output()

    def doubt_output(self) -> None:
        if isinstance(self._output, Buffer):
            self._output.doubt_since(self._writes)
