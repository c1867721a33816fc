"""Where an interpreter's code comes from: an argument, standard input, or a file."""

from __future__ import annotations

from cmdguard.model.access import Access, Kind
from cmdguard.model.memory import Memory
from cmdguard.model.provenance import is_generated, is_tracked
from cmdguard.model.record import Record
from cmdguard.model.source import Span
from cmdguard.model.values import NO_OUTPUT, SECRET, UNKNOWN, arg_at, is_known
from cmdguard.programs.printing import kept
from cmdguard.programs.roles import STANDARD_INPUT, given

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from cmdguard.model.values import Arg
    from cmdguard.programs.effects import Call, Effect

_SLOWER_THAN_GIT = 20_000  # characters to analyse


class Launch(Record):
    language: str  # a table in rules/languages
    operands: Sequence[Arg] = ()
    leading: Sequence[str] = ()  # what the language puts before them in `argv`, the script last
    variables: Sequence[tuple[str, Sequence[str]]] = ()  # each with its possible values
    prints_result: bool = False
    reads_arguments: bool = False  # those that the code adds, as awk does


def analysed(call: Call, code: Arg, launch: Launch, script: str = "") -> list[Effect]:
    from cmdguard.programs.languages.analysis import analyse

    return analyse(call, code, launch, script)


def joined(pieces: Sequence[Arg]) -> Arg:
    """The code of several `-e` options, blamed on the stretch from the first to the last."""
    first, last = pieces[0].span, pieces[-1].span
    end = last.end if last.source is first.source else first.end
    return arg_at("\n".join(pieces), Span(first.source, first.start, max(end, first.end)))


def run_inline(call: Call, code: Arg, launch: Launch) -> Iterator[Effect]:
    yield from analysed(call, code, launch)
    yield kept(call.stdin)


def run_operands(call: Call, launch: Launch) -> Iterator[Effect]:
    """The first operand is the script; without one, standard input is."""
    script, *operands = launch.operands or [call.argv[0].derive("-")]
    leading = [*launch.leading[:-1], script] if launch.leading else []
    launch = launch.replace(operands=operands, leading=leading)
    if script not in STANDARD_INPUT:
        yield from _run_file(call, script, launch)
    elif call.piped:
        code = call.argv[0].derive(call.stdin.text)
        yield from run_inline(call.replace(stdin=NO_OUTPUT), code, launch)


def _run_file(call: Call, script: Arg, launch: Launch) -> Iterator[Effect]:
    path = call.files.resolve(script, call.cwd)
    written = is_written(call, script)
    generated = not written and is_generated(script)
    yield call.access(Kind.RUN, script)
    yield from given(call, launch.operands)
    text = UNKNOWN if generated else call.files.read(script, call.cwd).removeprefix("\ufeff")
    if written and text != SECRET:
        yield from analysed(call, script.derive(text), launch, path)
    elif text not in (UNKNOWN, SECRET):
        yield from _unless_tracked(call, script.derive(text), launch, path)
    yield kept(call.stdin)


def _unless_tracked(call: Call, code: Arg, launch: Launch, path: str) -> list[Effect]:
    """The project's own programs may read their settings. The cheaper question is asked first."""
    if len(code) > _SLOWER_THAN_GIT:
        return [] if is_tracked(call.files, path) else analysed(call, code, launch, path)
    effects = analysed(call, code, launch, path)
    matters = not all(_is_harmless(call, each) for each in effects)
    return [] if matters and is_tracked(call.files, path) else effects


def is_written(call: Call, name: str) -> bool:
    """Whether an earlier part of the same command made the file."""
    return isinstance(call.files, Memory) and call.files.made(call.files.resolve(name, call.cwd))


def _is_harmless(call: Call, effect: Effect) -> bool:
    """Whether it could not change a verdict, so that git need not be asked."""
    if not isinstance(effect, Access) or effect.kind not in (Kind.READ, Kind.GIVE):
        return False
    path = call.files.resolve(effect.path, effect.cwd, follow=False)
    return is_known(path) and not call.files.guarded.forbids(path)
