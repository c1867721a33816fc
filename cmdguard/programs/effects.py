"""A call of a program, and the effects that it can have. The interpreter applies them in order."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from cmdguard.model.access import Access, Kind, Narrower, Tree
from cmdguard.model.paths import program_of
from cmdguard.model.trace import Gap, Served
from cmdguard.model.values import NO_OUTPUT, Arg, Stream
from cmdguard.model.view import View
from cmdguard.programs.catalog import Catalog


class Call(NamedTuple):
    argv: Sequence[Arg]
    cwd: str
    files: View
    catalog: Catalog
    variable: Callable[[str], str]  # from its environment; UNKNOWN if nothing set it
    stdin: Stream = NO_OUTPUT
    piped: bool = False  # standard input is a pipe, a heredoc or a file
    captured: bool = False  # its output goes on to another command or a file, so it matters
    label: str = ""  # its name in messages, where that is more than the program's: "git show"
    piped_file: str = ""  # the file whose bytes are its standard input, perhaps decompressed
    discarded: bool = False  # its output goes nowhere
    is_first: bool = True  # nothing has run before it, so files' times and modes are as on disk
    is_only_shown: Callable[[], bool] = bool  # its output is captured just to be counted or viewed
    is_changed: Callable[[str], bool] = ().__contains__  # a resolved path, by the command so far

    @property
    def name(self) -> str:
        return program_of(self.argv[0])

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


class Setting(NamedTuple):
    """How an inner command's surroundings differ from its wrapper's."""

    cwd: str = ""  # relative to the call's own
    variables: Mapping[str, str] | None = None
    stdin: Stream | None = None
    elsewhere: bool = False  # on another machine or in a container


SAME_SETTING = Setting()


class Run(NamedTuple):
    """An inner command, already split into arguments. Its output is the wrapper's."""

    argv: Sequence[Arg]
    setting: Setting = SAME_SETTING


class Shell(NamedTuple):
    """Text that a new shell runs."""

    text: Arg
    args: Sequence[Arg] = ()  # `$0` first
    setting: Setting = SAME_SETTING
    options: Sequence[str] = ()  # names as in `set -o` and `shopt`: xtrace, dotglob...
    language: str = ""  # if it is not bash's, the `module:function` that runs it


class Script(NamedTuple):
    """A file that a new shell runs."""

    path: Arg
    args: Sequence[Arg] = ()  # `$1` first
    setting: Setting = SAME_SETTING
    options: Sequence[str] = ()
    language: str = ""


class Load(NamedTuple):
    """The file's variables enter the environment for the rest of this call: `--env-file`."""

    path: Arg


class PrintVariables(NamedTuple):
    """Prints these variables of the environment, or with no names all of it."""

    names: Sequence[str] = ()


class Disclose(NamedTuple):
    """The call obtains a secret from somewhere else than a file: any SECRET may now be that."""

    form: str  # the program and its subcommands
    exports: bool = False  # into the environment, for the rest of this call


class Store(NamedTuple):
    """What the call reads or is given goes into a store of secrets, or is encrypted."""

    form: str


class Upload(NamedTuple):
    """Text that goes to another machine."""

    text: str


class Status(NamedTuple):
    """Without this effect, a program may succeed or fail."""

    succeeds: bool


class MakeFile(NamedTuple):
    """Later commands see this file. The access that writes it is a separate effect."""

    path: str
    text: str


class MakeLink(NamedTuple):
    path: str
    target: str


class MakeFolder(NamedTuple):
    path: str


Effect = (
    Access
    | Stream
    | Run
    | Shell
    | Script
    | Load
    | PrintVariables
    | Disclose
    | Store
    | Upload
    | Served
    | Status
    | MakeFile
    | MakeLink
    | MakeFolder
    | Gap
)
