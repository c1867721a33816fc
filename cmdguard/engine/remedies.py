"""Gives a refusal its safe next step: a narrowed search, an offer, or an exemption."""

from __future__ import annotations

import shlex

from cmdguard.engine.offers import offer, own_command
from cmdguard.model.findings import Verdict
from cmdguard.model.values import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cmdguard.engine.case import Case
    from cmdguard.model.findings import Finding, Judgement, Request

_EXEMPTIBLE = {"copy", "delete", "give", "load", "move", "read", "reveal", "search", "write"}


def completed(judgement: Judgement, case: Case, judge: Callable[[Request], Judgement]) -> Judgement:
    """`judge` analyses another request, without narrowing it."""
    first, *others = judgement.findings
    stopping = [finding for finding in judgement.findings if finding.verdict > Verdict.PASS]
    try:
        if all(finding.code == "search" for finding in stopping):
            from cmdguard.engine.narrow import rewrite

            if narrowed := rewrite(case, stopping, judge):
                return judgement.replace(rewrite=narrowed)
        steps = [first.remedy, offer(case, first), _exemption(first, case)]
    except Exception:
        return judgement  # the verdict stands without advice
    return judgement.replace(
        findings=[first.replace(remedy="\n".join(filter(None, steps))), *others]
    )


def _exemption(finding: Finding, case: Case) -> str:
    if finding.code not in _EXEMPTIBLE or not finding.path or "cmdguard trust" in finding.remedy:
        return ""
    path = finding.path if is_known(finding.path) else finding.path.rpartition("/")[2]
    if not is_known(path) or not path.isprintable():
        return "If the task needs the file itself, ask the user."
    short = case.short(path) if path.startswith("/") else path
    name = path if short.startswith(("~", "-")) else short
    session = ["--session", case.setup.session] if case.setup.session else []
    command = shlex.join([*own_command(case.setup.environ), "exempt", name, *session])
    return f"If the task needs the file itself, ask the user to approve: {command}"
