"""Follows values through code to the calls that they reach. Nothing is ever run."""

from __future__ import annotations

from cmdguard.model.limits import LimitError
from cmdguard.model.values import is_known
from cmdguard.programs.languages import nodes
from cmdguard.programs.languages.language import ROLES
from cmdguard.programs.languages.things import (
    ANYTHING,
    ENVIRONMENT,
    Arguments,
    Closure,
    Foreign,
    Handle,
    Items,
    Table,
    Variable,
    only,
    texts,
    truth,
    union,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from cmdguard.programs.languages.language import Language
    from cmdguard.programs.languages.process import Process
    from cmdguard.programs.languages.things import Thing, Value

    Scope = dict[str, Value]

_STEPS = 400_000
_RECURSION = 8
_FRESH_CALLS = 16  # after these, a function's result for the same arguments is reused
_JUMPED: Value = (Foreign("jumped"),)  # told apart by identity


class Flow:
    def __init__(self, language: Language, process: Process) -> None:
        self.language = language
        self.process = process
        self._scopes: list[Scope] = [{}]  # one more inside each call and undecided branch
        self._attributes: Scope = {}  # of all objects together
        self._closures: dict[int, Closure] = {}
        self._returned: list[Value] = []
        self._loops = 0
        self._steps = 0

    def parse(self, code: str) -> nodes.Node:
        if self.language.name == "python":
            from cmdguard.programs.languages.python_syntax import parse_python

            if tree := parse_python(code):
                return tree
        from cmdguard.programs.languages.dialects import parse_tokens

        return parse_tokens(code, self.language, self.process.call.files.deadline)

    def run(self, code: nodes.Node) -> None:
        self.evaluate(code)
        # Methods, tests and handlers are called from elsewhere.
        while idle := [each for each in self._closures.values() if not each.calls]:
            for closure in idle:
                self.call(closure, [])

    def evaluate(self, node: nodes.Node) -> Value:
        self.spend(1)
        return _EVALUATORS[type(node)](self, node)

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _STEPS:
            raise LimitError(f"{self.language.title} code of more than {_STEPS:,} steps")
        if steps > 1 or not self._steps % 64:
            self.process.call.files.deadline.check()

    def apply(self, role: str, *values: Value) -> Value:
        return ROLES[role](self, Arguments(values, {}))

    def lookup(self, name: str) -> Value:
        for scope in reversed(self._scopes):
            if name in scope:
                return scope[name]
        return ()

    def bind(self, name: str, value: Value) -> None:
        self._scopes[-1][name] = value

    def foreign(self, name: str) -> Value:
        role = self.language.names.get(name)
        return self.apply(role) if role else (Foreign(name[-200:]),)

    def member(self, owner: Value, name: str) -> Value:
        found = [self._member_of(thing, name, owner) for thing in owner]
        return union([*found, self._attributes.get(name, ())])

    def _member_of(self, thing: Thing, name: str, owner: Value) -> Value:
        if isinstance(thing, Foreign):
            return self.foreign(f"{thing.name}.{name}")
        if isinstance(thing, Table) and name in thing.entries:
            return thing.entries[name]
        if role := self.language.calls.get(f".{name}"):  # a property, or a call without brackets
            is_origin = isinstance(thing, Variable) and thing.name
            return () if is_origin else self.apply(role, (thing, *only(Variable, owner)))
        return self.process.variable(name) if thing == ENVIRONMENT else ANYTHING

    def elements(self, value: Value) -> list[Value]:
        """What a loop over the value sees."""
        found: list[Value] = []
        carried = [each for each in only(Variable, value) if each.name]
        for thing in value:
            if isinstance(thing, Items):
                found += [(*each, *carried) for each in thing.values] if carried else thing.values
            elif isinstance(thing, Table):
                found += [(key,) for key in thing.entries]
            elif isinstance(thing, Handle):
                found += [(line,) for line in self.process.contents(thing).splitlines()]
            elif not isinstance(thing, Variable):
                found.append((thing, *carried))
        self.spend(len(found))
        return found

    def repeat(self, source: Value, step: Callable[[Value], Value]) -> Value:
        """The list of `step`'s values, one for each element."""
        self._loops += 1
        elements: Iterable[Value] = self.elements(source) or [ANYTHING]
        if len(source) == 1 and isinstance(source[0], Items) and source[0].values:
            elements = source[0].in_turn()
        results = [step(element) for element in elements]
        self._loops -= 1
        return (Items([result for result in results if result and result is not _JUMPED]),)

    def call(self, closure: Closure, values: Sequence[Value], named: Scope | None = None) -> Value:
        key = (*values, *(named or {}).values())
        worn = closure.depth or closure.calls > _FRESH_CALLS
        aimless = closure.depth and not all(map(is_known, texts(values[0] if values else ())))
        if aimless or closure.depth > _RECURSION or (worn and key in closure.results):
            return closure.results.get(key, ANYTHING)
        closure.results[key] = ANYTHING
        closure.calls += 1
        closure.depth += 1
        outer_returned, self._returned = self._returned, []
        self._scopes.append({})
        self._unpack(closure.function.parameters, values, named or {})
        parameters = set(self._scopes[-1])
        last = self.evaluate(closure.function.body)
        changes = self._scopes.pop()
        self._merge({name: changes[name] for name in changes if name not in parameters}, {})
        closure.results[key] = union([*self._returned, () if last is _JUMPED else last]) or ANYTHING
        self._returned = outer_returned
        closure.depth -= 1
        return closure.results[key]

    def invoke(self, callee: Value, args: Arguments) -> Value:
        results = []
        for thing in callee:
            if isinstance(thing, Closure):
                results.append(self.call(thing, args.values, args.keywords))
            elif isinstance(thing, Foreign):
                results.append(self._call_foreign(thing.name, args))
            else:
                results.append(self._play(None, "", args))
        return union(results)

    def _call_foreign(self, name: str, args: Arguments) -> Value:
        calls = self.language.calls
        owner, dot, last = name.rpartition(".")
        role = calls.get(name) or calls.get(f"*.{last}")
        if not role and dot and (role := calls.get(f".{last}")):
            args = Arguments([(Foreign(owner),), *args.values], args.keywords)
        return self._play(role, name, args)

    def _call_method(self, receiver: Value, name: str, args: Arguments) -> Value:
        calls = self.language.calls
        if role := calls.get(f".{name}"):
            return self._play(role, name, Arguments([receiver, *args.values], args.keywords))
        stored = [table.entries.get(name, ()) for table in only(Table, receiver)]
        return self.invoke(union(stored) or (Foreign(f".{name}"),), args)

    def _play(self, role: str | None, name: str, args: Arguments) -> Value:
        methods = only(Closure, self._attributes.get(name.rpartition(".")[2], ()))
        if methods and not role:
            return self.invoke(tuple(methods), args)
        result = ROLES[role or self.language.other_calls](self, args) or self.foreign(f"{name}()")
        for callback in only(Closure, args.everything()):
            if not callback.calls:
                self.call(callback, [result])
        return result

    def _assign_to(self, target: nodes.Node, value: Value) -> None:
        match target:
            case nodes.Name():
                self.bind(target.name, value)
            case nodes.Assign():  # a default
                self._assign_to(target.target, union([value, self.evaluate(target.value)]))
            case nodes.Member():
                for table in only(Table, self.evaluate(target.owner)):
                    table.entries[target.name] = value
                known = self._attributes.get(target.name, ())
                self._attributes[target.name] = union([known, value])
            case nodes.Apply(role="list"):
                self._unpack(target.args, self._columns(value, len(target.args)), {})
            case nodes.Apply(role="table"):
                for key, inner in zip(target.args[::2], target.args[1::2], strict=True):
                    self._assign_to(inner, self.member(value, texts(self.evaluate(key))[0]))
            case nodes.Apply(role="index"):
                self.apply("store", *self._values(target.args), value)
            case nodes.Apply(role="slice", args=[owner, nodes.EMPTY, nodes.EMPTY, nodes.EMPTY]):
                self.apply("refill", self.evaluate(owner), value)
            case _:
                self.evaluate(target)

    def _columns(self, value: Value, count: int) -> list[Value]:
        rows = only(Items, value)
        if len(rows) == len(value) == 1:
            return rows[0].values
        return [self.apply("index", value, (at,)) for at in range(count)]

    def _unpack(self, targets: Sequence[nodes.Node], values: Sequence[Value], named: Scope) -> None:
        for at, target in enumerate(targets):
            bare = target.target if isinstance(target, nodes.Assign) else target
            if isinstance(bare, nodes.Spread):
                self._assign_to(bare.items, (Items(values[at:]),))
            elif at < len(values):
                self._assign_to(bare, values[at])
            elif isinstance(bare, nodes.Name) and bare.name in named:
                self._assign_to(bare, named[bare.name])
            else:
                self._assign_to(target, ANYTHING if bare is target else ())

    def _merge(self, one: Scope, other: Scope) -> None:
        for name in one | other:
            before = self.lookup(name)
            self.bind(name, union([one.get(name, before), other.get(name, before)]))

    def _values(self, args: Iterable[nodes.Node]) -> list[Value]:
        values = []
        for node in args:
            value = self.evaluate(node)
            values += self.elements(value) if type(node) is nodes.Spread else [value]
        return values

    def _name(self, node: nodes.Name) -> Value:
        return self.lookup(node.name) or self.foreign(node.name)

    def _invoke(self, node: nodes.Invoke) -> Value:
        callee = node.callee
        subject = self.evaluate(callee.owner if isinstance(callee, nodes.Member) else callee)
        keywords = {name: self.evaluate(value) for name, value in node.keywords}
        args = Arguments(self._values(node.args), keywords)
        if not isinstance(callee, nodes.Member):
            return self.invoke(subject, args)
        functions = [Foreign(f"{each.name}.{callee.name}") for each in only(Foreign, subject)]
        result = self.invoke(tuple(functions), args)
        if data := tuple([thing for thing in subject if not isinstance(thing, Foreign)]):
            return union([result, self._call_method(data, callee.name, args)])
        return result

    def _assign(self, node: nodes.Assign) -> Value:
        value = self.evaluate(node.value) or ANYTHING
        self._assign_to(node.target, value)
        return value

    def _block(self, node: nodes.Block) -> Value:
        value: Value = ()
        for step in node.steps:
            value = self.evaluate(step)
            if value is _JUMPED and type(step) is nodes.Branch:
                break
        return value

    def _branch(self, node: nodes.Branch) -> Value:
        # Only a loop's tests are trusted: they choose among files, as in `if f.endswith(".py")`.
        decided = truth(self.evaluate(node.test))
        if self._loops and decided is not None:
            return self.evaluate(node.then if decided else node.otherwise)
        values, changes = [], []
        for side in (node.then, node.otherwise):
            self._scopes.append({})
            values.append(self.evaluate(side))
            changes.append(self._scopes.pop())
        self._merge(*changes)
        return union([value for value in values if value is not _JUMPED])

    def _loop(self, node: nodes.Loop) -> Value:
        def step(element: Value) -> Value:
            self._assign_to(node.target, element)
            return self.evaluate(node.body)

        source, jumps = self.evaluate(node.source), len(self._returned)
        results = self.repeat(source, step)
        if len(self._returned) > jumps:  # it may have ended at any element
            self._assign_to(node.target, union(self.elements(source)) or ANYTHING)
        return results

    def _function(self, node: nodes.Function) -> Value:
        return (self._closures.setdefault(id(node), Closure(node)),)

    def _jump(self, node: nodes.Jump) -> Value:
        self._returned.append(self.evaluate(node.value))
        return _JUMPED


_EVALUATORS: dict[type, Callable[[Flow, Any], Value]] = {
    nodes.Constant: lambda _, node: node.value,
    nodes.Name: Flow._name,
    nodes.Member: lambda flow, node: flow.member(flow.evaluate(node.owner), node.name),
    nodes.Invoke: Flow._invoke,
    nodes.Apply: lambda flow, node: flow.apply(node.role, *flow._values(node.args)),
    nodes.Spread: lambda flow, node: flow.evaluate(node.items),
    nodes.Assign: Flow._assign,
    nodes.Block: Flow._block,
    nodes.Branch: Flow._branch,
    nodes.Loop: Flow._loop,
    nodes.Function: Flow._function,
    nodes.Jump: Flow._jump,
}
