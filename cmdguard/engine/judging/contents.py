"""Findings that rest on what files hold: secrets that would be committed, or slip past masking."""

import re
from collections.abc import Iterator
from itertools import islice

from cmdguard.engine.case import Case
from cmdguard.engine.judging.markers import written
from cmdguard.engine.judging.reach import actor_of
from cmdguard.model.access import Access, Kind
from cmdguard.model.checkouts import is_tracked
from cmdguard.model.files import FILE
from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.late import load
from cmdguard.model.paths import is_within, join
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import is_known, printable
from cmdguard.secrets.inspection import MIXED, InspectedPolicy

_FILES_NAMED = 5
# A word with letters and a digit, or a long one of both cases, as every unmistakable secret has.
_ODD_WORD = r"(?<![\w+/-])(?=[\w+/-]{8})(?:[\w+/-]*?[A-Za-z]\d|[\w+/-]*?[a-z][A-Z]{2}[a-z])"
_USE_A_VARIABLE = "Make that file read the variable instead, so that the value stays out of git."


def findings(case: Case) -> Iterator[Finding]:
    if not isinstance(case.policy, InspectedPolicy):
        return
    disguising = shipped_table("masking")["disguising_programs"]
    for access in dict.fromkeys(case.trace.accesses):
        if access.elsewhere or not is_known(access.path):
            continue
        if access.commits:
            with case.files.budget.waiting():  # for the survey of the project's secrets
                found = list(islice(_about_commit(access, case), _FILES_NAMED))
            yield from found
        elif access.kind in (Kind.WRITE, Kind.EDIT) and not access.tree:
            yield from _about_write(access, case)
        elif access.kind is Kind.READ and access.program in disguising:
            yield from _about_disguise(access, case)


def _about_commit(access: Access, case: Case) -> Iterator[Finding]:
    paths = _committed_by(access, case)
    if access.kind is Kind.COPY:  # staging a protected file is refused as a copy
        paths = [each for each in paths if not case.policy.protection(each)]
    found = load("secrets.additions:uncommitted_secrets")(case.policy, paths) if paths else ()
    for path, what in found:
        name = case.quoted(path)
        summary = f"{actor_of(access)} would put {name} into git, and it holds {printable(what)}"
        remedy = (
            f"Stage the other files by name. If {name} is already staged, unstage it with"
            " `git restore --staged`. To commit it, first replace the secret with a variable,"
            " or, if it is only made up for a test, with a placeholder such as `changeme`."
        )
        yield Finding(Verdict.DENY, "commit", summary, access.span, None, remedy, path, access)


def _committed_by(access: Access, case: Case) -> list[str]:
    files, tree = case.files, access.tree
    root = files.resolve(access.path, access.cwd, follow=False)
    if not tree or files.entry(root) == FILE:
        return [root]
    members = tree.members()
    if members is None:
        sources = (each.path for each in load("secrets.reach:reach")(case.policy).sources)
        members = [each.removeprefix(f"{root}/") for each in sources if is_within(each, root)]
        members = [each for each in members if ".git" not in each.split("/") and tree.reaches(each)]
    return [join(root, each) for each in dict.fromkeys(members) if tree.takes(each)]


def _about_write(access: Access, case: Case) -> Iterator[Finding]:
    path = case.files.resolve(access.path, access.cwd)
    if case.files.entry(path) != FILE or not re.search(_ODD_WORD, text := written(access, case)):
        return
    if not is_tracked(case.files, path) or case.policy.opens(path):
        return
    if label := load("secrets.additions:added_secret")(case.policy, path, text):
        secret = printable(f"{label.name} from {label.origin}")
        summary = f"this would write {secret} to {case.quoted(path)}, which git tracks"
        yield Finding(
            Verdict.DENY, "commit", summary, access.span, None, _USE_A_VARIABLE, path, access
        )


def _about_disguise(access: Access, case: Case) -> Iterator[Finding]:
    path = case.files.resolve(access.path, access.cwd)
    if not case.policy.protection(path) and load("secrets.facts:is_mixed")(case.policy, path):
        deed = f"would print {case.quoted(path)} in a form that masking cannot read"
        summary = f"{actor_of(access)} {deed}"
        remedy = "Read it as text instead. `cat -v` shows invisible characters."
        yield Finding(Verdict.DENY, "read", summary, access.span, MIXED, remedy, path, access)
