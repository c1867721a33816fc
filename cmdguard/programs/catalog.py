"""Finds a program's record by name. Only the records that a command uses are unpacked."""

from __future__ import annotations

import marshal
import os
from functools import cache, lru_cache

from cmdguard.model.places import RULES
from cmdguard.model.storage import cached, stamp
from cmdguard.programs.program import BLANK, inherited_from, items, program_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from cmdguard.programs.program import Program, Table

    # Each record, marshalled; each name and alias with its record's name; those with subcommands.
    Index = tuple[dict[str, bytes], dict[str, str], set[str]]

_FOLDER = RULES + "/programs"
_VERSION = "0123456789.-"


class Catalog:
    def __init__(self, index: Index) -> None:
        self._tables, self.names, self._parents = index
        self._programs: dict[str, Program] = {}

    def extended(self, tables: Mapping[str, Table]) -> Catalog:
        """With more records, which replace any of the same name."""
        packed, names, parents = _index(tables)
        implied = {name: name for name in parents if name not in tables}
        known = implied | self.names | {key: names[key] for key in names if key not in implied}
        return Catalog((self._tables | packed, known, self._parents | parents))

    def find(self, name: str) -> Program | None:
        """`python3.12` is `python`, and `tsx@latest` is `tsx`."""
        plain = name.partition("@")[0].removesuffix(".exe")
        found = self.names.get(plain) or self.names.get(plain.rstrip(_VERSION))
        return self.program(found) if found else None

    def has_subcommands(self, program: Program) -> bool:
        return not self._parents.isdisjoint(program.names)

    def subcommand(self, program: Program, word: str) -> Program | None:
        for name in program.names:
            if found := self.names.get(f"{name} {word}"):
                return self.program(found)
        return None

    def program(self, name: str) -> Program:
        if name not in self._programs:
            table = marshal.loads(self._tables[name]) if name in self._tables else {}
            self._programs[name] = program_from(name, table, self.base(name, table))
        return self._programs[name]

    def base(self, name: str, table: Table) -> Program:
        """What a record inherits."""
        if "like" in table:
            return self.program(self.names[table["like"]])
        parent = name.rpartition(" ")[0]
        return inherited_from(self.program(parent)) if parent else BLANK


@cache
def shipped() -> Catalog:
    stamps = [stamp(path) for path in shipped_files()]
    return Catalog(cached("programs", stamps, lambda: _index(dict(shipped_records()))))


def shipped_files() -> list[str]:
    return [f"{_FOLDER}/{name}" for name in sorted(os.listdir(_FOLDER)) if name.endswith(".toml")]


def shipped_records() -> Iterator[tuple[str, Table]]:
    import tomllib

    for path in shipped_files():
        with open(path, "rb") as file:
            yield from tomllib.load(file).items()


def catalog_with(own: Mapping[str, Table] | None) -> Catalog:
    """The shipped records, and a team's own."""
    return _extended(marshal.dumps(dict(own))) if own else shipped()


@lru_cache(maxsize=8)
def _extended(packed: bytes) -> Catalog:
    return shipped().extended(marshal.loads(packed))


def names_of(name: str, table: Table) -> list[str]:
    """A record's name and aliases. A subcommand's aliases stand under the same parent."""
    prefix = name[: name.rfind(" ") + 1]
    return [name, *[prefix + alias for alias in items(table.get("aliases", ""))]]


def _index(tables: Mapping[str, Table]) -> Index:
    packed = {
        name: marshal.dumps({key: table[key] for key in table if key not in ("examples", "files")})
        for name, table in tables.items()
    }
    names = {each: name for name, table in tables.items() for each in names_of(name, table)}
    parents = {name[:at] for name in names for at, char in enumerate(name) if char == " "}
    return packed, {name: name for name in parents} | names, parents
