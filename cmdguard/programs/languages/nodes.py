"""The little of a program's structure that decides which values reach which calls."""

from __future__ import annotations

from cmdguard.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cmdguard.programs.languages.things import Value


class Node(Record):
    pass


class Constant(Node):
    value: Value


class Name(Node):
    name: str


class Member(Node):
    owner: Node
    name: str


class Invoke(Node):
    callee: Node
    args: Sequence[Node]
    keywords: Sequence[tuple[str, Node]] = ()


class Apply(Node):
    """An operator or a literal, which has one of the roles that calls have."""

    role: str
    args: Sequence[Node]


class Spread(Node):
    """Stands for each item of a list: `*args`, `...rest`."""

    items: Node


class Assign(Node):
    target: Node
    value: Node


class Block(Node):
    """Its value is that of its last step."""

    steps: Sequence[Node]


EMPTY = Block(())
KEYWORDS = Name("**")  # the parameter that takes a table of all keyword arguments


class Branch(Node):
    test: Node
    then: Node
    otherwise: Node = EMPTY


class Loop(Node):
    """Its value is the list of its body's values."""

    target: Node
    source: Node
    body: Node


class Function(Node):
    parameters: Sequence[Node]  # targets; an Assign has a default
    body: Node
    shares_names: bool = True  # what it assigns may be a variable from outside


class Jump(Node):
    """`return`, `continue` or `break`."""

    value: Node = EMPTY


def literal(value: str | int) -> Constant:
    return Constant((value,))


def negated(test: Node) -> Node:
    return Apply("negate", [test])


def both(first: Node, second: Node) -> Node:
    return Branch(first, second, literal(False))


def repeatedly(test: Node, body: Node) -> Node:
    """Two rounds are enough for a counter to become unknown."""
    return Block([Branch(Apply("inert", [test]), body)] * 2)


def perhaps(body: Node) -> Node:
    return Branch(EMPTY, body)
