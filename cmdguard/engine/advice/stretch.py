"""The statements of a command that see the values which one of them takes from a file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cmdguard.model.values import Span
from cmdguard.syntax import nodes

LOADERS = ("source", ".", "export", "eval", "declare")
EXPORTING = r"set (?:[-+]a|[-+]o allexport)"


class Stretch(NamedTuple):
    start: int
    end: int
    variables: set[str]  # that it needs from the statements before it
    options: list[str]  # the `set` commands among those

    def has(self, span: Span) -> bool:
        return self.start <= span.start < self.end


def stretch_from(load: Span, tree: nodes.Block) -> Stretch:
    """No program outside it gets the variables, which may be those of a production database."""
    statements = list(_statements(tree.commands))
    first = last = max(at for at, each in enumerate(statements) if each.span.start <= load.start)
    while first and _belong_together(*statements[first - 1 : first + 1]):
        first -= 1
    for at in range(last + 1, len(statements)):
        inside, later = statements[first:at], statements[at:]
        is_cut = later[0].span.start < _end(inside)
        is_idle = all(isinstance(each, nodes.Simple) and not each.words for each in inside)
        if not (is_cut or is_idle or _lasts(inside) or assigned_in(inside) & used_in(later)):
            break
        last = at
    before, inside = statements[:first], statements[first : last + 1]
    texts = [each.span.text for each in before]
    options = [each for each in texts if re.match(r"set [-+]", each)]
    return Stretch(
        inside[0].span.start, _end(inside), assigned_in(before) & used_in(inside), options
    )


def _statements(commands: Sequence[nodes.Command]) -> Iterator[nodes.Command]:
    for each in commands:
        if isinstance(each, nodes.AndOr):
            yield from (each.first, *(command for _, command in each.rest))
        elif isinstance(each, nodes.Background):
            yield from _statements([each.body])
        else:
            yield each


def _belong_together(first: nodes.Command, second: nodes.Command) -> bool:
    joint = first.span.source.text[first.span.end : second.span.start]
    return "||" in joint or bool(re.fullmatch(EXPORTING, first.span.text))


def _end(statements: list[nodes.Command]) -> int:
    ends = [each.end - each.text.endswith("\n") for each in heredocs(statements)]
    return max([statements[-1].span.end, *ends])


def heredocs(statements: list[nodes.Command]) -> Iterator[Span]:
    """Each one's body, with the line that ends it."""
    for each in nodes.descendants(statements):
        if isinstance(each, nodes.Redirect) and each.delimiter:
            body = each.target.span
            end = body.source.text.find("\n", body.end) + 1 or len(body.source.text)
            yield Span(body.source, body.start, end)


def _lasts(statements: list[nodes.Command]) -> bool:
    """Whether they change the shell for all that follows."""
    parts = list(nodes.descendants(statements))
    apart = set(nodes.descendants([each for each in parts if isinstance(each, nodes.Subshell)]))
    commands = [each for each in parts if isinstance(each, nodes.Simple) and each not in apart]
    names = {each.words[0].span.text for each in commands if each.words}
    return not names.isdisjoint((*LOADERS, "cd", "set"))


def assigned_in(statements: list[nodes.Command]) -> set[str]:
    parts = nodes.descendants(statements)
    return {each.name for each in parts if isinstance(each, nodes.Assignment | nodes.For)}


def used_in(statements: list[nodes.Command]) -> set[str]:
    return {
        each.name for each in nodes.descendants(statements) if isinstance(each, nodes.Parameter)
    }
