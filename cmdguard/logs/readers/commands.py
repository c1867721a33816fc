"""JSON Lines with a `command`, and perhaps a `cwd` and a `timestamp`."""

from __future__ import annotations

from cmdguard.logs.readers.codex import command_of
from cmdguard.logs.readers.reader import Reader, Row, directory
from cmdguard.model.files import is_within
from cmdguard.model.findings import Request


class Commands(Reader):
    def claims(self, row: Row) -> bool:
        return "command" in row and "parentUuid" not in row

    def read(self, row: Row) -> None:
        cwd = directory(row.get("cwd"))
        if not self.origin.start or not is_within(cwd, self.origin.start):
            self.start_in(cwd)
        requests = self.requests(lambda: [Request(command_of(row["command"]), cwd)])
        self.emit(self.call(requests, row.get("timestamp", row.get("time"))))
