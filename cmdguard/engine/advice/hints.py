"""What to tell an agent about a job for which no exact command was found."""

from cmdguard.engine.advice.loading import format_of
from cmdguard.engine.advice.reading import tests_hidden_value
from cmdguard.engine.advice.spelling import as_typed_in, own_command, path_word, quoted
from cmdguard.engine.case import Case
from cmdguard.engine.judging.backups import backup_advice, changed_paths, is_backed_up
from cmdguard.engine.judging.rendering import renderings_of
from cmdguard.model.access import Kind
from cmdguard.model.findings import Finding
from cmdguard.secrets.reading import SETTINGS, format_by_name
from cmdguard.secrets.settings import is_listed

_COMPARING = ("cmp", "comm", "diff")
_TO_CHECK = "To check it without its output, add `> /dev/null`."


def hint(stopping: list[Finding], case: Case) -> str:
    """Code that reads a file and writes it again is out to change it."""
    path = stopping[0].path
    writes = [each for each in stopping if each.code == "write" and each.path == path]
    finding = (writes or stopping)[0]
    code, access, kind = finding.code, finding.access, format_of(path, case)

    def spelled(verb: str, rest: str) -> str:
        command = f"{own_command(case.environ)} {verb} {path_word(path, case)} {rest}"
        return f"`{as_typed_in(command, case)}`"

    if code == "copy" and access and access.program == "git add":
        return "Stage the other files by name, and leave this one out."
    programs = {each.name for each in case.trace.invocations}
    if code == "read" and "wc" in programs and kind not in SETTINGS:
        return f"`ls -l {path_word(path, case)}` gives its size."
    if code == "reveal" and renderings_of(path, case):
        return _TO_CHECK
    is_wanted = code in ("read", "load", "reveal") and kind == "dotenv"
    if is_wanted and (target := _other_dotenv_written(path, case)):
        inner = quoted(f'{own_command(case.environ)} set {path_word(target, case)} NAME="$NAME"')
        command = spelled("run --override --env-file", f"-- bash -c {inner}")
        return f"{command} copies a setting to the other file unseen. `set` also has `--generate`."
    if code == "read" and programs.intersection(_COMPARING):
        return "A marker names its file, so lines with a hidden value always differ."
    if kind == "dotenv" and (code == "load" or _wants_value(finding, case)):
        return f"{spelled('run --env-file', '-- COMMAND')} gives a command its variables."
    if code != "write" or kind not in SETTINGS or finding.enforced or (access and access.instead):
        return ""
    sentences = []
    if kind == "dotenv":
        forms = f"{spelled('set', 'NAME=VALUE')}, {spelled('set', 'NAME --generate')}"
        sentences.append(f"{forms} and {spelled('unset', 'NAME')} change one setting.")
    if not is_listed(path, case.policy):
        sentences.append(f"{spelled('replace', 'OLD NEW')} replaces any text that `show` prints.")
        if not is_backed_up(path, case) and (backup := backup_advice(path, case)):
            deed = "overwrite the file, or to replace or remove a hidden value"
            sentences.append(f"To {deed}, {backup}.")
    return " ".join(sentences)


def _wants_value(finding: Finding, case: Case) -> bool:
    access = finding.access
    if not access or is_listed(finding.path, case.policy):
        return False
    is_taken = "$(" in case.request.subject
    is_bash = not access.span.source.language and finding.code == "read"
    return access.kind is Kind.PROBE or (is_bash and (is_taken or tests_hidden_value(access, case)))


def _other_dotenv_written(path: str, case: Case) -> str:
    writes = [each for each in case.trace.accesses if each.kind is not Kind.DELETE]
    others = (each for each in changed_paths(writes, case) if each != path)
    return next((each for each in others if format_by_name(each) == "dotenv"), "")
