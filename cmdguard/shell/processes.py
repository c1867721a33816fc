"""Subshells, new shells, and text that a shell is told to run."""

from __future__ import annotations

from cmdguard.model.source import Source, Span
from cmdguard.model.trace import Doubt, Gap
from cmdguard.model.values import UNKNOWN, is_known
from cmdguard.shell.state import CWD, POSITIONAL, Array, Outcome, State, either, join_all
from cmdguard.syntax.errors import ParseError
from cmdguard.syntax.parser import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cmdguard.model.values import Arg
    from cmdguard.shell.scope import Scope
    from cmdguard.syntax.nodes import Block, Command


def parse_or_report(source: Source, state: State, scope: Scope) -> Block:
    """What bash would run. After a syntax error, that is the lines before it."""
    try:
        return parse(source)
    except ParseError as error:
        # Text that a script puts together may be a wrong guess, and zsh has a syntax of its own.
        is_zsh = source.file and "zsh" in source.file + source.text.partition("\n")[0]
        is_guess = not is_known(source.text) or (scope.in_script and not source.file)
        doubt = Doubt.FOREIGN if is_zsh or is_guess else Doubt.CUT_SHORT
        place = f" in {source.file}, line {error.span.line}" if source.file else ""
        cause = f"a syntax error{place} ({error.message})"
        text = source.text[error.parsed.span.end :] if source.file else source.text
        scope.analysis.trace.gaps.append(Gap(doubt, cause, text, state.some_cwd, error.span))
        return error.parsed


def run_text(text: str, origin: Span, state: State, scope: Scope, file: str = "") -> Outcome:
    inner = scope.deeper()
    if file and not scope.in_script:  # in `x=$(sh show.sh)` it is not the script that loads
        inner = inner.replace(in_script=True, loading=False)
    return inner.run(parse_or_report(Source(text, origin, file), state, inner), state)


def run_subshell(body: Command, state: State, scope: Scope) -> Outcome:
    """Runs in a forked scope. Only the exit status comes back."""
    outcome = finish(scope.run(body, state.replace(traps=()) if state.traps else state), scope)
    if outcome.ok is outcome.failed:
        return either(state)
    ok, failed = [
        inner and (state.doubting() if inner.doubted else state)
        for inner in (outcome.ok, outcome.failed)
    ]
    return Outcome(ok, failed)


def finish(outcome: Outcome, scope: Scope) -> Outcome:
    """Ends a shell: gathers the ways out of it, and runs its traps."""
    ways_out = [outcome, *scope.exits, *(scope.frames[-1].returns if scope.frames else ())]
    ends = [end for way in ways_out for end in (way.ok, way.failed) if end and end.traps]
    if trapped := join_all(ends):
        for trap in trapped.traps:
            run_text(trap, trap.span, trapped.replace(traps=()), scope.forked())
    for way in ways_out[1:]:
        outcome = Outcome(_likelier(outcome.ok, way.ok), _likelier(outcome.failed, way.failed))
    ok = outcome.ok
    return either(ok) if ok and not outcome.failed and ok.may_have("nounset") else outcome


def _likelier(first: State | None, second: State | None) -> State | None:
    """Of a shell that has ended, all that matters is whether it can end so, or is doubted to."""
    return first if first and not (first.doubted and second) else second


def new_shell(parent: State, name: str, args: Sequence[Arg], options: Sequence[str]) -> State:
    """What a new shell starts with: the directory and whatever is exported."""
    exported = {name: "x" for name, letters in parent.attributes.items() if "x" in letters}
    slots = {name: parent.values(name) for name in (CWD, *exported)}
    slots |= {"-" + option: ("on",) for option in options}
    slots |= {"0": (name or UNKNOWN,), POSITIONAL: (Array.of(args),)}
    return State(parent.machine, slots, exported, (), parent.loaded, parent.doubted)
