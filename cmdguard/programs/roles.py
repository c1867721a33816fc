"""Gives each argument its role, and turns the roles that name files into accesses."""

from __future__ import annotations

from itertools import takewhile

from cmdguard.model.access import Kind
from cmdguard.model.values import SECRET, UNKNOWN, Stream
from cmdguard.programs.effects import Load, MakeFile, MakeFolder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from cmdguard.model.values import Arg
    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed, Slot
    from cmdguard.programs.program import Behaviour

KINDS = {kind.value: kind for kind in Kind if kind not in (Kind.REVEAL, Kind.RUN)} | {
    "input": Kind.READ,
    "names": Kind.READ,
    "excludes": Kind.READ,
    "includes": Kind.READ,
    "output": Kind.WRITE,
    "load": Kind.USE,
}
ROLES = {
    *KINDS,
    *("text", "url", "chdir", "folder", "exclude", "include", "filter", "destination", "into"),
    *("command", "shell", "script", "argument", "variable", "count", "choice"),
}
_WALKED = KINDS.keys() - {"write"}
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")


def assign(call: Call, parsed: Parsed, behaviour: Behaviour) -> int:
    """Completes `parsed.roles`, and tells where in it those of the operands begin."""
    roles = [each for role, arg in parsed.roles for each in _resolved(role, arg)]
    roles += _defaults(call, behaviour, roles, ("names",))  # first, as it adds operands
    first_operand = len(roles)
    if behaviour.operands is not None or not behaviour.handler:
        pattern = behaviour.operands or ()
        listed = [name for role, arg in roles if role == "names" for name in names_in(call, arg)]
        for role, arg in _fill_slots(pattern, parsed.operands, listed):
            roles += _resolved(role, arg)
    roles += _defaults(call, behaviour, roles, behaviour.defaults)
    becomes = behaviour.becomes
    parsed.roles = [(becomes.get(role, role), arg) for role, arg in roles] if becomes else roles
    return first_operand


def _fill_slots(
    pattern: Sequence[Slot], operands: list[Arg], listed: list[Arg]
) -> Iterator[tuple[str, Arg]]:
    """Slots take operands from the left, and leave enough for the required slots after them."""
    at = 0
    for index, slot in enumerate(pattern):
        count = 1
        if slot.role == "variable":
            count = len(list(takewhile(_is_assignment, operands[at:])))
        elif slot.role == "command":
            count = len(operands) - at
        elif slot.repeats or slot.optional:
            needed = sum(not (each.repeats or each.optional) for each in pattern[index + 1 :])
            spare = max(len(operands) - at - needed, 0)
            count = spare if slot.repeats else min(spare, 1)
        taken = operands[at : at + count]
        at += len(taken)
        for operand in taken + listed if slot.repeats else taken:
            yield slot.role, operand
    for operand in operands[at:]:
        yield "give", operand


def _is_assignment(word: str) -> bool:
    return "=" in word or SECRET in word  # the latter as in `env $(cat .env) make`


def _resolved(role: str, arg: Arg) -> list[tuple[str, Arg]]:
    """The plain role and the path, for roles whose file is only a part of the argument.

    `@read` names a file only in `@FILE` and `name=@FILE`; `=read` in `FILE` and `name=FILE`.
    """
    if role[0] == "@":
        before, mark, path = arg.partition("@")
        named = mark and (not before or before.find("=") == len(before) - 1)
        return [(role[1:], arg.derive(path))] if named else []
    if role[0] == "=":
        return [(role[1:], arg.derive(arg.split("=", 1)[-1]))]
    if role == "give":
        return [(role, _given_path(arg))]
    if role == "url" and (path := _path_in_url(arg)):
        return [("read", arg.derive(path))]
    return [(role, arg)]


def _given_path(word: Arg) -> Arg:
    value = word.partition("=")[2] if word.startswith("-") else word.removeprefix("@")
    return word.derive(_path_in_url(value) or value)


def _path_in_url(url: str) -> str:
    """The path in a `file:` URL, or in the `fileb:` of the AWS client."""
    scheme, _, path = url.partition(":")
    if scheme.lower() not in ("file", "fileb"):
        return ""
    from urllib.parse import unquote

    return unquote(path.removeprefix("//localhost").removeprefix("//").partition("?")[0])


def _defaults(
    call: Call, behaviour: Behaviour, taken: list[tuple[str, Arg]], wanted: Iterable[str]
) -> list[tuple[str, Arg]]:
    """The record's default paths, for each wanted role that no argument has taken."""
    found = []
    for role in wanted:
        if role in behaviour.defaults and all(role != other for other, _ in taken):
            for typed in behaviour.defaults[role].split():
                path = with_home(call, typed)
                if path == "-" or call.files.exists(path, call.cwd):
                    found.append((role, call.argv[0].derive(path)))
    return found


def with_home(call: Call, path: str) -> str:
    """For a `~/` that the shell has not seen."""
    return call.variable("HOME") + path[1:] if path.startswith("~/") else path


def inputs(parsed: Parsed) -> Sequence[str]:
    """The files that a filter works on: without any, standard input."""
    return parsed.playing("input") or ["-"]


def text_of(call: Call, path: str) -> Stream:
    """What reading a file argument gives. A folder gives nothing."""
    if path in STANDARD_INPUT:
        return call.stdin
    return Stream("" if call.files.is_folder(path, call.cwd) else call.files.read(path, call.cwd))


def piped_text(call: Call) -> Arg:
    """Standard input as an argument, for programs that take their commands from it."""
    return call.argv[0].derive(call.stdin.text)


def is_new(call: Call, path: str) -> bool:
    """Whether the command itself wrote the file, or pipes it in."""
    from cmdguard.model.memory import Memory

    files = call.files
    made = isinstance(files, Memory) and files.made(files.resolve(path, call.cwd))
    return made or path in STANDARD_INPUT


def names_in(call: Call, path: Arg) -> list[Arg]:
    """The names that a file lists, one to a line or each ended by NUL."""
    listing = text_of(call, path)
    names = listing.lines("\0" if "\0" in listing.text else "\n")
    return [path.derive(name) for name in call.files.sample(names, call.cwd) if name]


def accesses(
    call: Call, parsed: Parsed, behaviour: Behaviour, first_operand: int
) -> Iterator[Effect]:
    """Operands and sources may stand for trees. The values of other options never do."""
    transfers = bool(parsed.playing("destination", "into"))
    walks = behaviour.recursive or bool(parsed.playing("exclude", "excludes"))
    yield from _given(call, parsed.playing("give"))
    for index, (role, path) in enumerate(parsed.roles):
        if role == "copy" and path == "-":
            yield from uploaded(call, path)
        if path in ("", "-") or role == "give" or (transfers and role in ("copy", "move")):
            continue
        if role in _WALKED and walks and (index >= first_operand or role == "copy"):
            from cmdguard.programs.excludes import reach

            if tree := reach(call, parsed, behaviour, path):
                yield call.access(KINDS[role], path, tree=tree if behaviour.recursive else None)
        elif role in KINDS:
            yield call.access(KINDS[role], path)
        yield from _aftermath(call, role, path)
    if transfers:
        from cmdguard.programs.transfers import transfer

        yield from transfer(call, parsed, behaviour)


def _aftermath(call: Call, role: str, path: Arg) -> Iterator[Effect]:
    """What the rest of the command sees of an argument's role."""
    if role == "load":
        yield Load(path)
    elif role == "folder":
        yield MakeFolder(path)
    elif role == "create" and not call.files.exists(path, call.cwd):
        yield MakeFile(path, "")


def uploaded(call: Call, path: Arg) -> Iterator[Effect]:
    """A secret that is piped into an upload ends in a file, somewhere."""
    if path not in STANDARD_INPUT:
        yield call.access(Kind.COPY, path)
    elif SECRET in call.stdin.text:
        yield MakeFile(UNKNOWN, call.stdin.text)


def given(call: Call, words: Sequence[Arg]) -> Iterator[Effect]:
    """Words whose meaning is not known: each, or the value in `--option=value`, may be a file."""
    return _given(call, [_given_path(word) for word in words])


def _given(call: Call, paths: Sequence[Arg]) -> Iterator[Effect]:
    if paths:
        from cmdguard.programs.conventions import non_files

        skipped = {"", "-", *non_files(call)}
        yield from [call.access(Kind.GIVE, path) for path in paths if path not in skipped]
