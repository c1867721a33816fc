"""Puts `keys` or `show` between a file of settings and the filters that would read it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cmdguard.engine.advice.loading import format_of
from cmdguard.engine.advice.rehearsal import HIDDEN, Rehearsal, Unsuited
from cmdguard.engine.advice.setting import shown_text
from cmdguard.engine.advice.spelling import own_command, without
from cmdguard.engine.case import Case
from cmdguard.engine.judging.outputs import sink_of, stages_from
from cmdguard.model.access import Access, Edit, Kind
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import Span
from cmdguard.secrets.assignments import Dotenv
from cmdguard.secrets.settings import MARKER, setting_names
from cmdguard.syntax import nodes
from cmdguard.syntax.parser import parse

_CODE = ("node", "perl", "python")  # viewers whose operand is no input
_MEASURING = r"\blength\b|\bwc -[cm]"


def through_keys(access: Access, case: Case) -> list[Edit]:
    """`cut -d= -f1 .env` becomes `cmdguard keys --names .env`, whose output may go anywhere."""
    stages, rehearsal = stages_from(access.span), Rehearsal(access, case)
    first = _viewer(stages)
    if (
        not first
        or _reads_others(access, first, case)
        or format_of(rehearsal.path, case) != "dotenv"
    ):
        return []
    names = setting_names(rehearsal.path, case.policy)
    stems = [re.sub(r"\d.*", "", each) for each in names]  # `[A-Z_]*` is meant to fit every name
    # A filter may pick the names by their values, as `grep -v '=$'` does.
    shown = Dotenv(re.sub(MARKER, HIDDEN, shown_text(rehearsal.path, case))).assignments
    values = {each.name: each.quote + each.text.replace("\n", " ") + each.quote for each in shown}
    whole = "".join(f"{each}={values.get(each, HIDDEN)}\n" for each in names)
    bare = "".join(f"{each}=\n" for each in names)
    keys = f"{own_command(case.environ)} keys --names {access.span.text}"
    for count, last in enumerate(stages, 1):
        if not isinstance(last, nodes.Simple) or not last.words:
            break
        inputs = [each for each in last.redirects if each.operator == "<"]
        tried = [*stages[: count - 1], replace(last, redirects=inputs)]
        try:
            lines = rehearsal.output(tried, whole)
        except Unsuited:
            break
        if lines and lines.split("\n") in (names, stems):
            end = max(each.span.end for each in (*last.words, *inputs))
            return [Edit(Span(first.span.source, first.span.start, end), keys)]
        are_names = {each.removesuffix("=") for each in lines.split("\n")} <= {*names, *stems}
        if lines and are_names and lines == rehearsal.output(tried, bare):
            return [Edit(first.span, f"{keys} | sed 's/$/=/' | {_on_input(access.span, first)}")]
    return []


def through_show(access: Access, case: Case) -> list[Edit]:
    """`grep -q PORT .env` becomes `cmdguard show .env | grep -q PORT`."""
    word, stages = access.span, stages_from(access.span)
    if not (first := _viewer(stages)) or not _is_only_seen(word) or access.tree:
        return []
    if tests_hidden_value(access, case):
        return []
    show = f"{own_command(case.environ)} show {word.text}"
    if _reads_others(access, first, case):  # each file keeps its place
        return [Edit(word, f"<({show})")] if _operand(word, first) is word else []
    if found := re.fullmatch(r"cat( 2>\S+)?", rest := _on_input(word, first)):
        return [Edit(first.span, show + (found[1] or ""))]
    return [Edit(first.span, f"{show} | {rest}")]


def tests_hidden_value(access: Access, case: Case) -> bool:
    """As `grep -q KEY=sk_live_` does. Tried on a marker, it would give a wrong answer."""
    shown = shown_text(case.files.resolve(access.path, access.cwd), case)
    hidden = "|".join(re.findall(rf"(?m)^(?:export )?(\w+)=.*{MARKER}", shown))
    text = " ".join(each.span.text for each in stages_from(access.span))
    if hidden and re.search(rf"""\b(?:{hidden})=["']?(?:[\w(]|\.\\?\{{)|{_MEASURING}""", text):
        return True
    # Among names in capitals, a word in lower case is a part of a value.
    words = re.findall(r"""\s["']?([a-z][a-z\d_-]+)["']?(?=\s)""", text)
    is_absent = any(word not in shown for word in words)
    return access.kind is Kind.PROBE and hidden.isupper() and is_absent


def _viewer(stages: Sequence[nodes.Command]) -> nodes.Simple | None:
    first = stages[0] if stages else None
    if not isinstance(first, nodes.Simple) or not first.words:
        return None
    name = first.words[0].span.text
    return first if name in shipped_table("outputs")["viewers"] and name not in _CODE else None


def _operand(word: Span, command: nodes.Simple) -> Span:
    redirects = (each.span for each in command.redirects if each.target.span.start == word.start)
    return next(redirects, word)


def _on_input(word: Span, command: nodes.Simple) -> str:
    return without(_operand(word, command), command.span)


def _reads_others(access: Access, command: nodes.Simple, case: Case) -> bool:
    word, whole = access.span, command.span
    return any(
        whole.start <= each.span.start < whole.end and each.span.start != word.start
        for each in case.trace.accesses
        if each.kind is access.kind and each.span.source == word.source
    )


def _is_only_seen(word: Span) -> bool:
    """Whether no data comes of its pipeline, nor of a `diff <(...)` around that."""
    tree = nodes.descendants(parse(word.source))
    around = [each for each in tree if each.span.start <= word.start < each.span.end]
    if any(isinstance(each, nodes.CommandSubstitution | nodes.Redirected) for each in around):
        return False
    places = [word, *(each.span for each in around if isinstance(each, nodes.ProcessSubstitution))]
    return all(
        _viewer(stages)
        and all(isinstance(each, nodes.Simple) for each in stages)
        and not sink_of(stages)
        for stages in map(stages_from, places)
    )
