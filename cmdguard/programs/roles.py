"""Gives each argument its role, and turns the roles that name files into accesses."""

from __future__ import annotations

from itertools import takewhile

from cmdguard.model.access import WHOLE_TREE, Kind
from cmdguard.model.values import Stream
from cmdguard.programs.effects import Load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from cmdguard.model.access import Tree
    from cmdguard.model.values import Arg
    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed, Slot
    from cmdguard.programs.program import Behaviour

KINDS = {kind.value: kind for kind in Kind if kind is not Kind.REVEAL} | {
    "input": Kind.READ,
    "names": Kind.READ,
    "excludes": Kind.READ,
    "output": Kind.WRITE,
    "load": Kind.USE,
}
ROLES = {
    *KINDS,
    *("text", "chdir", "exclude", "include", "destination", "into"),
    *("command", "shell", "script", "argument", "variable"),
}
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")


def assign(call: Call, parsed: Parsed, behaviour: Behaviour) -> int:
    """Completes `parsed.roles`, and tells how many of them belong to options."""
    roles = [each for role, arg in parsed.roles for each in _marked(role, arg)]
    from_options = len(roles)
    if behaviour.operands is not None or not behaviour.handler:
        pattern = behaviour.operands or ()
        listed = [name for role, arg in roles if role == "names" for name in names_in(call, arg)]
        for role, arg in _matched(pattern, parsed.operands, listed):
            roles += _marked(role, arg)
    for role, paths in behaviour.defaults.items():
        if all(role != given for given, _ in roles):
            roles += [(role, path) for path in _existing(call, paths)]
    becomes = behaviour.becomes
    parsed.roles = [(becomes.get(role, role), arg) for role, arg in roles] if becomes else roles
    return from_options


def _matched(
    pattern: Sequence[Slot], operands: list[Arg], listed: list[Arg]
) -> Iterator[tuple[str, Arg]]:
    """Slots take operands from the left, and leave enough for the required slots after them."""
    at = 0
    for index, slot in enumerate(pattern):
        count = 1
        if slot.role == "variable":
            count = len(list(takewhile(lambda word: "=" in word, operands[at:])))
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


def _marked(role: str, arg: Arg) -> list[tuple[str, Arg]]:
    """`@read` names a file only in `@FILE` and `name=@FILE`; `=read` also in `name=FILE`."""
    if role[0] == "@":
        before, mark, path = arg.partition("@")
        named = mark and (not before or before.find("=") == len(before) - 1)
        return [(role[1:], arg.derive(path))] if named else []
    if role[0] == "=":
        return [(role[1:], arg.derive(arg.split("=", 1)[-1]))]
    return [(role, arg)]


def _existing(call: Call, paths: str) -> list[Arg]:
    home = call.variable("HOME")
    spelled = [home + path[1:] if path.startswith("~/") else path for path in paths.split()]
    return [call.argv[0].derive(path) for path in spelled if call.files.exists(path, call.cwd)]


def text_of(call: Call, path: str) -> Stream:
    """What reading a file argument gives. A folder gives nothing."""
    if path in STANDARD_INPUT:
        return call.stdin
    return Stream("" if call.files.is_folder(path, call.cwd) else call.files.read(path, call.cwd))


def names_in(call: Call, path: Arg) -> list[Arg]:
    """The names that a file lists, one to a line or each ended by NUL."""
    listing = text_of(call, path)
    names = listing.lines("\0" if "\0" in listing.text else "\n")
    return [path.derive(name) for name in call.files.sample(names, call.cwd) if name]


def tree_of(call: Call, parsed: Parsed, behaviour: Behaviour, root: str) -> Tree | None:
    """What a recursive program reaches under one of its operands."""
    if not behaviour.recursive:
        return None
    if not behaviour.follows_links and not parsed.playing("exclude", "excludes", "include"):
        return WHOLE_TREE
    from cmdguard.programs.excludes import Filtered

    return Filtered(call, parsed, behaviour, root)


def accesses(
    call: Call, parsed: Parsed, behaviour: Behaviour, from_options: int
) -> Iterator[Effect]:
    transfers = bool(parsed.playing("destination", "into"))
    for index, (role, path) in enumerate(parsed.roles):
        kind = KINDS.get(role)
        if kind is None or path in ("", "-") or (transfers and role in ("copy", "move")):
            continue
        recurses = index >= from_options and kind is not Kind.GIVE
        tree = tree_of(call, parsed, behaviour, path) if recurses else None
        yield call.access(kind, path, tree=tree)
        if role == "load":
            yield Load(path)
    if transfers:
        from cmdguard.programs.transfers import transfer

        yield from transfer(call, parsed, behaviour)


def given(call: Call, words: Sequence[Arg]) -> Iterator[Effect]:
    """Words whose meaning is not known: each, or the value in `--option=value`, may be a file."""
    for word in words:
        path = word.partition("=")[2] if word.startswith("-") else word
        if path := path.removeprefix("@"):
            yield call.access(Kind.GIVE, word.derive(path))
