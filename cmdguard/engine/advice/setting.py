"""The `set`, `unset` or `replace` that does what an append, an edit or a file tool would."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from cmdguard.engine.advice.rehearsal import HIDDEN, Rehearsal, Unsuited
from cmdguard.engine.advice.replacement import as_replace
from cmdguard.engine.advice.spelling import own_command, path_word, quoted, without
from cmdguard.engine.advice.stretch import heredocs
from cmdguard.engine.case import Case
from cmdguard.engine.judging.backups import changed_paths, path_of
from cmdguard.model.access import CHANGING, Access, Edit, Kind
from cmdguard.model.findings import Finding, Tool
from cmdguard.model.globs import has_magic
from cmdguard.model.values import Span, is_known
from cmdguard.secrets.assignments import Dotenv
from cmdguard.secrets.editing import NAME, Changes, as_argument
from cmdguard.secrets.reading import Unreadable, format_by_name
from cmdguard.secrets.settings import (
    MARKER,
    can_change,
    is_large,
    is_listed,
    is_on_disk,
    shown_file,
)
from cmdguard.syntax import nodes
from cmdguard.syntax.parser import parse

_WRITERS = ("cat", "echo", "grep", "gsed", "mv", "perl", "printf", "sed", "tee")
# Those that make just what `--generate` does. Any other is kept, since its format may matter.
_GENERATOR = r"""openssl rand -hex 32\b|token_hex\((32)?\)|randomBytes\(32\)\.toString\(\W+hex\W"""
_TEXT_IN_SED = rf"(?m)(?:^|[/$\d])[aic]\\?\s*({NAME}=.*)|^s(\W)\^?({NAME}=).*?\2(\3[^&\\]*?)\2"


def for_tool(finding: Finding, case: Case) -> str:
    request = case.request
    old, new = (re.sub(MARKER, HIDDEN, each) for each in (request.replaced, request.content))

    def result(text: str) -> str:
        if request.tool is Tool.WRITE:
            return new
        return text.replace(old, new) if old else f"{text}\n{new}"

    return for_result(finding, case, result, lambda: _difference(old, new))


def for_result(
    finding: Finding, case: Case, result: Callable[[str], str], meant: Callable[[], Changes] = dict
) -> str:
    """`result` gives the file's new text for its old."""
    path, file = case.files.resolve(finding.path), path_word(finding.path, case)
    return " && ".join(commands_for(path, file, case, result, meant))


def commands_for(
    path: str,
    file: str,
    case: Case,
    result: Callable[[str], str],
    meant: Callable[[], Changes] = dict,
    rehearsal: Rehearsal | None = None,
) -> list[str]:
    """Found by trying the edit on what `show` prints, so the offer tells nothing more than that.

    They change `file`, which is a word for the file at `path` or for a copy of it.
    """
    shown = shown_text(path, case)
    before = re.sub(MARKER, HIDDEN, shown)
    after = result(before)
    # Written anew, by an agent that may not know what it would drop.
    is_anew = after == result("") == result("_=\n")
    is_blind = is_anew and HIDDEN not in after
    changes = _difference("", after) if is_blind else _changes(before, after, meant)
    is_read = len(Dotenv(after).skipped) <= len(Dotenv(before).skipped) or not is_known(after)
    is_sound = is_read and not any(HIDDEN in (value or "") for value in changes.values())
    is_whole = is_anew or not is_known(after) or not _goes_beyond_settings(before, after)
    if changes and is_sound and is_whole and can_change(path, changes, case.policy):
        return list(_commands(changes, file, case, rehearsal))
    if is_blind or not is_known(after):
        return []
    return as_replace(path, file, shown, after, rehearsal.as_word if rehearsal else quoted, case)


def _goes_beyond_settings(before: str, after: str) -> bool:
    """It does what `set` and `unset` cannot: to comments, names, or one of a name's lines."""
    old, new = (Counter(re.findall(r"(?m)^\s*#\s*(.*)", each)) for each in (before, after))
    had, has = (Counter(each.name for each in Dotenv(text).loaded) for text in (before, after))
    # A secret in a comment stays there when its setting gets a new value.
    dropped = [each for each in old - new if not (HIDDEN in each and has.keys() & values_in(each))]
    kept = [each for each in new - old if HIDDEN in each or had.keys() & values_in(each)]
    gone = {value for name, value in values_in(before).items() if name not in has}
    renamed = [
        name for name, value in values_in(after).items() if name not in had and value in gone
    ]
    return bool(dropped or kept or renamed or (had - has).keys() & has.keys())


def in_shell(access: Access, case: Case) -> list[Edit]:
    """Puts these commands in the place of the statement that makes this access."""
    if not (statement := plain_statement(access)):
        return []
    rehearsal = Rehearsal(access, case, _templates(case))
    try:
        script = "; ".join(map(rehearsal.script, statement))
    except Unsuited:
        return []
    arguments = "\n".join(word for words in _programs(statement) for word in rehearsal.words(words))

    def result(text: str) -> str:
        return rehearsal.run(script, text).files.read(rehearsal.path)

    def intended() -> Changes:
        texts = [found[1] or found[4] for found in re.finditer(_TEXT_IN_SED, arguments)]
        return _difference("", "\n".join(texts) if "sed" in access.program else result(""))

    commands = []
    if not _only_spaces_out(access, result(""), case):
        commands = commands_for(rehearsal.path, access.span.text, case, result, intended, rehearsal)
        if not commands:
            return []
    span = Span(access.span.source, statement[0].span.start, statement[-1].span.end)
    commands = [*_backup(access, span), *commands, *_on_other_files(access, span, case)]
    return [in_place_of(span, commands), *(Edit(each, "") for each in heredocs(statement))]


def _templates(case: Case) -> dict[str, str]:
    """The open dotenv files that the command reads, as in `grep ^TTL= .env.example >> .env`."""
    accesses = case.trace.accesses
    paths = {path_of(each, case) for each in accesses if each.kind is Kind.READ}
    return {
        path: re.sub(MARKER, HIDDEN, shown_text(path, case))
        for path in paths.difference(changed_paths(accesses, case))
        if format_by_name(path) == "dotenv" and not case.policy.listing(path)
    }


def in_place_of(statement: Span, commands: list[str]) -> Edit:
    """Only after `||` does a chain of `&&` run otherwise than one command would."""
    text = " && ".join(commands) or "true"
    is_second_choice = statement.source.text[: statement.start].rstrip("\\\n\t ").endswith("||")
    return Edit(statement, f"{{ {text}; }}" if commands[1:] and is_second_choice else text)


def _only_spaces_out(access: Access, text: str, case: Case) -> bool:
    """It appends a blank line or a comment, and another statement brings the settings."""
    writes = [each for each in case.trace.accesses if each.path == access.path]
    is_blank = is_known(text) and re.fullmatch(r"(?:\s*(?:#.*)?\n)+", text)
    return bool(access.program == ">>" and is_blank and writes[1:])


def plain_statement(access: Access) -> list[nodes.Command]:
    """The one that makes this access, if it only writes and filters text."""
    if has_magic(access.span.text) and access.span.text.strip("\"'") != access.path:
        return []  # a pattern may stand for several files
    statement = _statement(access.span)
    is_plain = all(words and words[0].span.text in _WRITERS for words in _programs(statement))
    return statement if is_plain else []


def _programs(statement: list[nodes.Command]) -> list[Sequence[nodes.Word | nodes.Assignment]]:
    simples = nodes.descendants(statement, nodes.Simple)
    return [each.words for each in simples if isinstance(each, nodes.Simple)]


def _statement(word: Span) -> list[nodes.Command]:
    """The pipeline that has this word. For `FILTER > draft && mv draft FILE`, both commands."""
    tree = parse(word.source)
    around = [
        each for each in nodes.descendants(tree) if each.span.start <= word.start < each.span.end
    ]
    kinds = nodes.Simple | nodes.Redirected
    inner = next((each for each in reversed(around) if isinstance(each, kinds)), None)
    for each in around:
        if isinstance(each, nodes.Pipeline) and inner in each.commands and not each.negated:
            return [each]
        if isinstance(each, nodes.AndOr) and inner and inner.span.text.startswith("mv "):
            chain = [each.first, *(command for _, command in each.rest)]
            if inner in chain[1:]:
                return chain[chain.index(inner) - 1 :][:2]
    return [inner] if inner else []


def _backup(access: Access, statement: Span) -> list[str]:
    """The rest of the command may count on the copy that `-i.bak` leaves."""
    suffix = re.search(r" -\w*i['\"]?(\.\w+)", statement.text)
    is_used = suffix and suffix[1] in statement.source.text[statement.end :]
    return [f"cp {access.span.text} {access.span.text}{suffix[1]}"] if suffix and is_used else []


def _on_other_files(access: Access, statement: Span, case: Case) -> list[str]:
    """The statement without this file, if it changes others too. Before `mv`, that is a draft."""
    has_others = access.program != "mv" and any(
        each.kind in CHANGING
        and each.span.source == statement.source
        and statement.start <= each.span.start < statement.end
        and each.span.start != access.span.start
        and not each.path.startswith("/dev/")
        for each in case.trace.accesses
    )
    if not has_others:
        return []
    word, text = access.span, statement.source.text
    if ">" in access.program:
        return [f"{text[statement.start : word.start]}/dev/null{text[word.end : statement.end]}"]
    return [without(word, statement)]


def _changes(before: str, after: str, intended: Callable[[], Changes]) -> Changes:
    changes = _difference(before, after)
    hidden = {name for name, value in values_in(before).items() if HIDDEN in value}
    removed = hidden & {name for name, value in changes.items() if value is None}
    going = sum(values_in(before)[name].count(HIDDEN) for name in removed)
    if going and after.count(HIDDEN) > before.count(HIDDEN) - going:
        return {}  # a hidden value is renamed or made a comment, and `unset` would lose it
    return meant if not changes and hidden.isdisjoint(meant := intended()) else changes


def shown_text(path: str, case: Case) -> str:
    if not is_on_disk(case.policy) or is_large(path, case.policy):
        return ""
    try:
        text = shown_file(path, case.policy, names_only=is_listed(path, case.policy)) or ""
    except Unreadable:
        return ""
    return "".join(f"{line}\n" for line in text.splitlines())


def values_in(text: str) -> dict[str, str]:
    """In a file `$NAME` is a reference, which `set` knows only with braces."""
    return {
        each.name: as_argument(
            each._replace(text=re.sub(r"(?<!\\)\$([A-Z_][A-Z\d_]*)\b", r"${\1}", each.text))
            if each.quote != "'"
            else each
        )
        for each in Dotenv(text).loaded
    }


def _difference(before: str, after: str) -> dict[str, str | None]:
    if not is_known(after) or Dotenv(after).unclosed:
        return {}
    old, new = values_in(before), values_in(after)
    removed: dict[str, str | None] = {name: None for name in old if name not in new}
    return {name: value for name, value in new.items() if old.get(name) != value} | removed


def _commands(
    changes: Changes, file: str, case: Case, rehearsal: Rehearsal | None
) -> Iterator[str]:
    own, as_word = own_command(case.environ), rehearsal.as_word if rehearsal else quoted
    values = {name: value for name, value in changes.items() if value is not None}
    made = {
        name
        for name, value in values.items()
        if rehearsal and re.search(rf"(?:{_GENERATOR})[^|]*$", rehearsal.expansion(value))
    }
    words = [
        name if name in made else f"{name}={values[name] and as_word(values[name])}"
        for name in values
    ]
    if words:
        yield " ".join([own, "set", file, *words, *["--generate"] * bool(made)])
    if removed := [quoted(name) for name in changes if name not in values]:
        yield " ".join([own, "unset", file, *removed])
