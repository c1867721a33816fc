"""Small changes to a command, after which it does the same job and is not refused."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cmdguard.engine.advice.copying import as_copy
from cmdguard.engine.advice.loading import format_of
from cmdguard.engine.advice.reading import through_keys, through_show
from cmdguard.engine.advice.setting import in_shell
from cmdguard.engine.advice.spelling import (
    flattened,
    is_whole_command,
    own_command,
    path_word,
    quoted,
)
from cmdguard.engine.advice.stretch import assigned_in, heredocs, used_in
from cmdguard.engine.case import Case
from cmdguard.engine.judging.backups import changed_paths, path_of
from cmdguard.engine.judging.outputs import sink_of, stages_from
from cmdguard.engine.judging.rendering import renderings_of
from cmdguard.model.access import Access, Edit, Kind
from cmdguard.model.findings import Finding
from cmdguard.model.paths import relative_to
from cmdguard.model.values import Span
from cmdguard.secrets.reading import SETTINGS
from cmdguard.syntax import nodes
from cmdguard.syntax.parser import parse


class Repair(NamedTuple):
    job: str  # a finding's code, or "names" or "derive"
    edits: list[Edit]


def repair(finding: Finding, case: Case) -> Repair | None:
    return next((each for each in _tried(finding, case) if each.edits), None)


def _tried(finding: Finding, case: Case) -> Iterator[Repair]:
    access, code = finding.access, finding.code
    if code == "masked-data":
        yield Repair(code, _with_output_inside(finding.span, case))
    elif not access or access.elsewhere or not is_whole_command(finding.span.source):
        return
    elif code in ("copy", "commit") and access.program in ("git add", "git commit"):
        yield Repair(code, _leaving_unstaged(finding, access, case))
    elif code == "write":
        yield Repair(code, in_shell(access, case))
    elif code == "reveal":
        yield Repair(code, _masking(finding, case))
    elif code in ("read", "load") and format_of(finding.path, case) in SETTINGS:
        yield Repair("names", through_keys(access, case))
        if access.kind in (Kind.READ, Kind.PROBE):
            yield Repair("read", through_show(access, case))
            yield Repair("derive", as_copy(access, case))


def _masking(finding: Finding, case: Case) -> list[Edit]:
    """`helm template ...` becomes `cmdguard run -- helm template ...`."""
    run, edits = f"{own_command(case.environ)} run -- ", {}
    for each in renderings_of(finding.path, case):
        command = next(iter(stages_from(each.span)), None)
        if isinstance(command, nodes.Simple) and is_whole_command(each.span.source):
            first = command.words[0].span
            if not first.source.text.startswith(run.removesuffix("-- "), first.start):
                edits[first.start] = Edit(first, run + first.text)
    return list(edits.values())


def _with_output_inside(verb: Span, case: Case) -> list[Edit]:
    """`run -- dump > file` becomes `run -- bash -c 'dump > file'`."""
    stages = stages_from(verb)
    if verb.text != "run" or not isinstance(stages[0], nodes.Simple):
        return []
    words = [each.span for each in stages[0].words if each.span.start > verb.start]
    at = 0
    while at < len(words) and words[at].text.startswith("--"):
        at += 2 if words[at].text == "--env-file" else 1
    if at >= len(words):
        return []
    if not sink_of(stages) or not is_whole_command(verb.source):
        return _all_inside(verb, words[at], case)
    if any(heredocs(list(stages))):
        return []
    inner = Span(verb.source, words[at].start, stages[-1].span.end)
    needed = assigned_in([parse(verb.source)]) & used_in(list(stages))
    handed = "".join(f'{name}="${name}" ' for name in sorted(needed))
    return [Edit(inner, f"{handed and 'env '}{handed}bash -c {quoted(inner.text)}")]


def _all_inside(verb: Span, program: Span, case: Case) -> list[Edit]:
    """`A=$(run -- token); use $A` becomes `run -- bash -c 'A=$(token); use $A'`."""
    text, accesses = verb.source.text, case.trace.accesses
    calls = [each for each in case.trace.invocations if each.name == "cmdguard"]
    starts, whole = {each.argv[0].span.start for each in calls}, verb.outermost().source
    paths = [path_of(each, case) for each in accesses if each.program == "cmdguard run"]
    changing = changed_paths(accesses, case)
    # The files would load sooner than they did, and for all of the command.
    if len(starts) > 1 or any(each in changing or not format_of(each, case) for each in paths):
        return []
    head = text[starts.pop() : program.start]
    if not head or whole.text.count(head) != 1 or calls[0].elsewhere:
        return []
    options = ["--override"] * ("--override" in head.split())
    options += [f"--env-file {path_word(each, case)}" for each in dict.fromkeys(paths)]
    script = quoted(flattened(whole.text.replace(head, "")))
    command = " ".join([own_command(case.environ), "run", *options, "-- bash -c", script])
    return [Edit(Span(whole, 0, len(whole.text)), command)]


def _leaving_unstaged(finding: Finding, access: Access, case: Case) -> list[Edit]:
    """An exclusion also works for a file that git already tracks, as `.gitignore` does not."""
    stages = stages_from(access.span)
    if not stages or not isinstance(command := stages[0], nodes.Simple):
        return []
    words = [each.span for each in command.words]
    at = [each.text for each in words].index(access.program.removeprefix("git "))
    operands = [each for each in words[at + 1 :] if not each.text.startswith("-")]
    path = relative_to(finding.path, case.files.resolve(access.cwd))
    exclusion = quoted(
        f":!{path}" if re.fullmatch(r"[\w./-]+", path) else f":(exclude,literal){path}"
    )
    source, end = access.span.source, words[-1].end
    if access.program == "git commit":
        rest = source.text[words[at].end : command.span.end]
        rest, count = re.subn(r" (?:--all|-a)(?= |$)|( -[b-ln-z]*)a", r"\1", rest, count=1)
        git = source.text[command.span.start : words[at].start]
        return [Edit(command.span, f"{git}add -u :/ {exclusion} && {git}commit{rest}")] * count
    if access.tree:
        others = ("ls-files", "-m", "-o", "--exclude-standard", "--", access.path, f":!{path}")
        is_all = len(operands) < 2 and case.files.git(access.cwd, *others) == ""
        return [] if is_all else [Edit(Span(source, end, end), f" {exclusion}")]
    return [Edit(Span(source, access.span.start - 1, access.span.end), "")] if operands[1:] else []
