"""Applies the effects of a program: its accesses, its output, its status and what it starts."""

from collections.abc import Sequence
from dataclasses import replace

from cmdguard.model.access import Access, Kind
from cmdguard.model.files import FOLDER
from cmdguard.model.late import load
from cmdguard.model.memory import Memory
from cmdguard.model.paths import is_within, join, parent_of
from cmdguard.model.trace import Gap, Printer, Served
from cmdguard.model.values import (
    ENVIRONMENT,
    NO_OUTPUT,
    SECRET,
    SETTING,
    UNKNOWN,
    UNKNOWN_OUTPUT,
    Arg,
    Stream,
)
from cmdguard.model.view import View
from cmdguard.programs import effects as effect
from cmdguard.programs.arguments import variables_named
from cmdguard.programs.dispatch import effects
from cmdguard.shell.channels import NOTHING, Buffer, Channel, Input
from cmdguard.shell.processes import finish, new_shell, run_script, run_text
from cmdguard.shell.reading import Reading, each_reading
from cmdguard.shell.scope import Perhaps, Scope
from cmdguard.shell.state import CWD, Machine, Outcome, State, either, expected


def run_program(args: Sequence[Arg], reading: Reading, label: str = "") -> bool | None:
    """Tells whether it succeeds, if that is known. `label` is its name in messages."""
    scope = reading.scope
    stdin, changes = scope.channel("0"), scope.analysis.changes
    call = effect.Call(
        args,
        reading.cwd,
        reading.files,
        scope.analysis.catalog,
        reading.exported,
        stdin.unread(),
        isinstance(stdin, Input),
        scope.channel("1").keeps,
        label,
        piped_file=stdin.origin,
        discarded=scope.channel("1") is NOTHING,
        is_first=not changes.has_acted,
        is_only_shown=scope.channel("1").is_only_shown,
        is_changed=changes.is_changed,
    )
    if SETTING in call.stdin.text:
        call = load("programs.listings:without_unused_values")(call)
    output, analysis = Perhaps(scope), scope.analysis
    loads, printers = len(analysis.loads), len(analysis.flow.printers)
    succeeds, is_stale, done = None, False, _Done()
    for each in effects(call):
        if isinstance(each, Access):
            is_stale |= call.captured and changes.outdate(each, reading.state)
            done.accesses += scope.record(each, reading.state)
        elif isinstance(each, Stream):
            # A listing that is empty now may not be once the earlier commands have run.
            may_fill = not each.text and not call.piped and changes.has_acted
            scope.print(UNKNOWN_OUTPUT if may_fill else each, args[0], reading.state)
            done.prints_secret |= SECRET in each.text
        elif isinstance(each, effect.Status):
            succeeds = each.succeeds
        elif isinstance(each, effect.Store):
            done.stores = True
        elif isinstance(each, (effect.Run, effect.Shell, effect.Script)):
            done.started.append(each.setting)
            _start(each, call, reading)
        else:
            _apply(each, call, reading)
    _follow_secrets(done, call, reading)
    _note_origin(done, call, scope.channel("1"))
    if done.writes and scope.loading and len(analysis.loads) > loads:  # `x=$(sort -o out .env)`
        scope.reveal(args[0], reading.state)
    _forget_spent_sources(loads, printers, scope)
    if len(done.started) > 1 or is_stale or (call.captured and not reading.exact):
        output.doubt_output()
    changes.has_acted = True
    return succeeds if reading.exact else None


class _Done:
    """What one call has done."""

    def __init__(self) -> None:
        self.accesses: list[Access] = []
        self.started: list[effect.Setting] = []
        self.prints_secret = self.stores = False

    @property
    def writes(self) -> bool:
        return any(each.kind is Kind.WRITE for each in self.accesses)

    def of_kind(self, *kinds: Kind) -> list[Access]:
        return [each for each in self.accesses if each.kind in kinds]


def _follow_secrets(done: _Done, call: effect.Call, reading: Reading) -> None:
    scope, state = reading.scope, reading.state
    analysis, flow = scope.analysis, scope.analysis.flow
    is_given = SECRET in call.stdin.text or any(SECRET in word for word in call.argv)
    if done.stores and not state.machine.elsewhere:
        analysis.trace.handed_over += done.of_kind(Kind.READ, Kind.GIVE)
        if is_given:
            flow.note_stored()
        return
    for access in done.of_kind(Kind.READ, Kind.COPY) if analysis.changes.written else ():
        path = call.files.resolve(access.path, access.cwd)
        text = analysis.changes.written.get(path, NO_OUTPUT).text
        if SECRET in text and not call.files.guarded.forbids(path):  # `diff <(sops -d a) b`
            scope.print(Stream(SECRET + "\n"), call.argv[0], state)
        elif access.kind is Kind.COPY and not access.destination and ENVIRONMENT in text:
            scope.let_out(text, call.argv[0], state, UNKNOWN)
    for access in done.of_kind(Kind.EDIT) if flow.printers else ():  # `sed -i "s/X/$TOKEN/" file`
        is_used = is_given or SECRET in "".join(map(call.variable, variables_named(call)))
        if is_used and not access.tree and not access.settings:
            scope.let_out(SECRET, call.argv[0], state, join(access.cwd, access.path))
    only_wraps = done.started and not any(each.elsewhere for each in done.started)
    if done.prints_secret and not done.writes and not scope.channel("1").exposes:
        flow.followed += done.of_kind(Kind.READ) if call.captured else []
    elif not only_wraps and flow.followed and (is_given or state.exports_secret()):
        flow.note_strayed()


def _note_origin(done: _Done, call: effect.Call, stdout: Channel) -> None:
    if stdout.keeps and not done.started:
        read = [join(each.cwd, each.path) for each in done.of_kind(Kind.READ)]
        stdout.origin = read[0] if read else call.piped_file


def _forget_spent_sources(loads: int, printers: int, scope: Scope) -> None:
    """What a call has loaded or fetched ends with it, unless its output or a file now holds it."""
    analysis, stdout = scope.analysis, scope.channel("1")
    if scope.loading or (loads, printers) == (len(analysis.loads), len(analysis.flow.printers)):
        return
    kept = [
        *analysis.changes.written.values(),
        *([stdout.stream()] if isinstance(stdout, Buffer) else []),
    ]
    if not any(SECRET in each.text for each in kept):
        del analysis.loads[loads:], analysis.flow.printers[printers:]


def _apply(each: effect.Effect, call: effect.Call, reading: Reading) -> None:
    scope, state, files = reading.scope, reading.state, reading.files
    if isinstance(each, Gap):
        scope.analysis.trace.gaps.append(each)
    elif isinstance(each, effect.Load):
        if scope.load(call.access(Kind.USE, each.path), state):
            reading.state = state.after_loading()
    elif isinstance(each, effect.Disclose):
        scope.analysis.flow.printers.append(Printer(each.form, call.argv, call.cwd))
        reading.state = state.after_loading() if each.exports else state
    elif isinstance(each, effect.Upload):
        scope.let_out(each.text, call.argv[0], state, UNKNOWN)
    elif isinstance(each, Served):
        scope.analysis.trace.served += [] if state.machine.elsewhere else [each]
    elif isinstance(each, effect.PrintVariables):
        # The later lines of a value have no name, so only masking makes a list of names safe.
        is_masked = not scope.analysis.flow.printers and all(
            each.program == "cmdguard" for each in scope.analysis.loads
        )
        secret = SETTING if is_masked else SECRET
        everything = [state.machine.listing, *[secret] * state.exports_secret()]
        values = [reading.exported(name) for name in each.names] or everything
        scope.print(Stream.of_lines(values), call.argv[0], state)
    elif isinstance(each, effect.MakeFile) and each.path != "/dev/null":
        path = join(call.cwd, each.path)
        scope.write_file(path, Stream(each.text), state)
        scope.let_out(each.text, call.argv[0], state, path)
    elif isinstance(each, effect.MakeLink):
        files.add_link(files.resolve(each.path, call.cwd, follow=False), each.target)
    elif isinstance(each, effect.MakeFolder):
        scope.analysis.changes.make_folder(files.resolve(each.path, call.cwd), state)


def _start(
    inner: effect.Run | effect.Shell | effect.Script, call: effect.Call, reading: Reading
) -> None:
    reading.files.budget.check()
    stdin = inner.setting.stdin
    scope = reading.scope.forked(
        {"0": NOTHING if stdin is NO_OUTPUT else Input(stdin)} if stdin else None
    )
    state = _state_in(inner.setting, call.cwd, reading.state)
    variables = inner.setting.variables or ()
    scope.analysis.trace.assignments += [call.argv[0].derive(name) for name in variables]
    if isinstance(inner, effect.Run):
        argv = inner.argv
        if argv:
            each_reading(
                state, scope, lambda each: scope.analysis.steps.execute(argv, each, functions=False)
            )
        return
    scope = scope._replace(frames=(), tested=False)
    if inner.language:
        load(inner.language)(inner, state, scope)
        return
    if "x" in state.attributes.get("BASH_ENV", "") and call.name == "bash":
        start_up = run_text('. "$BASH_ENV"', call.argv[0].span, state, scope)
        state = start_up.state or state
    if isinstance(inner, effect.Script):
        _run_script(inner, call, state, scope)
    else:
        name = inner.args[0] if inner.args else call.name
        shell = new_shell(state, name, inner.args[1:], inner.options)
        finish(run_text(inner.text, inner.text.span, shell, scope), scope)


def _state_in(setting: effect.Setting, cwd: str, state: State) -> State:
    if setting.elsewhere:
        here = state.machine.files
        there = View(replace(here.context, files=Memory()), here.guarded)
        state = state._replace(machine=Machine(there, {}, elsewhere=True), slots={}, attributes={})
        cwd = "/" + UNKNOWN
    if setting.cwd:
        cwd = state.machine.files.resolve(setting.cwd, cwd)
    state = state.having(CWD, cwd)
    for name, value in (setting.variables or {}).items():
        state = state.having(name, value).marked(name, "x")
        state = state.after_loading() if SECRET in name else state
    return state


def _run_script(script: effect.Script, call: effect.Call, state: State, scope: Scope) -> None:
    path, call = script.path, call._replace(cwd=state.some_cwd)
    scope.record(call.access(Kind.RUN, path), state)
    text = scope.read_file(path, call.cwd, state).text
    shell = new_shell(state, path, script.args, script.options).having("BASH_SOURCE", path)
    finish(run_script(text, [path, *script.args], shell, scope), scope)


def foreseen(args: Sequence[str], reading: Reading) -> Outcome:
    """So `ls .env || cp ...` tests a file, and `mkdir -p out && cd out` gets there."""
    name, cwd = args[0], reading.cwd
    files, state = reading.files, reading.state
    letters = {letter for arg in args[1:] if arg[:1] == "-" for letter in arg[1:]}
    paths = [files.resolve(arg, cwd) for arg in args[1:] if arg[:1] != "-"]
    if name in ("ls", "stat"):
        finds_all = paths and all(
            reading.scope.analysis.changes.is_there(path, state) for path in paths
        )
        return Outcome(state, state.doubting() if finds_all and letters <= {*"1Aadhl"} else state)
    if name == "mktemp":
        return expected(state) if args[1:] in ([], ["-d"]) else either(state)
    writable = (files.resolve("/tmp"), files.resolve(reading.scope.analysis.start))
    is_allowed = paths and all(any(is_within(path, each) for each in writable) for path in paths)
    if name == "rm":
        can = letters == {"r", "f"}
    else:
        can = letters <= {"p"} and all(_can_make(path, "p" in letters, reading) for path in paths)
    return expected(state) if is_allowed and can else either(state)


def _can_make(folder: str, with_parents: bool, reading: Reading) -> bool:
    entry, parent = reading.files.entry(folder), parent_of(folder)
    if with_parents:
        return entry == FOLDER if entry else _can_make(parent, True, reading)
    is_free = not entry or reading.scope.analysis.changes.removes(folder, surely=True)
    return is_free and reading.files.is_folder(parent)
