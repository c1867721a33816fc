"""The `run` that does the work of a command that takes variables or values from a dotenv file."""

import re
from collections.abc import Sequence

from cmdguard.engine.advice.rehearsal import Rehearsal, Unsuited
from cmdguard.engine.advice.setting import shown_text, values_in
from cmdguard.engine.advice.spelling import (
    flattened,
    is_whole_command,
    own_command,
    path_word,
    quoted,
)
from cmdguard.engine.advice.stretch import EXPORTING, LOADERS, stretch_from
from cmdguard.engine.case import Case
from cmdguard.engine.judging.backups import changed_paths
from cmdguard.engine.judging.outputs import stages_from
from cmdguard.engine.narrowing.rewrite import edited
from cmdguard.model.access import Access, Edit, Kind
from cmdguard.model.files import FILE
from cmdguard.model.values import Source, Span, is_known
from cmdguard.secrets.editing import NAME
from cmdguard.secrets.reading import format_by_name
from cmdguard.secrets.settings import MARKER, setting_names
from cmdguard.syntax.nodes import Command, CommandSubstitution, Node, Simple, descendants
from cmdguard.syntax.parser import parse

_IDLE = ("[", "cat", "cd", "cut", "echo", "grep", "sed", "set", "test", "tr", "xargs")
_GAP = "\0"
# What a shell is not needed for: words and quotes, with no expansion, operator or assignment first.
_PLAIN = r"""(?!\w+=|(?:cd|time|exec|command|source|\.) )(?:[\w ./:=@%+,-]|'[^']*'|"[^"$`\\]*")+"""
_BY_LOOKBEHIND = r"""grep -(?:oP|Po) (["'])(?:\(\?<=\^?(\w+)=\)|\^?(\w+)=\\K)\.[*+]\$?\1 \S+"""
# What takes off quotes or spaces, as loading does too.
_TRIMMING = r"xargs|head -n? ?1|(?:tr -d|sed(?: -[eE])?) (?:\W|\\[nr1]|\b[sg]\b|:space:)+"
_PROBE = "a://b:c@d.e/f-g_h%d"  # a value of which no part could be taken unnoticed


def as_run(refused: Access, case: Case) -> str:
    """The command, with `run` around only the statements that would have had the variables.

    It is "" if they have no other work, or do more with the file than load it.
    """
    accesses, source = case.trace.accesses, refused.span.source
    if any(each.kind is Kind.REVEAL for each in accesses) or not is_whole_command(source):
        return ""
    loads = {
        each: case.files.resolve(each.path, each.cwd, follow=False)
        for each in accesses
        if each.kind in (Kind.READ, Kind.LOAD) and not each.in_script
    }
    loads = {each: path for each, path in loads.items() if format_of(path, case) == "dotenv"}
    if refused not in loads or any(each.span.source != source for each in loads):
        return ""
    tree = parse(Source(source.text))
    part = stretch_from(refused.span, tree)
    loads = {each: path for each, path in loads.items() if part.has(each.span)}
    nodes = list(descendants(tree))
    commands = [each for each in nodes if isinstance(each, Simple) and part.has(each.span)]
    found = [_loading(each.span, commands) or _taking(each, nodes, case) for each in loads]
    edits = [each for each in found if each]
    names = [setting_names(path, case.policy) for path in dict.fromkeys(loads.values())]
    if None in found or _is_mixed_up(edits, names) or _loads_early(loads, edits, commands, case):
        return ""
    edits += [Edit(each.span, _GAP) for each in commands if re.fullmatch(EXPORTING, each.span.text)]
    gaps = [each.span for each in edits if each.text == _GAP]
    if not any(each.words for each in commands if each.span not in gaps):
        return ""
    head, tail = source.text[: part.start], source.text[part.end :]
    inner = flattened(_tidied((edited(source.text, edits) or "")[len(head) :].removesuffix(tail)))
    inner = "; ".join([*part.options, inner])
    command = inner if re.fullmatch(_PLAIN, inner) else f"bash -c {quoted(inner)}"
    needed = part.variables.difference(*names if gaps else ())
    handed = [f'{name}="${name}"' for name in sorted(needed)]
    calls = (each for each in case.trace.invocations if each.argv[0].span.source == source)
    cwd = next(each.cwd for each in calls if part.has(each.argv[0].span))
    there = case._replace(request=case.request._replace(cwd=cwd))
    options = [f"--env-file {path_word(path, there)}" for path in dict.fromkeys(loads.values())]
    run = [own_command(case.environ), "run --override", *options, "--", *["env"] * bool(handed)]
    return head + " ".join([*run, *handed, command]) + tail


def format_of(path: str, case: Case) -> str:
    exists = is_known(path) and path.isprintable() and case.files.kind(path) == FILE
    return format_by_name(case.files.resolve(path)) if exists else ""


def _is_mixed_up(edits: list[Edit], names: list[list[str]]) -> bool:
    """A value is taken from one file, but another has a setting of that name too."""
    return any(sum(each.text.strip("${}") in own for own in names) > 1 for each in edits)


def _loads_early(
    loads: dict[Access, str], edits: list[Edit], commands: Sequence[Simple], case: Case
) -> bool:
    """`run` loads at its start, and so before any change to the file and any earlier program."""
    inside = range(commands[0].span.start, max(each.span.start for each in loads))
    changes = [each for each in case.trace.accesses if each.span.outermost().start in inside]
    is_loop = len({each.span.start for each in loads}) < len(set(loads.values()))
    last = max((each.span.start for each in edits if each.text in ("", _GAP)), default=0)
    earlier = [each.words[0].span.text for each in commands if each.words and each.span.end <= last]
    is_changed = not set(changed_paths(changes, case)).isdisjoint(loads.values())
    return is_loop or is_changed or not set(earlier) <= {*LOADERS, *_IDLE}


def _loading(read: Span, commands: Sequence[Simple]) -> Edit | None:
    """Takes out the command that loads what is read there; in `env $(cat .env) make`, the word."""
    for command in commands:
        name = command.words[0].span.text if command.words else ""
        for before, word in zip(command.words, command.words[1:], strict=False):
            if word.span.start <= read.start < word.span.end:
                if name == "env" and word.span.text.startswith(("$(", "`")):
                    return Edit(Span(word.span.source, before.span.end, word.span.end), "")
                is_load = name in LOADERS and not _renames(word.span)
                return Edit(command.span, _GAP) if is_load else None
    return None


def _renames(word: Span) -> bool:
    """True of `export ALL=$(cat .env)`, but not of `export KEY=$(grep KEY .env | cut -d= -f2)`."""
    assignment = re.match(r"(\w+)=", word.text)
    return bool(assignment and assignment[1] not in re.findall(r"\w+", word.text)[1:])


def _taking(read: Access, nodes: Sequence[Node], case: Case) -> Edit | None:
    """Puts the variable in the place of a `$(...)` that prints just one setting's value."""
    around = [each for each in nodes if each.span.start <= read.span.start < each.span.end]
    taker = next((each for each in reversed(around) if isinstance(each, CommandSubstitution)), None)
    if not taker:
        return None
    if found := re.fullmatch(_BY_LOOKBEHIND, taker.body.span.text.strip()):
        return Edit(taker.span, f"${{{found[2] or found[3]}}}")
    stages, rehearsal = stages_from(read.span), Rehearsal(read, case)
    pipeline = stages and taker.span.source.text[stages[0].span.start : stages[-1].span.end]
    if pipeline != re.sub(r"\s*\|\| *(?:true|:)$", "", taker.body.span.text.strip()):
        return None
    try:
        names = [_name_taken(stages[: at + 1], rehearsal, case) for at in range(len(stages))]
    except Unsuited:
        return None
    if not (name := next(filter(None, names), "")):
        return None
    rest = [each.span.text for each in stages[names.index(name) + 1 :]]
    if names[-1] and all(re.fullmatch(_TRIMMING, each) for each in rest):
        return Edit(taker.span, f"${{{name}}}")
    return Edit(taker.span, f"$(printf '%s\\n' \"${{{name}}}\" | {' | '.join(rest)})")


def _name_taken(stages: Sequence[Command], rehearsal: Rehearsal, case: Case) -> str:
    """Of the setting whose value these commands print unchanged."""
    typed = re.findall(NAME, " ".join(each.span.text for each in stages))
    present = setting_names(rehearsal.path, case.policy)
    shown = values_in(re.sub(MARKER, "hidden", shown_text(rehearsal.path, case)))
    # A loose pattern may fit several names, of which the one that it spells out is meant.
    for tried in ([name for name in present if name in typed], present, filter(str.isupper, typed)):
        by_value = {_PROBE % index: name for index, name in enumerate(tried) if name.isidentifier()}
        text = "".join(f"{name}={value}\n" for value, name in by_value.items())
        if name := by_value.get(rehearsal.output(stages, text)):
            value = shown.get(name, "").partition("=")[0]  # people cut at every `=` by mistake
            return name if rehearsal.output(stages, f"{name}={value}\n") == value else ""
    return ""


def _tidied(text: str) -> str:
    """Gaps at the ends and in chains of `&&` are closed; any other becomes `true`."""
    text = re.sub(rf"^(?:\s*{_GAP}\s*(?:&&|;|\n|$))+|(?:(?:&&|;|\n)\s*{_GAP}\s*)+$", "", text)
    text = re.sub(rf"(?<=&&)\s*{_GAP}\s*&&", "", text)
    return re.sub(r"^env (?!-)", "", text.replace(_GAP, "true").strip())
