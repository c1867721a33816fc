"""The refusal to let the masked output of `cmdguard run` or `show` become data."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cmdguard.engine.case import Case
from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.late import load
from cmdguard.model.paths import name_of
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import Span, printable
from cmdguard.syntax import nodes
from cmdguard.syntax.parser import parse

_SUBSTITUTION = "$(...)"
_ONLY_LOOKS = r"(?:echo|printf(?! -v)|test|\[\[?) "
_WITH_ERRORS = r"2>&1|&>|>&\s*[^\s\d-]"
_REMEDIES = {
    "run": "Put whatever takes that output inside the command that `cmdguard run` starts.",
    "show": "Its output is only for reading, since the markers would replace real values.",
}


def findings(case: Case) -> Iterator[Finding]:
    calls = [each for each in case.trace.invocations if each.name == "cmdguard"]
    verbs = {
        (word.span.source.text, word.span.start): word for each in calls for word in each.argv[1:2]
    }
    for verb in verbs.values():
        is_judged = verb in _REMEDIES and not verb.span.source.file
        if is_judged and (place := _sink_after(verb.span, case)):
            summary = f"`cmdguard {verb}` would send masked output to `{place}`, not the real data"
            remedy = _REMEDIES[verb]
            yield Finding(Verdict.DENY, "masked-data", printable(summary), verb.span, None, remedy)


def _sink_after(word: Span, case: Case) -> str:
    if not word.source.language:
        sink = sink_of(_way_out(word))
        # `PORT=$(cmdguard show .env | grep ...)` is a fair way to get a plain value.
        return "" if (word.text, sink) == ("show", _SUBSTITUTION) else sink
    viewers = shipped_table("outputs")["viewers"]
    sinks = load("powershell.sinks:sinks_after")(word, viewers, case.files.budget)
    is_joint = "2>&1" in word.source.text or "*>" in word.source.text
    return next((name for name, is_file in sinks if not (is_file and _is_log(name, is_joint))), "")


def _around(word: Span) -> list[nodes.Node]:
    """The nodes that hold this word, from the innermost."""
    try:
        tree = nodes.descendants(parse(word.source))
    except nodes.ParseError:
        return []
    return [each for each in tree if each.span.start <= word.start < each.span.end][::-1]


def stages_from(word: Span) -> Sequence[nodes.Command]:
    """The simple command that has this word, and the later stages of its pipeline."""
    around = _around(word)
    simple = next((each for each in around if isinstance(each, nodes.Simple)), None)
    for each in around:
        if isinstance(each, nodes.Pipeline) and simple in each.commands:
            return each.commands[each.commands.index(simple) :]
    return [simple] if simple else []


def _way_out(word: Span) -> Iterator[nodes.Node]:
    """What that command's output passes, also on leaving a group, a substitution or `bash -c`."""
    around = _around(word)
    own = next((each for each in around if isinstance(each, nodes.Simple)), None)
    for at, node in enumerate(around):
        match node:
            case nodes.Simple() if node is own:  # it gives the output, and does not take it
                yield replace(node, words=[])
            case nodes.Simple() | nodes.Redirected():
                yield node
            case nodes.Pipeline(commands=commands):
                yield from (each for each in commands if each.span.start > word.start)
            case nodes.CommandSubstitution():
                takers = (each for each in around[at:] if isinstance(each, nodes.Command))
                if not re.match(_ONLY_LOOKS, next(takers, node).span.text):
                    yield node
            case nodes.ProcessSubstitution(direction=">") | nodes.Conditional():
                return
    if (script := word.source.origin) and not script.source.language:
        yield from _way_out(script)


def sink_of(stages: Iterable[nodes.Node]) -> str:
    """The file or the program that takes the first stage's output as data, if any does."""
    is_joint, viewers = False, shipped_table("outputs")["viewers"]
    for index, stage in enumerate(stages):
        if isinstance(stage, nodes.CommandSubstitution):
            return _SUBSTITUTION
        if not isinstance(stage, nodes.Simple | nodes.Redirected):
            break
        words = [each.span.text for each in stage.words] if isinstance(stage, nodes.Simple) else []
        if index and words and name_of(words[0]).rstrip("0123456789.") not in viewers:
            return words[0]
        texts = [each.span.text for each in stage.redirects]
        is_joint |= any(re.match(_WITH_ERRORS, each) for each in texts)
        is_joint |= stage.span.source.text[: stage.span.start].rstrip().endswith("|&")
        files = [each.target.span.text for each in stage.redirects if _is_to_file(each)]
        copies = [word for word in words[1:] if words[0] == "tee" and not word.startswith("-")]
        if data := [each for each in files + copies if not _is_log(each.strip("\"'"), is_joint)]:
            return data[0]
        if files:
            break
    return ""


def _is_to_file(redirect: nodes.Redirect) -> bool:
    is_copy = redirect.operator == ">&" and re.fullmatch(r"[\d-]+", redirect.target.span.text)
    is_output = redirect.operator.startswith((">", "&>")) and redirect.descriptor in ("", "1")
    return is_output and not is_copy


def _is_log(path: str, is_joint: bool) -> bool:
    table = shipped_table("outputs")
    endings = table["log_endings"] + table["joint_log_endings"] * is_joint
    is_setting = name_of(path).startswith(".")
    return path.startswith("/dev/") or (posixpath.splitext(path)[1] in endings and not is_setting)
