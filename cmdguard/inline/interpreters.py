"""Handlers of the general-purpose interpreters: which arguments are code, and which are its own."""

from collections.abc import Iterable, Iterator

from cmdguard.inline.launch import run_inline, run_operands
from cmdguard.inline.process import Launch
from cmdguard.model.access import Kind
from cmdguard.model.values import Arg
from cmdguard.programs.arguments import joined, variables_named
from cmdguard.programs.effects import Call, Effect, Load, PrintVariables, Run
from cmdguard.programs.options import Parsed


def python(call: Call, parsed: Parsed) -> Iterable[Effect]:
    launch = Launch("python", parsed.operands, ["-c"])
    if (code := parsed.value("-c")) is not None:
        return run_inline(call, code, launch)
    if module := parsed.value("-m"):
        return _python_module(call, module.derive(module.removesuffix(".__main__")), launch)
    return run_operands(call, launch)


def _python_module(call: Call, module: Arg, launch: Launch) -> Iterable[Effect]:
    """A module in the current folder is a script; any other is the program of that name."""
    script = module.derive(module.replace(".", "/") + ".py")
    if call.files.exists(script, call.cwd):
        return run_operands(call, launch._replace(operands=[script, *launch.operands]))
    return [Run([module, *launch.operands])]


def python_statements(call: Call, parsed: Parsed) -> Iterable[Effect]:
    """`timeit`, whose operands are lines of code."""
    lines = [*parsed.values("-s"), *parsed.operands]
    return run_inline(call, joined(lines), Launch("python")) if lines else ()


def node(call: Call, parsed: Parsed) -> Iterator[Effect]:
    operands, code = parsed.operands, parsed.value("-e")
    for module in parsed.values("-r"):
        if module == "dotenv/config" and call.files.exists(".env", call.cwd):
            yield Load(module.derive(".env"))
        elif call.files.exists(module, call.cwd):
            yield call.access(Kind.RUN, module)
    if code is None and parsed.has("-p") and operands:
        code, *operands = operands
    if code is None:
        yield from run_operands(call, Launch("javascript", operands, [call.name, ""]))
    else:
        launch = Launch("javascript", operands, [call.name], prints_result=parsed.has("-p"))
        yield from run_inline(call, code, launch)


def deno_eval(call: Call, parsed: Parsed) -> Iterable[Effect]:
    if not parsed.operands:
        return ()
    code, *operands = parsed.operands
    return run_inline(call, code, Launch("javascript", operands, prints_result=parsed.has("-p")))


def perl(call: Call, parsed: Parsed) -> Iterator[Effect]:
    return _line_editor(call, parsed, "perl")


def ruby(call: Call, parsed: Parsed) -> Iterator[Effect]:
    return _line_editor(call, parsed, "ruby")


def _line_editor(call: Call, parsed: Parsed, language: str) -> Iterator[Effect]:
    """Perl and Ruby share `-e`, and `-n`, `-p` and `-i`, which go through the operands' lines."""
    lines, launch = parsed.values("-e"), Launch(language, parsed.operands)
    if parsed.has("-n", "-p", "-a", "-F", "-i"):
        for path in parsed.operands[not lines :]:
            yield call.access(Kind.EDIT if parsed.has("-i") else Kind.READ, path)
    if parsed.has("-p") and not parsed.has("-i") and (names := variables_named(call)):
        yield PrintVariables(names)
    yield from run_inline(call, joined(lines), launch) if lines else run_operands(call, launch)


def php(call: Call, parsed: Parsed) -> Iterable[Effect]:
    if parsed.has("-l"):  # it only checks the syntax
        return [call.access(Kind.USE, each) for each in parsed.operands]
    launch = Launch("php", [*parsed.values("-f"), *parsed.operands], ["-"])
    code = parsed.values("-r")
    return run_inline(call, joined(code), launch) if code else run_operands(call, launch)
