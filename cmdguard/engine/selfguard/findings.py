"""The findings about a request that would change the guard, however its command is spelled."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise

from cmdguard.engine.case import Case
from cmdguard.engine.selfguard.changes import changes
from cmdguard.model.access import CHANGING, Access, Kind
from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.paths import join, program_of
from cmdguard.model.shipped import shipped_table
from cmdguard.model.trace import Doubt, Gap, Invocation
from cmdguard.model.values import Span, is_known, printable
from cmdguard.model.view import View
from cmdguard.policy.formats import PROJECT_FILES

_HARMLESS = ("--help", "-h", "--list", "--clear", "--revoke")
_SPELLINGS = ("cmdguard", "cmdguard.__main__", "cmdguard.cli.main")
_FOLDER_VARIABLES = frozenset(
    {"HOME", "USERPROFILE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"}
)
_VALUE_OPTIONS = ("--from", "--spec", "--with")  # of uvx and pipx, as in `uvx --from cmdguard`


def findings(case: Case) -> Iterator[Finding]:
    for call in case.trace.invocations:
        if not call.elsewhere and (summary := _about_call(call, case)):
            yield _ask(summary, call.argv[0].span)
    for gap in case.trace.gaps:
        if gap.doubt is Doubt.FOREIGN and (summary := _about_foreign_text(gap)):
            yield _ask(summary, gap.span)
    for access in case.trace.accesses:
        if access.program == "git commit":
            yield from _about_commit(access, case)
    if accesses := list(filter(_may_change, case.trace.accesses)):
        for access, path, summary in changes(accesses, case):
            finding = _ask(summary, access.span)._replace(path=path, access=access)
            if access.unpacks_blindly:  # the agent has ways to go on without the user
                finding = Finding(Verdict.DENY, "unpack", summary, access.span, path=path)
                finding = finding._replace(remedy=access.instead, access=access)
            yield finding


def _about_commit(access: Access, case: Case) -> Iterator[Finding]:
    """The built-in list spares some files as they were committed, whatever has been put in them."""
    if not (tree := access.tree):
        return
    for name in filter(tree.takes, tree.members() or ()):
        path = case.files.resolve(join(access.path, name), access.cwd, follow=False)
        if case.policy.is_spared_once_committed(path):
            summary = f"`git commit` would commit {case.quoted(path)} and so end its protection"
            yield _ask(summary, access.span)


def _about_call(call: Invocation, case: Case) -> str:
    verb = override_in(call, case.trace.files)
    if not verb and call.name.startswith("python"):
        texts = [*call.argv, *(document.body for document in case.trace.documents)]
        if any(word in OVERRIDES for word in call.argv[2:]):  # a renamed copy of our own script
            texts.insert(0, call.argv[1].derive(case.trace.files.read(call.argv[1], call.cwd)))
        if any("import cmdguard" in text or "from cmdguard" in text for text in texts):
            verb = override_named(" ".join(texts))
    if verb:
        return f"`cmdguard {printable(verb)}` would loosen the guard"
    if alters_install(call) or is_misled(call, case.trace.assignments):
        return f"`{printable(call.name)}` would remove or bypass the guard"
    return ""


def _about_foreign_text(gap: Gap) -> str:
    if verb := override_named(gap.text):
        return f"`cmdguard {verb}` would loosen the guard"
    text = gap.text.replace("\\", "/")
    name = next((name for name in PROJECT_FILES if name in text), "")
    return name and f"the command may change `{name}`, which is part of the guard's policy"


def _may_change(access: Access) -> bool:
    return not access.elsewhere and (
        access.kind in CHANGING
        or access.kind is Kind.GIVE
        or bool(access.destination)
        or access.program in shipped_table("guard")["tampering"]
    )


def _ask(summary: str, span: Span) -> Finding:
    return Finding(Verdict.ASK, "guard", summary, span, remedy="Only the user can decide that.")


OVERRIDES = ("exempt", "trust", "uninstall")


def override_in(call: Invocation, files: View) -> str:
    """The cmdguard command that only a person may run, if this runs one.

    Any program may be a wrapper, so the name is looked for among the arguments too.
    """
    program, *words = call.argv
    if not is_known(call.name):  # `$(which cmdguard)`, or a variable that was set elsewhere
        is_likely = "cmdguard" in program.span.text.lower() or words[:1] == ["exempt"]
        return _override(words) if is_likely else ""
    if _is_cmdguard(program) or ("/" in program and _is_cmdguard(files.resolve(program, call.cwd))):
        return _override(words)
    for at, word in enumerate(words[:-1]):
        if _is_cmdguard(word) and call.argv[at] not in _VALUE_OPTIONS:
            is_text = call.name in shipped_table("guard")["only_mention"]
            is_run = is_known(words[at + 1]) or call.argv[at] in ("-m", "run")
            return _override(words[at + 1 :]) if is_run and not is_text else ""
    return ""


def override_named(text: str) -> str:
    """The same for text that is not shell, such as Python that imports cmdguard."""
    if "cmdguard" not in text:
        return ""
    words = re.findall(r"\w+", text[text.index("cmdguard") :])
    return next((word for word in words if word in OVERRIDES), "")


def alters_install(call: Invocation) -> bool:
    """Whether a package manager or a host is told to remove, replace or bypass the guard."""
    words: list[str] = list(call.argv[1:])
    program = call.name.rstrip("0123456789.")
    if program in ("python", "py") and "-m" in words[:-1]:
        program = words[words.index("-m") + 1]
    for command in shipped_table("guard")["commands"]:
        if program in command["programs"] and not set(command["verbs"]).isdisjoint(words):
            names = command.get("names")
            is_named = not names or any(_package(word) in names for word in words)
            if is_named and any(command.get("containing", "") in word for word in words):
                return "--dry-run" not in words
    return False


def is_misled(call: Invocation, assigned: Sequence[str]) -> bool:
    """Whether cmdguard would take its policy from a folder of the command's choosing."""
    if _FOLDER_VARIABLES.isdisjoint(assigned):
        return False
    verbs = ("run", "show", "replace")
    return any(_is_cmdguard(word) and verb in verbs for word, verb in pairwise(call.argv))


def _is_cmdguard(word: str) -> bool:
    if "cmdguard" not in word.lower():
        return False
    name = _package(program_of(word.removesuffix("/__main__.py").rstrip("/")))
    return (name.partition("m")[2] if name.startswith("-") else name) in _SPELLINGS  # `-mcmdguard`


def _override(words: Sequence[str]) -> str:
    verb, *rest = list(dropwhile(lambda word: word.startswith("-"), words)) or [""]
    if verb == "init":
        modes = [mode for mode in ("standard", "manual") for word in rest if word.endswith(mode)]
        return f"init --mode {modes[0]}" if modes else ""
    if not is_known(verb):
        return verb
    option = rest[2:3] if rest[:1] == ["--session"] else rest[:1]
    return verb if verb in OVERRIDES and not any(each in _HARMLESS for each in option) else ""


def _package(requirement: str) -> str:
    """The name in `cmdguard==1.0`, `cmdguard@latest` or `cmdguard[test]`."""
    return re.split(r"[=@<>~!\[ ]", requirement.lower(), maxsplit=1)[0]
