"""What the readers of JSON rows share: calls that wait for the row that tells their outcome."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

from cmdguard.logs.calls import BadRow, Call, Origin, Outcome, time_of
from cmdguard.logs.lines import CUT, LONGEST
from cmdguard.model.files import join
from cmdguard.model.findings import Request, Tool

Row = dict[str, Any]

_MOST_WAITING = 1000
_NAMES_A_FILE = (Tool.READ, Tool.WRITE, Tool.EDIT, Tool.DELETE, Tool.GREP, Tool.GLOB)
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")


class Reader:
    """Reads one file. A call whose outcome never comes is given up as unknown."""

    agent: ClassVar[str] = ""

    def __init__(self, log: str) -> None:
        self.origin = Origin(log, self.agent)
        self.waiting: dict[str, Call] = {}
        self._ready: list[Call | BadRow] = []
        self._size = 0
        self._line = 0

    def claims(self, row: Row) -> bool:
        raise NotImplementedError

    def read(self, row: Row) -> None:
        raise NotImplementedError

    def feed(self, row: Row, line: int) -> list[Call | BadRow]:
        """What this row completes."""
        self._line, self._ready = line, []
        try:
            self.read(row)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            self.reject("the row is not laid out as expected")
        return self._ready

    def finish(self) -> Iterator[Call]:
        return iter(self.waiting.values())

    def reject(self, cause: str) -> None:
        self._ready.append(BadRow(self._line, cause))

    def requests(self, ask: Callable[..., Sequence[Request]], *arguments: object) -> list[Request]:
        """A malformed call does not hide the others in its row."""
        try:
            requests = ask(*arguments)
        except ValueError as fault:
            self.reject(str(fault))
            return []
        if any(CUT in request.subject for request in requests):
            self.reject("the command is too long to be read in full")
        return [_as_posix(request) for request in requests]

    def call(self, requests: Sequence[Request], stamp: object, id: str = "") -> Call:
        return Call(self.origin, self._line, requests, time=time_of(stamp), id=id)

    def emit(self, call: Call) -> None:
        if call.requests:
            self._ready.append(call)

    def wait(self, key: str, call: Call) -> None:
        if not call.requests:
            return
        self.take(key)
        self.waiting[key] = call
        self._size += call.size()
        while len(self.waiting) > _MOST_WAITING or self._size > 4 * LONGEST:
            self.settle(next(iter(self.waiting)))

    def take(self, key: str) -> Call | None:
        call = self.waiting.pop(key, None)
        self._size -= call.size() if call else 0
        return call

    def settle(self, key: str, outcome: Outcome | None = None) -> None:
        if call := self.take(key):
            self.emit(call.ended(outcome or call.outcome))

    def start_in(self, folder: str) -> None:
        self.origin = self.origin._replace(start=folder)


def directory(recorded: object) -> str:
    """A recorded directory as an absolute path. With none, it is the current one."""
    if not isinstance(recorded, str | None):
        raise TypeError
    path = _posix(os.path.expanduser(recorded or ""))
    return os.path.normpath(path if path.startswith("/") else join(os.getcwd(), path))


def after_failure(call: Call, otherwise: Outcome) -> Outcome:
    """A file tool that fails has not reached its file. A command may have, before it failed."""
    is_file_tool = all(request.tool in _NAMES_A_FILE for request in call.requests)
    return Outcome.STOPPED if is_file_tool else otherwise


def texts(content: object) -> list[str]:
    """A message's content, which is text or a list of parts."""
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    return [part["text"] for part in content if isinstance(part, dict) and "text" in part]


def _as_posix(request: Request) -> Request:
    if request.tool in _NAMES_A_FILE and _DRIVE.match(request.subject):
        return request.replace(subject=_posix(request.subject))
    return request


def _posix(path: str) -> str:
    return "/" + path.replace("\\", "/") if _DRIVE.match(path) else path
