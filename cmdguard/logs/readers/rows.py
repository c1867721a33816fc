"""JSON, as one row on each line or as indented documents. Each row finds its own reader."""

from __future__ import annotations

import json
from collections.abc import Iterator

from cmdguard.logs.calls import BadRow, Call, NoCommands
from cmdguard.logs.lines import LONGEST, Lines
from cmdguard.logs.readers.claude import Claude
from cmdguard.logs.readers.codex import Codex
from cmdguard.logs.readers.commands import Commands
from cmdguard.logs.readers.gemini import Gemini
from cmdguard.logs.readers.payloads import Payloads

_READERS = (Claude, Codex, Payloads, Gemini, Commands)
_CLOSERS = {"{": "}", "[": "]"}


def read_rows(lines: Lines, log: str) -> Iterator[Call | BadRow]:
    """Raises NoCommands, at the end, if no row was of a known kind."""
    readers = [reader(log) for reader in _READERS]
    latest = None
    for line, row in _rows(lines):
        if not isinstance(row, dict):
            yield row if isinstance(row, BadRow) else BadRow(line, "the row is not an object")
        elif claimant := next((reader for reader in readers if reader.claims(row)), None):
            latest = claimant
            yield from claimant.feed(row, line)
        elif "type" not in row or (latest and not latest.agent):  # agents log much else
            yield BadRow(line, "the row has no `command`")
    if not latest:
        raise NoCommands("is JSON, but no command was recognised in it")
    for reader in readers:
        yield from reader.finish()


def _rows(lines: Lines) -> Iterator[tuple[int, object]]:
    for line, text in lines:
        if closer := _CLOSERS.get(text.strip()):
            text = _document(text, closer, lines)
        if not text.strip():
            continue
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            too_long = len(text) > LONGEST
            value = BadRow(line, f"the row is {'too large' if too_long else 'not valid JSON'}")
        for row in value if isinstance(value, list) else [value]:
            yield line, row


def _document(opener: str, closer: str, lines: Lines) -> str:
    """Up to the closer in the first column. A row cut after its `{` must not swallow the next."""
    parts, size = [opener], 0
    while (text := next(lines.ahead(), None)) is not None:
        if closer == "}" and text.startswith("{"):
            break
        next(lines)
        if size <= LONGEST:
            parts.append(text)
            size += len(text) + 1
        if text.rstrip() == closer:
            break
    return "\n".join(parts)
