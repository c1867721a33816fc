"""OpenCode's database, which holds the sessions of every project."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from glob import glob
from typing import Any

from cmdguard.agents.common.logs import Row, Unreadable, texts
from cmdguard.agents.common.place import as_path
from cmdguard.agents.common.plugin import is_refusal, was_narrowed
from cmdguard.agents.common.settings import InstallError
from cmdguard.agents.common.unlogged import InstructedReader, is_as_it_was
from cmdguard.agents.opencode.events import Payloads
from cmdguard.agents.opencode.setup import AGENT, SETTINGS
from cmdguard.model import native
from cmdguard.model.paths import from_native, join, to_native, with_home
from cmdguard.model.places import home

# Of versions 1 and 2: the table of sessions, and the tables that hold their content.
_TABLES = {"session": ("part",), "session_v2": ("session_message", "session_part")}


def _query(path: str, query: str, *values: str) -> Iterator[Any]:
    try:
        address = f"{as_path(path).resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as database:
            yield from database.execute(query, values)
    except sqlite3.Error as error:
        raise Unreadable(f"is not a database that can be read: {error}") from None


def _tables(path: str) -> set[str]:
    return {name for (name,) in _query(path, "select name from sqlite_master")}


def _listed(settings: str) -> list[str]:
    """The globs of further files of instructions."""
    with suppress(InstallError):
        return list(map(str, AGENT.settings(as_path(settings)).items("instructions")))
    return []


class Log(InstructedReader):
    agent = "opencode"
    database = "opencode*.db"
    _is_version_1 = False

    @staticmethod
    def places(environ: Mapping[str, str]) -> tuple[str, list[str]]:
        data = environ.get("XDG_DATA_HOME") or f"{home(environ)}/.local/share"
        return f"{data}/opencode", [Log.database]

    @staticmethod
    def sessions(path: str) -> list[str]:
        queries = [
            f"select id from {each} order by time_created" for each in _tables(path) & {*_TABLES}
        ]
        return list(dict.fromkeys(id for query in queries for (id,) in _query(path, query)))

    @staticmethod
    def rows_of(path: str, session: str) -> Iterator[Row]:
        present = _tables(path)
        for table in sorted(present & {*_TABLES}, reverse=True):
            for (folder,) in _query(path, f"select directory from {table} where id = ?", session):
                for content in filter(present.__contains__, _TABLES[table]):
                    query = (
                        f"select data, time_created from {content} where session_id = ? order by 2"
                    )
                    for data, stamp in _query(path, query, session):
                        place = {"table": table, "directory": folder, "time": stamp}
                        yield {"opencode": json.loads(data), **place}
                return  # version 2 keeps the old tables that it has migrated

    def claims(self, row: Row) -> bool:
        return "opencode" in row

    def instructed(self, stamp: object) -> None:
        environ, folders = self.context.environ, self.folders_from(self.checkout())
        user = from_native(str(AGENT.folder(environ)))
        own = [[f"{user}/AGENTS.md"], [f"{home(environ)}/.claude/CLAUDE.md"]]
        shared = [[join(folder, name) for folder in folders] for name in ("AGENTS.md", "CLAUDE.md")]
        for usual, fallback in (own, shared):
            falls_back = self._is_version_1 and not any(map(native.isfile, usual))
            for path in fallback if falls_back else usual:
                self.sent_file(path, stamp)
        for file in (join(folder, name) for folder in (user, *folders) for name in SETTINGS):
            for pattern in _listed(file) if is_as_it_was(file, stamp) else ():
                for folder in folders:
                    typed = to_native(with_home(pattern, home(environ)))
                    for path in glob(typed, root_dir=to_native(folder), recursive=True):
                        self.sent_file(join(folder, from_native(path)), stamp)

    def read(self, row: Row) -> None:
        self.start_in(self.directory(row["directory"]))
        data, stamp = row["opencode"], row["time"]
        self._is_version_1 = row.get("table") == "session"
        self.replied(stamp)  # a refused prompt is replaced, and still sent
        for part in data.get("content") or [data]:
            if part.get("type") != "tool":
                self.sent(part.get("text"), stamp)
                continue
            id, state = part.get("callID") or part["id"], part["state"]
            self.began(Payloads, id, part.get("tool") or part["name"], state.get("input"), stamp)
            error = state.get("error", "")
            error = error["message"] if isinstance(error, dict) else error
            said = "\n".join([error, *texts(state.get("output") or state.get("content"))])
            self.sent(said, stamp)  # `metadata` beside it is the client's copy
            if state["status"] in ("completed", "error"):
                self.ended(id, bool(error), refused=is_refusal(error) or was_narrowed(said))
