"""Gives a refusal its safe next step: a narrowed search, an offer, or an exemption."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from cmdguard.engine.advice.exemption import exemption
from cmdguard.engine.advice.fetching import fetching
from cmdguard.engine.advice.hints import hint
from cmdguard.engine.advice.loading import as_run, format_of
from cmdguard.engine.advice.repairs import repair
from cmdguard.engine.advice.setting import for_tool
from cmdguard.engine.advice.spelling import as_typed_in, on_one_line, own_command, path_word
from cmdguard.engine.case import Case
from cmdguard.engine.explain import with_stop
from cmdguard.engine.judging.backups import backup_place
from cmdguard.engine.judging.outputs import stages_from
from cmdguard.engine.narrowing.rewrite import edited, rewrite
from cmdguard.model.access import Edit, Kind
from cmdguard.model.findings import Finding, Judgement, Request, Tool, Verdict
from cmdguard.model.late import load
from cmdguard.model.values import Source
from cmdguard.secrets.reading import SETTINGS
from cmdguard.secrets.settings import is_listed
from cmdguard.syntax.nodes import Pipeline, Simple
from cmdguard.syntax.parser import parse

Examine = Callable[[Request], tuple[Case, Judgement]]

_ROUNDS = 8  # of changes to one command
_WANTING_VALUES = ("read", "load", "reveal", "give")
_NARROWED = ("search", "unpack")
_LOOKING = (Tool.READ, Tool.GREP)
_BLIND = (">", ">>", "tee")  # these write without a look at what is there
_TO_SEE = "To see it with its secrets hidden"
_TO_FETCH = "To have it listed, get the archive now and unpack it in your next command"
_PURPOSES = {
    "commit": "To stage all else",
    "copy": "To stage all else",
    "derive": "To make that file from this one",
    "names": "To list the names",
    "reveal": "To run it with its output masked",
    "load": "To run it with those variables and its output masked",
    "masked-data": "To keep the real output",
    "read": _TO_SEE,
    "write": "To change these settings and no others",
}


class _Offer(NamedTuple):
    purpose: str
    command: str
    serves: bool = True  # it does the whole job
    rest: Sequence[Finding] = ()  # against the part of the command that it leaves out
    asks: Sequence[Finding] = ()


def completed(judgement: Judgement, case: Case, examine: Examine) -> Judgement:
    """`examine` analyses another request, without narrowing it."""
    first, *others = judgement.findings
    stopping = _stopping(judgement)
    try:
        may_narrow = all(finding.code in _NARROWED for finding in stopping)
        if may_narrow and (narrowed := rewrite(case, stopping, lambda new: examine(new)[1])):
            return judgement._replace(rewrite=narrowed)
        steps = [first.remedy, *_steps(_offer(stopping, case, examine), stopping, case)]
    except Exception:
        return judgement  # the verdict stands without advice
    return judgement._replace(
        findings=[first._replace(remedy="\n".join(filter(None, steps))), *others]
    )


def _steps(offer: _Offer | None, stopping: list[Finding], case: Case) -> Iterator[str]:
    if offer:
        yield f"{offer.purpose}, use: {offer.command}"
        for each in offer.asks[:1]:
            yield f"The user will be asked, because {with_stop(each.summary)} {each.remedy}"
    if offer and offer.rest:
        stopping = list(offer.rest)
        yield f"The rest stays refused: {with_stop(stopping[0].summary)}"
        yield stopping[0].remedy
    if not offer or offer.rest or offer.purpose in (_TO_SEE, _PURPOSES["reveal"]):
        yield hint(stopping, case)
    if not offer or not offer.serves:
        yield exemption(stopping, case)


def _stopping(judgement: Judgement) -> list[Finding]:
    return [finding for finding in judgement.findings if finding.verdict > Verdict.PASS]


def _offer(stopping: list[Finding], case: Case, examine: Examine) -> _Offer | None:
    """The closest command that would not be refused in its turn."""
    first, request = stopping[0], case.request
    job = None
    if first.code == "unpack":
        command = fetching(first, case)
        job = _Offer(_TO_FETCH, command) if command else None
    elif request.tool is Tool.BASH:
        job = _same_job(stopping, case, examine)
    elif request.tool is Tool.POWERSHELL:
        job = _in_powershell(stopping, case, examine)
    elif first.code == "write" and (command := for_tool(first, case)):
        job = _Offer(_PURPOSES["write"], command)
    show = _show(stopping, case)
    if job and show and job.purpose == _TO_SEE:
        # On its own, `show` needs no permission, and it prints all that a filter would.
        job = show._replace(serves=True) if _only_looks(stopping, case) else job
    for offer in filter(None, (job, show)):
        shell = Tool.POWERSHELL if request.tool is Tool.POWERSHELL else Tool.BASH
        findings = _stopping(examine(Request(offer.command, request.cwd, shell))[1])
        if not any(_is_refusal(each, case) or each.code == "cut-short" for each in findings):
            gives_names = offer.purpose == _TO_SEE and any(
                is_listed(each.path, case.policy) for each in stopping
            )
            asks = [each for each in findings if each.verdict is Verdict.ASK]
            offer = offer._replace(serves=offer.serves and not gives_names, asks=asks)
            backed = _after_backup(offer, stopping, case)
            if backed and not _stopping(examine(Request(backed.command, request.cwd))[1]):
                return backed
            return offer
    return None


def _after_backup(offer: _Offer, stopping: list[Finding], case: Case) -> _Offer | None:
    """Spares the user an ask, where the agent means to change a secret and a copy stays private.

    One that appends, or writes the file anew, may not know that the setting has a value.
    """
    is_blind = any(each.access and each.access.program in _BLIND for each in stopping)
    if is_blind or case.request.tool not in (Tool.BASH, Tool.EDIT) or not offer.asks:
        return None
    places = {each.path: backup_place(each.path, case) for each in offer.asks}
    if not all(is_private for _, is_private in places.values()):
        return None
    copies = [f"cp {path_word(a, case)} {path_word(b, case)}" for a, (b, _) in places.items()]
    purpose = "To do that and keep the old value in a copy, which is for the user to delete"
    return offer._replace(purpose=purpose, command=" && ".join([*copies, offer.command]), asks=())


def _is_refusal(finding: Finding, case: Case) -> bool:
    """A search in bash is narrowed when the offer is run."""
    is_narrowed = finding.code in _NARROWED and case.request.tool is Tool.BASH
    return finding.verdict is Verdict.DENY and not is_narrowed


def _same_job(stopping: list[Finding], case: Case, examine: Examine) -> _Offer | None:
    """Repairs the command, as often as that brings another refusal to light."""
    jobs: list[str] = []
    for _ in range(_ROUNDS):
        if repairs := list(filter(None, (repair(each, case) for each in stopping))):
            text = edited(case.request.subject, _apart([each.edits for each in repairs]))
        else:
            text = stopping[0].access and as_run(stopping[0].access, case)
        if not text:
            break
        jobs += [each.job for each in repairs] or ["load"]
        case, judgement = examine(case.request._replace(subject=text))
        stopping = [
            each
            for each in _stopping(judgement)
            if each.code in _PURPOSES or _is_refusal(each, case)
        ]
        if not stopping:
            purpose = _PURPOSES[min(jobs, key=("read", "names").__contains__)]
            return _Offer(purpose, re.sub(r"^(?:true(?: &&|;) )+", "", on_one_line(text)))
    if "write" in jobs and "derive" not in jobs and (part := _settings_part(case)):
        return _Offer("For the part that changes settings", part, False, stopping)
    return None


def _settings_part(case: Case) -> str:
    """The commands that change settings, unless they need a variable from the rest."""
    commands = []
    for each in filter(lambda each: each.settings, case.trace.accesses):
        word, whole = each.span, stages_from(each.span)[0].span
        file, text = path_word(case.files.resolve(each.path, each.cwd), case), word.source.text
        commands.append(text[whole.start : word.start] + file + text[word.end : whole.end])
    part = " && ".join(commands)
    return "" if re.search(r"\$[{\w]", part) else on_one_line(part)


def _in_powershell(stopping: list[Finding], case: Case, examine: Examine) -> _Offer | None:
    code, command = load("engine.advice.powershell:same_job")(stopping, case)
    if command and code == "search":
        case, judgement = examine(case.request._replace(subject=command))
        narrowed = rewrite(case, _stopping(judgement), lambda new: examine(new)[1])
        command = narrowed and narrowed.request.subject
    purpose = "To search all other files" if code == "search" else _PURPOSES.get(code, "")
    return _Offer(purpose, command) if command else None


def _apart(repairs: list[list[Edit]]) -> list[Edit]:
    """A repair that overlaps an earlier one waits for the next round."""
    kept: list[Edit] = []
    for edits in repairs:
        spans = product((each.span for each in edits), (each.span for each in kept))
        if not any(a.start < b.end and b.start < a.end for a, b in spans):
            kept += edits
    return kept


def _show(stopping: list[Finding], case: Case) -> _Offer | None:
    # In PowerShell, reading the files of a listing counts as a search.
    wanting = _WANTING_VALUES + ("search",) * (case.request.tool is Tool.POWERSHELL)
    paths = [
        each.path
        for each in stopping
        if each.code in wanting and each.access and not each.access.elsewhere
        if format_of(each.path, case) in SETTINGS
    ]
    is_rewritten = any(each.code == "write" and each.path in paths for each in stopping)
    if stopping[0].path not in paths or is_rewritten:
        return None
    words = [path_word(path, case) for path in dict.fromkeys(paths)]
    is_printing = all(each.code in ("load", "reveal") for each in stopping) and all(
        each.kind in (Kind.LOAD, Kind.REVEAL) for each in case.trace.accesses
    )
    serves = len(paths) == len(stopping) and (is_printing or case.request.tool in _LOOKING)
    command = " ".join([own_command(case.environ), "show", *words])
    return _Offer(_TO_SEE, as_typed_in(command, case), serves)


def _only_looks(stopping: list[Finding], case: Case) -> bool:
    """Whether the command is one pipeline that touches no other file."""
    commands = parse(Source(case.request.subject)).commands
    refused = [each.access for each in stopping]
    is_one = len(commands) == 1 and isinstance(commands[0], Simple | Pipeline)
    return is_one and all(each in refused for each in case.trace.accesses)
