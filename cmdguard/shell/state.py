"""What a shell knows at one point of a command. States are immutable, so branches can join."""

from __future__ import annotations

from cmdguard.model import limits
from cmdguard.model.limits import LimitError
from cmdguard.model.record import Record
from cmdguard.model.storage import shipped_table
from cmdguard.model.values import SECRET, UNKNOWN, blurred, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from cmdguard.model.memory import Memory
    from cmdguard.model.values import Arg
    from cmdguard.syntax.nodes import Function

# Beside variables, the slots hold the directory, `-option`, `function()` and `alias name`.
CWD, POSITIONAL = ".", "@"
DEFAULT_IFS = " \t\n"
_KEPT_VALUES = 24


class Array(Record):
    """If not `exact`, it holds some of these values and perhaps others, under any keys."""

    items: Mapping[int | str, str]
    exact: bool = True
    associative: bool = False

    @classmethod
    def of(cls, values: Iterable[str], exact: bool = True) -> Array:
        return cls(dict(enumerate(values)), exact)

    def values(self) -> list[str]:
        return list(self.items.values())

    @property
    def end(self) -> int:
        return max((key for key in self.items if isinstance(key, int)), default=-1) + 1

    def position(self, key: int | str) -> int | str:
        if self.associative:
            return str(key)
        return key + self.end if isinstance(key, int) and key < 0 else key

    def having(self, key: int | str, text: str) -> Array:
        if not is_known(str(key)):
            return self.replace(items={**self.items, self.end: text}, exact=False)
        items = {**self.items, self.position(key): text}
        return self.replace(items=items if self.associative else dict(sorted(items.items())))


class Reference(Record):
    """A variable made by `declare -n`."""

    name: str


class Unlikely(str):
    """A value that a variable has only if a doubted point was reached."""


class Inherited:
    """The value of a variable that the command has not set."""


INHERITED = Inherited()
_UNTOUCHED = (INHERITED,)

if TYPE_CHECKING:
    Value = str | Array | Reference | Function | Inherited | None  # None: unset
    Values = tuple[Value, ...]


class Machine(Record):
    """Where the shell runs."""

    files: Memory
    environ: Mapping[str, str]
    elsewhere: bool = False


class State(Record):
    machine: Machine
    slots: Mapping[str, Values]  # each with its possible values
    attributes: Mapping[str, str]  # `declare` letters
    traps: tuple[Arg, ...] = ()
    loaded: bool = False  # variables that nothing set may have come from a protected file
    doubted: bool = False  # a file test says that this point is not reached

    def values(self, name: str) -> Values:
        return self.slots.get(name, _UNTOUCHED)

    @property
    def some_cwd(self) -> str:
        return str(self.slots[CWD][0])

    def having(self, name: str, *values: Value) -> State:
        if len(self.slots) > limits.VARIABLES:
            raise LimitError(f"more than {limits.VARIABLES:,} variables")
        return self.replace(slots={**self.slots, name: values})

    def marked(self, name: str, add: str = "", remove: str = "") -> State:
        letters = set(self.attributes.get(name, "") + add) - set(remove)
        return self.replace(attributes={**self.attributes, name: "".join(sorted(letters))})

    def may_have(self, option: str) -> bool:
        return "on" in self.values("-" + option)

    def has(self, option: str) -> bool:
        return self.values("-" + option) == ("on",)

    def doubting(self) -> State:
        return self if self.doubted else self.replace(doubted=True)

    def bounded(self, values: Sequence[Value]) -> Values:
        """Too many values give way to an unknown, but never one that may name a protected file."""
        if len(values) <= _KEPT_VALUES:
            return tuple(values)
        texts = [each for each in values if isinstance(each, str)]
        others: list[Value] = [each for each in values if not isinstance(each, (str, Array))]
        if arrays := tuple(each for each in values if isinstance(each, Array)):
            others += arrays if len(arrays) <= _KEPT_VALUES else [merged(arrays)]
        thin = self.thinned(texts, _KEPT_VALUES // 2)
        if len(thin) > limits.ALTERNATIVES:
            raise LimitError(f"more than {limits.ALTERNATIVES} possible values of one variable")
        return (*dict.fromkeys(thin), *others)

    def thinned(self, texts: list[str], keep: int) -> list[str]:
        """The first texts, those with a word that may matter, and an unknown for the rest."""
        if len(texts) <= keep:
            return texts
        rest = texts[keep:]
        words = {word for text in rest for word in (text, *text.split())}
        notable = set(self.machine.files.notable(words, self.some_cwd))
        kept = [text for text in rest if text in notable or not notable.isdisjoint(text.split())]
        return [*texts[:keep], *kept, blurred("".join(rest))]

    def widened(self, before: State) -> State:
        """After a loop that could go on: whatever it changed may now be anything."""
        changed = {
            name: (*values, Array.of([UNKNOWN], False) if name == POSITIONAL else UNKNOWN)
            for name, values in self.slots.items()
            if values != before.slots.get(name) and (name.isidentifier() or name == POSITIONAL)
        }
        return self.replace(slots={**self.slots, **changed})

    def after_loading(self) -> State:
        """A protected file may also have replaced the default that a secret's variable had."""
        endings = tuple(shipped_table("shell")["secret_settings"])
        names = [name for name in self.slots if name.endswith(endings)]
        replaced = {name: (SECRET, *self.slots[name]) for name in names}
        return self.replace(slots={**self.slots, **replaced}, loaded=True)

    def exports_secret(self) -> bool:
        exported = (name for name, letters in self.attributes.items() if "x" in letters)
        return self.loaded or any(self.holds_secret(name) for name in exported)

    def holds_secret(self, name: str) -> bool:
        return any(isinstance(each, str) and SECRET in each for each in self.values(name))


def merged(values: Values) -> str | Array:
    """One value that stands for all of these."""
    arrays = [each.values() for each in values if isinstance(each, Array)]
    if arrays:
        return Array.of(dict.fromkeys(text for array in arrays for text in array), exact=False)
    return blurred("".join(each for each in values if isinstance(each, str)))


def join(first: State | None, second: State | None) -> State | None:
    """The state after either of two paths; None stands for a path that is never taken."""
    if first is None or second is None or first is second:
        return first or second
    if first.doubted and not second.doubted:
        first, second = second, first
    slots = first.slots
    if slots is not second.slots:
        slots = {**second.slots, **slots}
        for name in slots:
            ours, theirs = first.values(name), second.values(name)
            if ours is not theirs:
                slots[name] = first.bounded(_union(ours, theirs, second.doubted > first.doubted))
    return State(
        first.machine,
        slots,
        {**second.attributes, **first.attributes},
        tuple(dict.fromkeys(first.traps + second.traps)),
        first.loaded or second.loaded,
        first.doubted,
    )


def _union(ours: Values, theirs: Values, is_unlikely: bool) -> list[Value]:
    values = list(ours)
    for new in theirs:
        if new not in ours:
            values.append(Unlikely(new) if is_unlikely and isinstance(new, str) else new)
        elif not is_unlikely and not isinstance(new, Unlikely):
            values[ours.index(new)] = new
    return values


def join_all(states: Iterable[State | None]) -> State | None:
    joined = None
    for state in states:
        joined = join(joined, state)
    return joined


class Outcome:
    """The state if a command succeeds, and if it fails; None where it cannot."""

    __slots__ = ("failed", "ok")

    def __init__(self, ok: State | None, failed: State | None) -> None:
        self.ok = ok
        self.failed = failed

    @property
    def state(self) -> State | None:
        return join(self.ok, self.failed)

    def __or__(self, other: Outcome) -> Outcome:
        ok = join(self.ok, other.ok)
        if self.ok is self.failed and other.ok is other.failed:
            return Outcome(ok, ok)
        return Outcome(ok, join(self.failed, other.failed))

    def negated(self) -> Outcome:
        return Outcome(self.failed, self.ok)


NO_RETURN = Outcome(None, None)


def either(state: State | None) -> Outcome:
    return Outcome(state, state)


def decided(state: State, truth: bool | None) -> Outcome:
    return Outcome(None if truth is False else state, None if truth else state)
