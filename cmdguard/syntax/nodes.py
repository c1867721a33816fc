"""The typed tree of a shell command. Every node keeps its span."""

from __future__ import annotations

from cmdguard.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cmdguard.model.source import Span


class Node(Record):
    span: Span


class Part(Node):
    """A piece of a word."""


class Command(Node):
    """Anything that can be run."""


class Word(Node):
    parts: Sequence[Part]


class Literal(Part):
    """Text with its quotes and escapes removed. Unquoted, it may hold braces, globs and `~`."""

    text: str
    quoted: bool = False


class DoubleQuoted(Part):
    parts: Sequence[Part]  # its literals are marked as quoted


class Parameter(Part):
    """`$name`, or `${PREFIX name [index] OPERATOR operand / second}`."""

    name: str  # empty in a bad substitution, whose text is then the operand
    prefix: str = ""  # `#` or `!`
    index: Word | None = None
    operator: str = ""  # as written; `*` or `@` with no operand in `${!name*}`
    operand: Word | None = None
    second: Word | None = None  # a replacement, or a substring's length
    braced: bool = False


class CommandSubstitution(Part):
    body: Command


class ProcessSubstitution(Part):
    direction: str  # `<` or `>`
    body: Command


class ArithmeticExpansion(Part):
    expression: Word


class ArrayLiteral(Part):
    """The `(...)` of an assignment. An element `[key]=value` is an assignment with no name."""

    elements: Sequence[Word | Assignment]


class Assignment(Node):
    name: str
    value: Word  # an array is a word whose one part is an ArrayLiteral
    index: Word | None = None
    append: bool = False


class Redirect(Node):
    operator: str  # < > >> >| <> <& >& &> &>> << <<- <<<
    target: Word  # of a heredoc: its body, as one DoubleQuoted or one quoted Literal
    descriptor: str = ""  # the digits or `{name}` before the operator
    delimiter: str = ""


class Simple(Command):
    """An argument of `declare` and its kin that is written as an assignment is an Assignment."""

    assignments: Sequence[Assignment]
    words: Sequence[Word | Assignment]
    redirects: Sequence[Redirect]


class Pipeline(Command):
    """Two or more commands, or one that is negated. `time` leaves no trace."""

    commands: Sequence[Command]
    negated: bool = False


class AndOr(Command):
    first: Command
    rest: Sequence[tuple[str, Command]]  # `&&` or `||`, and what follows it


class Block(Command):
    """Commands run in turn: a whole text, a body or `{ ...; }`. It may be empty."""

    commands: Sequence[Command]


class Background(Command):
    """`command &`, or `coproc command`."""

    body: Command


class Subshell(Command):
    body: Command


class Redirected(Command):
    """A compound command with redirections."""

    body: Command
    redirects: Sequence[Redirect]


class If(Command):
    branches: Sequence[tuple[Command, Command]]  # condition and body
    otherwise: Command | None = None


class While(Command):
    condition: Command
    body: Command
    until: bool = False


class For(Command):
    name: str
    words: Sequence[Word] | None  # None without `in`
    body: Command
    select: bool = False


class ArithmeticFor(Command):
    start: Word
    condition: Word
    step: Word
    body: Command


class CaseArm(Node):
    patterns: Sequence[Word]
    body: Command
    terminator: str = ";;"


class Case(Command):
    subject: Word
    arms: Sequence[CaseArm]


class Function(Command):
    name: str
    body: Command


class Conditional(Command):
    """`[[ ... ]]`. Each operator and parenthesis is a word of one unquoted Literal."""

    words: Sequence[Word]


class ArithmeticCommand(Command):
    expression: Word
