"""Roles of the calls that make text and paths."""

from __future__ import annotations

import binascii
import re
from posixpath import basename, dirname, normpath, splitext
from posixpath import join as join_paths

from cmdguard.model.values import UNKNOWN, blurred, is_known
from cmdguard.programs.languages.language import role
from cmdguard.programs.languages.things import (
    LONGEST_TEXT,
    Arguments,
    Foreign,
    Items,
    blur,
    fold,
    fold_known,
    only,
    texts,
    union,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from cmdguard.programs.languages.flow import Flow
    from cmdguard.programs.languages.things import Value


@role
def inert(flow: Flow, args: Arguments) -> Value:
    """Neither opens its arguments nor shows them: a test, a length, a stat."""
    return ()


@role
def text(flow: Flow, args: Arguments) -> Value:
    """Makes text that is not modelled out of its arguments."""
    return blur(args.everything())


@role
def same(flow: Flow, args: Arguments) -> Value:
    return args.get(0)


@role
def concatenate(flow: Flow, args: Arguments) -> Value:
    return _reduce(str.__add__, args.values)


@role
def add(flow: Flow, args: Arguments) -> Value:
    if not only(Items, args.everything()):
        return concatenate(flow, args)
    return (Items([each for value in args.values for each in flow.elements(value)]),)


@role
def join(flow: Flow, args: Arguments) -> Value:
    """Takes the list and the separator in either order."""
    first, second = args.get(0), args.get(1) or ("",)
    items, separator = (first, second) if only(Items, first) else (second, first)
    parts = [part for element in flow.elements(items) for part in (separator, element)]
    return _reduce(str.__add__, parts[1:])


@role
def join_by(flow: Flow, args: Arguments) -> Value:
    """The separator comes first, and then any number of items and lists."""
    return flow.apply("join", flow.apply("add", (Items([]),), *args.values[1:]), args.get(0))


@role
def split(flow: Flow, args: Arguments) -> Value:
    def pieces(whole: str, separator: str) -> Items:
        found = whole.split(separator if is_known(separator) else None) if separator else whole
        flow.spend(len(found))
        return Items([(each,) for each in found])

    return fold(pieces, args.get(0), args.get(1))


@role
def split_by(flow: Flow, args: Arguments) -> Value:
    """The separator comes first."""
    return flow.apply("split", args.get(1), args.get(0))


@role
def lines(flow: Flow, args: Arguments) -> Value:
    return flow.apply("split", args.get(0), ("\n",))


@role
def words(flow: Flow, args: Arguments) -> Value:
    """Splits as a shell would."""
    import shlex

    def pieces(whole: str) -> Items | str:
        flow.spend(len(whole))
        try:
            return Items([(word,) for word in shlex.split(whole)])
        except ValueError:
            return blurred(whole)

    return fold(pieces, args.get(0))


@role
def printf(flow: Flow, args: Arguments) -> Value:
    """`%s` formatting, with the values in a tuple or as further arguments."""
    values = args.values[1:]
    if len(values) == 1 and only(Items, values[0]):
        values = flow.elements(values[0])
    return _fill(r"%(?:\((\w+)\))?[-+ #\d.]*[a-zA-Z]", args.get(0), args.replace(values=values))


@role
def format_(flow: Flow, args: Arguments) -> Value:
    return _fill(r"\{(\w*)(?:[!:][^{}]*)?\}", args.get(0), args.replace(values=args.values[1:]))


def _fill(field: str, templates: Value, args: Arguments) -> Value:
    results = []
    for template in texts(templates):
        parts: list[Value] = []
        for at, piece in enumerate(re.split(field, template)):
            if not at % 2:
                parts.append((piece,))
            elif piece and not (piece.isdecimal() and len(piece) < 4):
                parts.append(args.named(piece))
            else:
                parts.append(args.get(int(piece or at // 2)))
        results.append(_reduce(str.__add__, parts) if parts[1:] else blur(args.everything()))
    return union(results)


@role
def replace(flow: Flow, args: Arguments) -> Value:
    def replaced(whole: str, old: str, new: str) -> str:
        fits = whole.count(old) * len(new) < LONGEST_TEXT
        return whole.replace(old, new) if fits and is_known(old) else blurred(whole + new)

    if len(args.values) == 2 and not only(Foreign, args.get(0)):  # Python's `Path.replace`
        return flow.apply("move", *args.values)
    return fold(replaced, args.get(0), args.get(1), args.get(2))


@role
def strip(flow: Flow, args: Arguments) -> Value:
    if args.get(1):
        return fold_known(str.strip, args.get(0), args.get(1))
    return fold(str.strip, args.get(0))


@role
def remove_prefix(flow: Flow, args: Arguments) -> Value:
    return fold_known(str.removeprefix, args.get(0), args.get(1))


@role
def remove_suffix(flow: Flow, args: Arguments) -> Value:
    return fold_known(str.removesuffix, args.get(0), args.get(1))


@role
def lower(flow: Flow, args: Arguments) -> Value:
    return fold(str.lower, args.get(0))


@role
def character(flow: Flow, args: Arguments) -> Value:
    codes = [code for value in args.values for code in flow.elements(value)]
    return _reduce(str.__add__, [fold_known(lambda code: chr(int(code)), each) for each in codes])


@role
def as_bytes(flow: Flow, args: Arguments) -> Value:
    """Bytes from a list of codes, or from text in the encoding that the next argument names."""
    if only(Items, args.get(0)):
        return flow.apply("character", args.get(0))
    encoding = texts(args.get(1))[0]
    return flow.apply(encoding if encoding in ("base64", "hex") else "same", args.get(0))


@role
def base64(flow: Flow, args: Arguments) -> Value:
    return fold_known(lambda code: binascii.a2b_base64(code + "==").decode(), args.get(0))


@role
def hex_(flow: Flow, args: Arguments) -> Value:
    return fold_known(lambda code: bytes.fromhex(code).decode(), args.get(0))


@role
def path(flow: Flow, args: Arguments) -> Value:
    """Joins parts, of which an absolute one starts afresh."""
    return _reduce(join_paths, args.values or [(".",)])


@role
def glued_path(flow: Flow, args: Arguments) -> Value:
    return _reduce(lambda left, right: f"{left}/{right}" if left else right, args.values)


@role
def url(flow: Flow, args: Arguments) -> Value:
    """A path that is relative to the file that the second argument names."""
    if not args.get(1):
        return args.get(0)
    return flow.apply("path", flow.apply("parent", args.get(1)), args.get(0))


@role
def absolute(flow: Flow, args: Arguments) -> Value:
    def resolved(name: str) -> str:
        return normpath(flow.process.absolute(name)) if is_known(name) else name

    return fold(resolved, args.get(0))


@role
def expand_user(flow: Flow, args: Arguments) -> Value:
    def expanded(name: str, folder: str) -> str:
        at_home = name.partition("/")[0] == "~"
        home = flow.process.call.variable("HOME")
        return home + name[1:] if at_home else join_paths(folder, name)

    return fold(expanded, args.get(0), args.get(1) or ("",))


@role
def expand_variables(flow: Flow, args: Arguments) -> Value:
    def value(found: re.Match[str]) -> str:
        return flow.process.call.variable(found[1] or found[2])

    return fold(lambda whole: re.sub(r"\$(\w+)|\$\{(\w+)\}", value, whole), args.get(0))


@role
def parent(flow: Flow, args: Arguments) -> Value:
    return fold(lambda name: dirname(name) or ("." if is_known(name) else UNKNOWN), args.get(0))


@role
def parents(flow: Flow, args: Arguments) -> Value:
    found = [parent(flow, args)]
    while len(found) < 8:
        found.append(flow.apply("parent", found[-1]))
    return (Items(found),)


@role
def name(flow: Flow, args: Arguments) -> Value:
    return fold(basename, args.get(0))


@role
def suffix(flow: Flow, args: Arguments) -> Value:
    return fold_known(lambda name: splitext(name)[1], args.get(0))


@role
def split_suffix(flow: Flow, args: Arguments) -> Value:
    return fold_known(lambda name: Items([(part,) for part in splitext(name)]), args.get(0))


@role
def parts(flow: Flow, args: Arguments) -> Value:
    return flow.apply("split", args.get(0), ("/",))


@role
def with_name(flow: Flow, args: Arguments) -> Value:
    return flow.apply("path", parent(flow, args), args.get(1))


@role
def with_suffix(flow: Flow, args: Arguments) -> Value:
    return fold(lambda name, ending: splitext(name)[0] + ending, args.get(0), args.get(1))


def _reduce(function: Callable[[str, str], str], values: Iterable[Value]) -> Value:
    result: Value = ("",)
    for value in values:
        result = fold(function, result, value)
    return result
