"""Judges a request by the policy's command and URL rules."""

from __future__ import annotations

from functools import lru_cache

from cmdguard.model.findings import Finding, Tool, Verdict
from cmdguard.model.values import is_known, printable
from cmdguard.policy.commands.book import Book
from cmdguard.policy.commands.invocations import Programs
from cmdguard.policy.commands.messages import filled
from cmdguard.policy.commands.parts import Parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.engine.case import Case
    from cmdguard.model.trace import Trace
    from cmdguard.policy.commands.book import Decision
    from cmdguard.policy.commands.parts import Part
    from cmdguard.policy.policy import Policy

_LONGEST_QUOTE = 120
_SUMMARIES = {
    "command": "`{}` would run",
    "redirect": "a redirection would reach `{}`",
    "heredoc": "a heredoc holds text that a rule names",
    "construct": "the command uses a shell construct: {}",
    "variable": "the variable `{}` would be set",
    "url": "`{}` would be fetched",
    "change": "`{}` would be changed",
    "read": "`{}` would be read",
    "write": "`{}` would be written",
    "edit": "`{}` would be edited",
    "glob": "`{}` would be listed",
    "grep": "`{}` would be searched",
}
_NO_OPINION = Finding(Verdict.PASS, "undecided", "no trusted rule allows all of it")
_ALLOWED = Finding(Verdict.ALLOW, "allowed", "trusted rules allow every part of it")
_SPELL_OUT = "Spell out its unknown parts."
_TRUST = "The project's rules would let it through once the user runs `cmdguard trust`."


def findings(case: Case) -> Iterator[Finding]:
    judge = _Judge(case)
    results = [judge.strictest(part) for part in judge.parts_to_judge()]
    objections = {
        (each.summary, each.rule): each for each in results if each.verdict > Verdict.PASS
    }
    if objections:
        yield from objections.values()
    elif all(each.verdict is Verdict.ALLOW for each in results) and _is_understood(case):
        yield _ALLOWED.replace(rule=next((each.rule for each in results if each.rule), None))
    elif any(file.format == "cc-allow" for file in case.policy.commands):
        yield _NO_OPINION


@lru_cache(maxsize=8)
def _books(policy: Policy) -> list[Book]:
    """All the rules; then, if some lack trust, the others alone. The stricter answer holds."""
    trusted = [file for file in policy.commands if file.trusted]
    sets = [policy.commands] if trusted == policy.commands else [policy.commands, trusted]
    return [Book(files, policy.root, policy.home) for files in sets]


def _is_understood(case: Case) -> bool:
    tool, trace = case.request.tool, case.trace
    if tool is Tool.BASH:
        return bool(trace.invocations) and not trace.gaps and all(map(is_known, _texts(trace)))
    return tool not in (Tool.POWERSHELL, Tool.DELETE, Tool.OTHER)


def _texts(trace: Trace) -> Iterator[str]:
    for invocation in trace.invocations:
        yield from (invocation.cwd, *invocation.argv)
    yield from (each.target for each in trace.redirections)
    yield from (each.body for each in trace.documents)
    yield from trace.assignments


class _Judge:
    def __init__(self, case: Case) -> None:
        self._policy = policy = case.policy
        self._books = _books(policy)
        self._files = case.files
        programs = Programs(case.files, case.setup.environ.get("PATH", ""), policy.programs)
        self._parts = Parts(case.request, case.trace, programs)

    def parts_to_judge(self) -> Iterator[Part]:
        yield from self._parts.all()
        if "change" in self._books[0].subjects:
            yield from self._parts.changes()

    def strictest(self, part: Part) -> Finding:
        self._files.deadline.check()
        answers = [max(self._findings(part, book), key=_verdict) for book in self._books]
        finding = max(answers, key=_verdict)
        if answers[0].verdict <= Verdict.PASS < finding.verdict:
            return finding.replace(remedy=f"{finding.remedy} {_TRUST}".lstrip())
        return finding

    def _findings(self, part: Part, book: Book) -> Iterator[Finding]:
        if part.declared:
            yield from self._protected(part)
        if_possible = self._policy.settings.dynamic_command.verdict
        decision = book.decide(part.subject, part.thing, if_possible)
        if decision is None:
            yield _NO_OPINION if part.needs_rule else _ALLOWED
            return
        rule = decision.entry.rule
        if decision.verdict is Verdict.ALLOW:
            yield _ALLOWED.replace(rule=decision.entry.file.rule(rule.text, rule.line))
        elif decision.verdict is Verdict.PASS or (rule.blanket and part.in_script()):
            yield _NO_OPINION
        else:
            yield self._objection(part, decision)
        if rule.checks_files and decision.verdict <= Verdict.PASS:
            for file in self._parts.files_of(part, decision.entry, book.uses):
                yield from self._findings(file, book)

    def _objection(self, part: Part, decision: Decision) -> Finding:
        rule, file, lens = decision.entry.rule, decision.entry.file, decision.entry.lens
        summary, remedy = _summary(part), filled(rule.message, part.fields(), lens.root, lens.home)
        if not decision.certain:
            summary += ", and a rule may cover it"
            remedy = f"{_SPELL_OUT} {remedy}".rstrip()
        code = "url" if part.subject == "url" else "command"
        cited = file.rule(rule.text, rule.line)
        return Finding(decision.verdict, code, summary, part.span, cited, printable(remedy))

    def _protected(self, part: Part) -> Iterator[Finding]:
        for path in dict.fromkeys([part.text, self._files.resolve(part.text)]):
            found = self._policy.protection(path, changing=part.subject != "read")
            if found and not found.built_in:
                summary = _summary(part)
                yield Finding(
                    found.verdict, "command", summary, part.span, found.rule, found.message, path
                )


def _verdict(finding: Finding) -> Verdict:
    return finding.verdict


def _summary(part: Part) -> str:
    text = part.text if len(part.text) <= _LONGEST_QUOTE else part.text[:_LONGEST_QUOTE] + "…"
    return _SUMMARIES[part.subject].format(printable(text))
