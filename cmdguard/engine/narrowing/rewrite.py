"""Rewrites a search or an unpacking so that it leaves out the protected files in its reach."""

import shlex
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from cmdguard.engine.case import Case
from cmdguard.engine.narrowing.dropped import Dropped, dropped_by, reaches_anything
from cmdguard.engine.narrowing.exclusions import by_pattern, for_files
from cmdguard.model.access import Access, Edit, Exclusion, Lister
from cmdguard.model.escapes import shell_words
from cmdguard.model.findings import Finding, Judgement, Request, Rewrite, Tool, Verdict
from cmdguard.model.late import load
from cmdguard.model.paths import join, relative_to
from cmdguard.model.values import Source, Span


class _Search(NamedTuple):
    """One root of a search, and what it is to leave out."""

    access: Access
    top: str
    exclusions: Sequence[Exclusion]
    may_drop: bool  # its files are known, and ordinary ones may be left out too


def rewrite(
    case: Case, findings: Sequence[Finding], judge: Callable[[Request], Judgement]
) -> Rewrite | None:
    """None if no rewrite can be written, or it still reaches a secret or has nothing left."""
    searches = list(_searches(case, findings))
    request = _with_exclusions(case.request, searches)
    if request is None:
        return None
    judgement = judge(request)
    if judgement.verdict > Verdict.PASS:
        return None
    pairs = list(_paired(case.trace.accesses, judgement.accesses))
    losses: list[Dropped] = []
    exclusions = [each for search in searches for each in search.exclusions]
    for place in {_place(search.access, exclusions) for search in searches if search.may_drop}:
        own = [(old, new) for old, new in pairs if _place(old, exclusions) == place]
        if not any(new and reaches_anything(case, new) for _, new in own):
            return None
        losses += [dropped_by(case, old, new, exclusions) for old, new in own]
    protected = [_shown(case, search, each) for search in searches for each in search.exclusions]
    ordinary = [relative_to(path, case.request.cwd) for each in losses for path in each.paths]
    may_drop_more = not all(each.complete for each in losses)
    unpacks = any(search.access.unpacks_blindly for search in searches)
    return Rewrite(
        request, list(dict.fromkeys(protected)), sorted(set(ordinary)), may_drop_more, unpacks
    )


def _searches(case: Case, findings: Sequence[Finding]) -> Iterator[_Search]:
    reached: dict[int, tuple[Access, list[str]]] = {}
    for finding in findings:
        access = finding.access
        if access and isinstance(lister := access.narrower, Lister):
            below = access.path.removeprefix(join(lister.root, ""))
            path = join(case.files.resolve(lister.root, access.cwd), below)
            reached.setdefault(id(lister), (access._replace(path=lister.root), []))[1].append(path)
        elif access:
            reached.setdefault(id(access), (access, []))[1].append(finding.path)
    for access, paths in reached.values():
        top = case.files.resolve(access.path, access.cwd)
        if all(paths):
            relative = [path.removeprefix(join(top, "")) for path in paths]
            yield _Search(
                access,
                top,
                for_files(case, access, top, relative),
                not (access.narrower and access.narrower.is_exact),
            )
        else:
            patterns = None if access.unpacks_blindly else by_pattern(case.policy, access.path, top)
            yield _Search(access, top, patterns or [], False)


def _with_exclusions(request: Request, searches: list[_Search]) -> Request | None:
    edits: list[Edit] = []
    for narrower in dict.fromkeys(search.access.narrower for search in searches):
        lists = [each.exclusions for each in searches if each.access.narrower is narrower]
        own = narrower.exclude(list(chain(*lists))) if narrower and all(lists) else []
        if not own:
            return None
        edits += own
    if request.tool is Tool.GREP:
        glob = edited(request.glob, edits)
        return request._replace(glob=glob.strip()) if glob else None
    command = edited(request.subject, edits)
    return request._replace(subject=command) if command else None


def _place(access: Access, exclusions: list[Exclusion]) -> tuple[int, int] | None:
    """Where a search is written. The rounds of a loop share it, and so share their exclusions."""
    edits = access.narrower.exclude(exclusions[:1]) if access.narrower else []
    return (edits[0].span.outermost().start, edits[0].span.start) if edits else None


def _paired(
    before: Sequence[Access], after: Sequence[Access]
) -> Iterator[tuple[Access, Access | None]]:
    """Each root of a search with what the rewrite makes of it, if it is still searched."""
    remaining: dict[tuple[str, str], list[Access]] = {}
    for access in after:
        if access.narrower:
            remaining.setdefault((access.path, access.cwd), []).append(access)
    for access in before:
        if access.narrower:
            alike = remaining.get((access.path, access.cwd))
            yield access, alike.pop(0) if alike else None


def _shown(case: Case, search: _Search, exclusion: Exclusion) -> str:
    path = exclusion.path
    if not exclusion.pattern:
        path = relative_to(join(search.top, path), case.request.cwd)
    return path + "/" * exclusion.folder


def edited(text: str, edits: Iterable[Edit]) -> str | None:
    """None if an edit belongs to text that is not written out in the command."""
    pending = list(edits)
    while deepest := max([_depth(edit.span.source) for edit in pending], default=0):
        inner: dict[tuple[int, str], list[Edit]] = {}
        for edit in pending:
            source = edit.span.source
            if source.origin and _depth(source) == deepest:  # a loop reads the same text anew
                inner.setdefault((source.origin.outermost().start, source.text), []).append(edit)
        pending = [edit for edit in pending if _depth(edit.span.source) < deepest]
        for group in inner.values():
            if not all(outer := _as_outer_edits(group)):
                return None
            pending += filter(None, outer)
    if any(edit.span.source.text != text for edit in pending):
        return None
    return _applied(text, pending)


def _depth(source: Source) -> int:
    return 1 + _depth(source.origin.source) if source.origin else 0


def _as_outer_edits(edits: list[Edit]) -> list[Edit | None]:
    source = edits[0].span.source
    if source.file or not source.origin:
        return [None]
    if source.origin.source.language:
        return [load("powershell.paths:requoted")(source, _applied(source.text, edits))]
    if shell_words(source.origin.text) == [source.text]:
        return [Edit(source.origin, shlex.quote(_applied(source.text, edits)))]
    return [_where_written(edit, source.origin) for edit in edits]


def _where_written(edit: Edit, origin: Span) -> Edit | None:
    """In a heredoc, a variable or a word with expansions, the text before it marks its place."""
    inner, outer = edit.span.source.text[: edit.span.end], origin.source.text
    lead = inner[bisect_left(range(len(inner)), True, key=lambda at: inner[at:] in outer) :]
    if lead != inner and len(lead.split()) < 2:
        return None
    at = outer.find(lead, origin.start)
    start = at if at >= 0 else outer.rfind(lead)
    before, end = outer[:start].rpartition("\n")[2], start + len(lead)
    is_single_quoted = not shell_words(before) and shell_words(before + "'")
    text = edit.text.replace("'", "'\\''") if is_single_quoted else edit.text
    return Edit(Span(origin.source, end - len(edit.span.text), end), text)


def _applied(text: str, edits: list[Edit]) -> str:
    distinct = dict.fromkeys([(edit.span.start, edit.span.end, edit.text) for edit in edits])
    pieces, at = [], 0
    for start, end, new in sorted(distinct, key=lambda each: each[0]):
        pieces += [text[at:start], new]
        at = end
    return "".join([*pieces, text[at:]])
