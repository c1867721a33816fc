"""From a call to its effects: find the record, parse the arguments, apply their roles."""

from collections.abc import Iterable, Iterator

from cmdguard.model.access import Kind
from cmdguard.model.late import load
from cmdguard.model.paths import join
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import NO_OUTPUT, SECRET, UNKNOWN, is_known
from cmdguard.programs import effects as effect
from cmdguard.programs import roles
from cmdguard.programs.arguments import SYSTEM
from cmdguard.programs.options import Parsed, Parser, after, parse
from cmdguard.programs.printing import consumed, printed
from cmdguard.programs.program import BLANK, Program
from cmdguard.programs.transfers import transfer

_INSTALLED = ("/bin", "/sbin", "/.bin", "/shims", "/gnubin")
_PROJECT_OWN = ("bin", "./bin")
_OUTPUT_OF = {effect.Disclose: "secret", effect.Store: "unknown"}


def effects(call: effect.Call) -> Iterable[effect.Effect]:
    program = call.catalog.find(call.name)
    if "/" in call.argv[0] and (found := _run_file(call, has_record=program is not None)):
        return found
    if program is None:
        return unknown_program(call)
    if call.name not in call.catalog.names:  # handlers go by the usual letter case
        call = call._replace(argv=[call.argv[0].derive(call.argv[0].lower()), *call.argv[1:]])
    program, parsed, label = _parse(call, program)
    if (behaviour := program.behaviour_with(parsed)) is not program.behaviour:
        program = program._replace(behaviour=behaviour)
    return _apply_in_folder(call._replace(label=label), parsed, program)


def unknown_program(call: effect.Call) -> Iterator[effect.Effect]:
    yield from roles.given(call, call.argv[1:])
    usual = shipped_table("conventions")["forms"]
    words = " ".join(call.argv[1:])
    if any(word in words for word in usual["telling_words"]):
        program = BLANK._replace(behaviour=BLANK.behaviour.changed(usual))
        parsed = parse(program.grammar, call.argv[1:])
        if form := load("programs.secret_forms:form_of")(call, parsed, program):
            yield form
            yield from printed(call, parsed, _OUTPUT_OF[type(form)])
            return
    yield consumed(call.stdin)


def _parse(call: effect.Call, program: Program) -> tuple[Program, Parsed, str]:
    """Descends to the innermost subcommand, gathering options on the way."""
    parser, label = Parser(call.argv[1:]), call.label or call.name
    while call.catalog.has_subcommands(program):
        parser.read(program.grammar, 0)
        word = parser.upcoming()
        subcommand = call.catalog.subcommand(program, word) if word else None
        if subcommand is None:
            break
        parser.skip()
        program, label = subcommand, f"{label} {word}"
    parser.read(program.grammar, program.last_operand())
    return program, parser.finish(), label


def _apply_in_folder(
    call: effect.Call, parsed: Parsed, program: Program
) -> Iterable[effect.Effect]:
    """Applies the record in the folder that the role `chdir` leads to."""
    cwd = call.cwd
    for folder in parsed.playing("chdir"):
        cwd = call.files.resolve(folder, cwd) if is_known(cwd + folder) else _joined(cwd, folder)
    if cwd == call.cwd:
        return _apply(call, parsed, program)
    return [_rebased(each, cwd) for each in _apply(call._replace(cwd=cwd), parsed, program)]


def _apply(call: effect.Call, parsed: Parsed, program: Program) -> Iterator[effect.Effect]:
    behaviour = program.behaviour
    first_operand = roles.assign(call, parsed, behaviour)
    yield from roles.accesses(call, parsed, behaviour, first_operand)
    prints = behaviour.prints
    has_forms = behaviour.reveals or behaviour.stores
    if has_forms and (form := load("programs.secret_forms:form_of")(call, parsed, program)):
        yield form
        prints = _OUTPUT_OF[type(form)]
    if behaviour.injects:
        yield effect.Disclose(call.label, exports=True)
    if behaviour.loopback:
        yield from load("programs.servers:served")(call, parsed, behaviour)
    if parsed.playing("destination", "into"):
        yield from transfer(call, parsed, behaviour)
    if behaviour.handler:
        yield from load(behaviour.handler)(call, parsed)
        model = "nothing"
    elif inner := list(inner_commands(call, parsed, elsewhere=behaviour.elsewhere)):
        yield from inner
        model = "nothing"
    else:
        takes_input = any(slot.role == "input" for slot in behaviour.operands or ())
        model = "filter" if takes_input or parsed.playing("input") else "unknown"
    yield from printed(call, parsed, prints or model)


def inner_commands(
    call: effect.Call, parsed: Parsed, *, elsewhere: bool = False
) -> Iterator[effect.Effect]:
    """What the roles `command`, `shell` and `script` run."""
    command, texts = parsed.playing("command"), parsed.playing("shell")
    scripts = parsed.playing("script")
    if not (command or texts or scripts):
        return
    setting, arguments = setting_of(parsed, elsewhere=elsewhere), parsed.playing("argument")
    if elsewhere and (names := load("programs.fields:secret_variables")([*command, *texts])):
        yield effect.Disclose(call.label)
        variables = {**dict.fromkeys(names, SECRET), **(setting.variables or {})}
        setting = setting._replace(variables=variables)
    if command := after(command, "--"):
        yield effect.Run(command, setting)
    if texts == ["-"]:
        yield effect.Shell(
            texts[0].derive(call.stdin.text), arguments, setting._replace(stdin=NO_OUTPUT)
        )
    elif texts:
        yield effect.Shell(texts[0].derive(" ".join(texts)), arguments, setting)
    for script in scripts:
        yield effect.Script(script, arguments, setting)


def setting_of(parsed: Parsed, *, elsewhere: bool = False) -> effect.Setting:
    assignments = [word.partition("=") for word in parsed.playing("variable")]
    variables = {name: value for name, equals, value in assignments if equals}
    return effect.Setting(variables=variables or None, elsewhere=elsewhere)


def _rebased(each: effect.Effect, cwd: str) -> effect.Effect:
    """The interpreter takes these effects as relative to the folder in which it made the call."""
    if isinstance(each, effect.Run | effect.Shell | effect.Script):
        inner = _joined(cwd, each.setting.cwd) if each.setting.cwd else cwd
        return each._replace(setting=each.setting._replace(cwd=inner))
    if isinstance(each, effect.Load):
        return effect.Load(each.path.derive(join(cwd, each.path)))
    if isinstance(each, effect.MakeFile | effect.MakeLink | effect.MakeFolder):
        return each._replace(path=join(cwd, each.path))
    return each


def _joined(cwd: str, folder: str) -> str:
    return folder if folder.startswith(UNKNOWN) else join(cwd, folder)


def _run_file(call: effect.Call, *, has_record: bool) -> list[effect.Effect]:
    """A program that is named by its path may be a script, which its first line hands on.

    Nothing if the file is to be known by its name alone.
    """
    path, arguments = call.argv[0], call.argv[1:]
    folder = path.rpartition("/")[0]
    if has_record and folder.endswith(_INSTALLED) and folder not in _PROJECT_OWN:
        return []
    real = call.files.resolve(path, call.cwd)
    if not folder.endswith(_INSTALLED) and real.startswith(SYSTEM) and real != path:
        return [effect.Run([path.derive(real), *arguments])]  # a link that renames a program
    text = call.files.read(path, call.cwd)
    if text == SECRET:
        return [call.access(Kind.RUN, path)]
    if text == UNKNOWN or "\0" in text[:1024]:
        return []
    interpreter = text[2:].partition("\n")[0].split() if text.startswith("#!") else []
    if not interpreter:
        return [effect.Script(path, arguments)]
    if has_record and not any(word.endswith("sh") for word in interpreter):
        return []  # a launcher such as bin/rails
    return [effect.Run([*map(path.derive, interpreter), path, *arguments])]
