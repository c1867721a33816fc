"""A call of a program, and the effects that it can have. The interpreter applies them in order."""

from __future__ import annotations

from cmdguard.model.access import Access, Kind
from cmdguard.model.record import Record
from cmdguard.model.values import NO_OUTPUT, Arg, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from cmdguard.model.access import Narrower, Tree
    from cmdguard.model.files import Files
    from cmdguard.model.trace import Gap
    from cmdguard.programs.program import Table


class Call(Record):
    argv: Sequence[Arg]
    cwd: str
    files: Files
    variable: Callable[[str], str]  # from its environment; UNKNOWN if nothing set it
    stdin: Stream = NO_OUTPUT
    piped: bool = False  # standard input is a pipe, a heredoc or a file
    captured: bool = False  # its output goes on to another command or a file, so it matters
    label: str = ""  # its name in messages, where that is more than the program's: "git show"
    programs: Mapping[str, Table] | None = None  # a team's own records: the policy's `programs`

    @property
    def name(self) -> str:
        return self.argv[0].rpartition("/")[2]

    def access(
        self,
        kind: Kind,
        path: Arg,
        *,
        tree: Tree | None = None,
        destination: str = "",
        narrower: Narrower | None = None,
        elsewhere: bool = False,
    ) -> Access:
        program = self.label or self.name
        return Access(
            kind, path, self.cwd, program, path.span, tree, destination, narrower, elsewhere
        )


class Setting(Record):
    """How an inner command's surroundings differ from its wrapper's."""

    cwd: str = ""  # relative to the call's own
    variables: Mapping[str, str] | None = None
    stdin: Stream | None = None
    elsewhere: bool = False  # on another machine or in a container


SAME_SETTING = Setting()


class Run(Record):
    """An inner command, already split into arguments. Its output is the wrapper's."""

    argv: Sequence[Arg]
    setting: Setting = SAME_SETTING


class Shell(Record):
    """Text that a new shell runs."""

    text: Arg
    args: Sequence[Arg] = ()  # `$0` first
    setting: Setting = SAME_SETTING
    options: Sequence[str] = ()  # names as in `set -o` and `shopt`: xtrace, dotglob...


class Script(Record):
    """A file that a new shell runs."""

    path: Arg
    args: Sequence[Arg] = ()  # `$1` first
    setting: Setting = SAME_SETTING
    options: Sequence[str] = ()


class Load(Record):
    """The file's variables enter the environment for the rest of this call: `--env-file`."""

    path: Arg


class PrintVariables(Record):
    """Prints these variables of the environment, or with no names all of it."""

    names: Sequence[str] = ()


class Status(Record):
    """Without this effect, a program may succeed or fail."""

    succeeds: bool


class MakeFile(Record):
    """Later commands see this file. The access that writes it is a separate effect."""

    path: str
    text: str


class MakeLink(Record):
    path: str
    target: str


class MakeFolder(Record):
    path: str


if TYPE_CHECKING:
    Effect = (
        Access
        | Stream
        | Run
        | Shell
        | Script
        | Load
        | PrintVariables
        | Status
        | MakeFile
        | MakeLink
        | MakeFolder
        | Gap
    )
