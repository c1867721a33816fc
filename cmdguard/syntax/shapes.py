"""The structure of a skeleton such as `c && c | c`, which bashlex works out once.

Importing bashlex takes longer than all else in a hook call, so its answers are cached. Skeletons
are short and have few tokens, which keeps that cache to some hundreds of shapes at most.
"""

from __future__ import annotations

from itertools import count, product

from cmdguard.model.storage import fetch, stamp, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, TypeAlias

    # A placeholder's number, or a kind with its tokens and inner shapes.
    Shape: TypeAlias = int | tuple[str, tuple[str, ...], tuple["Shape", ...]]

_COMPOUNDS = (
    "( c ; )",
    "{ c ; }",
    "while c ; do c ; done",
    "until c ; do c ; done",
    "if c ; then c ; fi",
    "if c ; then c ; else c ; fi",
    "if c ; then c ; elif c ; then c ; fi",
    "if c ; then c ; elif c ; then c ; else c ; fi",
)

_known: dict[str, Shape | None] = {}


def shape_of(skeleton: str) -> Shape | None:
    """None if the skeleton is not bash."""
    if skeleton not in _known:
        version = stamp(__file__)
        _known.update(fetch("shapes", version) or {})
        if skeleton not in _known:
            for each in {skeleton, *_everyday_skeletons()} - _known.keys():
                _known[each] = _ask_bashlex(each)
            store("shapes", version, _known)
    return _known[skeleton]


def _everyday_skeletons() -> Iterator[str]:
    """Learnt along with the first one, while bashlex is loaded anyway."""
    yield from _COMPOUNDS
    links = ("", " && c", " || c", " && c | c", " || c | c")
    yield from map("".join, product(("c", "c | c", "! c", "! c | c"), links, links))


def _ask_bashlex(skeleton: str) -> Shape | None:
    import bashlex

    try:
        (tree,) = bashlex.parse(skeleton)
    except bashlex.errors.ParsingError:
        return None
    return _simplify(tree, count())


def _simplify(node: Any, numbers: Iterator[int]) -> Shape:
    if node.kind == "command":
        return next(numbers)
    tokens, shapes = [], []
    for part in node.list if node.kind == "compound" else node.parts:
        if part.kind == "reservedword":
            tokens.append(part.word)
        elif part.kind == "operator":
            tokens.append(part.op)
        elif part.kind != "pipe":
            shapes.append(_simplify(part, numbers))
    if tokens in ([], [";"]) and len(shapes) == 1:
        return shapes[0]
    return node.kind, tuple(tokens), tuple(shapes)
