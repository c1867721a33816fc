"""Nothing passes in silence: findings about text that was not analysed, and broken policies."""

from __future__ import annotations

import re

from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.trace import Doubt
from cmdguard.model.values import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.engine.case import Case
    from cmdguard.model.trace import Gap


def findings(case: Case) -> Iterator[Finding]:
    for problem in case.policy.problems[:1]:
        summary = f"the policy is broken, at {printable(str(problem))}"
        yield Finding(Verdict.ASK, "broken-policy", summary, remedy="The user must correct it.")
    setting = case.policy.settings.dynamic_command
    searched = set()
    for gap in case.trace.gaps:
        if gap.doubt is not Doubt.DYNAMIC:
            if (gap.doubt, gap.text) not in searched:
                searched.add((gap.doubt, gap.text))
                yield from _unanalysed(gap, case)
        elif setting.verdict > Verdict.PASS:
            summary = "cannot tell which program this runs"
            remedy = "Spell out the command."
            yield Finding(setting.verdict, "dynamic", summary, gap.span, setting.rule, remedy)


def _unanalysed(gap: Gap, case: Case) -> Iterator[Finding]:
    cut_short = gap.doubt is Doubt.CUT_SHORT
    cause = f"the command has {printable(gap.cause)}"
    remedy = "Correct it, or split it into simpler commands." if cut_short else ""
    for word in case.files.notable(_words(gap.text, case.policy.home), gap.cwd):
        for path in (case.files.resolve(word, gap.cwd, follow=link) for link in (False, True)):
            found = case.policy.protection(path, folder=case.files.is_folder(path))
            if found and found.secret and ("/" in word or not case.files.is_folder(path)):
                summary = (
                    f"{cause + ', and' if cut_short else 'the command'} names {case.quoted(path)}"
                )
                yield Finding(found.verdict, "named", summary, gap.span, found.rule, remedy, path)
                return
    if cut_short:
        summary = f"{cause}, so it was not checked in full"
        yield Finding(Verdict.ASK, "cut-short", summary, gap.span, remedy=remedy)


def _words(text: str, home: str) -> list[str]:
    """Whatever could be a path, with its quotes and backslashes read either way."""
    readings = {text.replace("\\", "/"), re.sub(r"""['"\\]""", "", text)}
    words = {word for each in readings for word in re.findall(r"[\w.~/$+%#-]+", each)}
    # `$item.key` is a property; `$HOME/x` is a path.
    paths = (word for word in words if word[0] != "$" or "/" in word)
    return sorted(home + word[1:] if word.startswith("~/") else word for word in paths)
