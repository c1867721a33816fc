"""The built-in list."""

from __future__ import annotations

from cmdguard.policy.readers.contents import Contents, PathList
from cmdguard.policy.readers.document import parse_toml
from cmdguard.policy.readers.ignore import exceptions_in, rules_in


def read(text: str, contents: Contents) -> None:
    entries = parse_toml(text, contents).table()
    contents.lists += [
        PathList(rules_in(entries["protect"]), files_only=True),
        PathList(exceptions_in(entries["except"]), files_only=True),
        PathList(exceptions_in(entries["except_tracked"]), files_only=True, when="tracked"),
        PathList(exceptions_in(entries["except_fixtures"]), files_only=True, when="fixture"),
    ]
