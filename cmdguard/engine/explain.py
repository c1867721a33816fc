"""A judgement as text for an agent, and as data for programs."""

from cmdguard.model.access import Access
from cmdguard.model.findings import Finding, Judgement, Rewrite, Rule, Tool, Verdict
from cmdguard.model.paths import to_native
from cmdguard.model.values import printable, shown, some_of

_FINDINGS_TOLD = 3


def refusal(judgement: Judgement) -> str:
    stopping = [finding for finding in judgement.findings if finding.verdict > Verdict.PASS]
    sentences = list(dict.fromkeys(map(sentence, stopping)))
    lines = [f"cmdguard: {each}" for each in sentences[:_FINDINGS_TOLD]]
    return "\n".join([*lines, *next_steps(judgement)])


def sentence(finding: Finding) -> str:
    return with_stop(finding.summary + (f" ({citation(finding.rule)})" if finding.rule else ""))


def with_stop(text: str) -> str:
    return text if text.endswith("?") else f"{text}."


def citation(rule: Rule) -> str:
    if rule.layer == "built-in":
        return f"built-in rule `{printable(rule.text)}`"
    line = f":{rule.line}" if rule.line else ""
    return printable(f"rule `{rule.text}` at {to_native(rule.file)}{line}")


def next_steps(judgement: Judgement) -> list[str]:
    if not (rewrite := judgement.rewrite):
        lines = judgement.findings[0].remedy.split("\n") if judgement.findings else []
    elif rewrite.request.tool is not Tool.GREP:
        command = rewrite.request.subject
        gap = "\n" if "\n" in command else " "
        lines = f"To leave out {printable(_left_out(rewrite))}, use:{gap}{command}".split("\n")
    else:
        lines = [f"To leave out {_left_out(rewrite)}, set the glob to: {rewrite.request.glob}"]
    return ["\t".join(map(printable, line.split("\t"))) for line in lines if line or rewrite]


def narrowing_note(rewrite: Rewrite) -> str:
    if rewrite.unpacks:
        return printable(
            f"cmdguard narrowed this command to leave out {_left_out(rewrite)}, since it could not"
            " list the archive. Members whose paths end in the same way may be missing too. If you"
            " need them, unpack into an empty folder."
        )
    note = printable(f"cmdguard narrowed this search to leave out {_left_out(rewrite)}.")
    return f"{note} To look into one with its secrets hidden, run `cmdguard show FILE`."


def _left_out(rewrite: Rewrite) -> str:
    protected = f"protected files ({some_of(rewrite.protected)})"
    if not rewrite.dropped:
        return protected + " and any other files of the same names" * rewrite.may_drop_more
    named = "such as " * rewrite.may_drop_more + some_of(rewrite.dropped)
    return f"{protected} and ordinary files of the same names ({named})"


def as_data(subject: Judgement | Finding) -> dict[str, object]:
    if isinstance(subject, Finding):
        return _finding_data(subject)
    rewrite = subject.rewrite
    return {
        "verdict": str(subject.verdict),
        "findings": [_finding_data(finding) for finding in subject.findings],
        "accesses": [_access_data(access) for access in subject.accesses],
        "rewrite": rewrite
        and {
            "subject": rewrite.request.subject,
            "glob": rewrite.request.glob,
            "protected": list(rewrite.protected),
            "dropped": list(rewrite.dropped),
        },
    }


def rule_data(rule: Rule) -> dict[str, object]:
    return rule._asdict() | {"file": to_native(rule.file)}


def _finding_data(finding: Finding) -> dict[str, object]:
    span, rule = finding.span.outermost(), finding.rule
    return {
        "verdict": str(finding.verdict),
        "code": finding.code,
        "summary": finding.summary,
        "path": to_native(shown(finding.path)) or None,
        "span": [span.start, span.end] if span.source.text else None,
        "rule": rule and rule_data(rule),
        "remedy": finding.remedy,
    }


def _access_data(access: Access) -> dict[str, object]:
    return {
        "kind": access.kind.value,
        "path": to_native(shown(access.path)),
        "cwd": to_native(shown(access.cwd)),
        "program": access.program,
        "recursive": access.tree is not None,
    }
