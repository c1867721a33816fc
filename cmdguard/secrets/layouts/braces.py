"""The layout of JSON, TOML, tfvars and a PHP array, which share most of their syntax.

No library gives the positions and comments of them all. From the line of a fault on, nothing is
read.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from cmdguard.secrets.layouts import Keys, Piece, Role

_STRING = r""""(?:[^"\\\r\n]|\\.)*+"|'[^'\r\n]*+\'"""
_LONG_STRING = r'''"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}|\'\'\'[\s\S]*?'{3,5}'''
_HEREDOC = r"<<-?([\w-]+)[ \t]*\r?\n((?:.*\n)*?)[ \t]*\1(?=[ \t]*\r?$)"
_BARE = r"\d{4}-\d\d-\d\d[T ][\d:.+Z-]+|[+-]?\d[\w.:+-]*|true|false|null|[+-]?(?:inf|nan)"
_PHP_STRING = r"'(?:[^'\\]|\\[\s\S])*+'|" + _STRING
_COMMENT = r"(?:#|//)([^\r\n]*)|/\*([\s\S]*?)\*/"


class _Fault(Exception):
    pass


def of_json(text: str) -> Iterator[Piece]:
    return _Reader(text).pieces(_Reader.json)


def of_tables(text: str) -> Iterator[Piece]:
    return _Reader(text).pieces(_Reader.table_line)


def of_php(text: str) -> Iterator[Piece]:
    return _Reader(text).pieces(_Reader.php)


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._pieces: list[Piece] = []
        self._section: Keys = ()

    def pieces(self, statement: Callable[["_Reader"], None]) -> Iterator[Piece]:
        try:
            while self._skip():
                statement(self)
                self._expect(r"(?=[ \t]*(?:[\r\n#]|/[/*]|\Z))")
        except _Fault:
            line = self._text.rfind("\n", 0, min(self._at, len(self._text.rstrip()))) + 1
            start = min([line, *(each.start for each in self._pieces if each.end > line)])
            self._pieces = [each for each in self._pieces if each.end <= start]
            self._pieces.append(Piece(Role.UNREAD, start, len(self._text.rstrip())))
        return iter(self._pieces)

    def json(self) -> None:
        self._value(())

    def table_line(self) -> None:
        if opening := self._take(r"\[\[?"):
            self._section = self._name(())
            self._expect(r"[ \t]*" + r"\]" * len(opening[0]))
            self._section += (self._at,) * (opening[0] == "[[")
        else:
            self._entry(self._section)

    def php(self) -> None:
        """One flat array, as `composer dump-env` writes it."""
        for pattern in (r"<\?php", "return", r"array\s*\(|\["):
            self._expect(pattern)
            self._skip()
        while not self._take(r"[)\]];(?:\s*\?>)?"):
            path = self._name(())
            found = self._expect(rf"\s*=>\s*({_PHP_STRING}|{_BARE}|NULL)\s*?(?:,|(?=\s*[)\]]))")
            value = "" if found[1].lower() == "null" else _unquoted(found[1])[0]
            self._pieces.append(Piece(Role.VALUE, *found.span(1), path, value, "'"))
            self._skip()

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern, re.MULTILINE).match(self._text, self._at):
            self._at = found.end()
        return found

    def _expect(self, pattern: str) -> re.Match[str]:
        if not (found := self._take(pattern)):
            raise _Fault
        return found

    def _skip(self) -> bool:
        """Passes over space and comments, and tells whether anything follows."""
        while self._take(r"\s*") and (found := self._take(_COMMENT)):
            self._pieces.append(Piece(Role.COMMENT, *found.span(found.lastindex or 0)))
        return self._at < len(self._text)

    def _name(self, path: Keys) -> Keys:
        while True:
            found = self._expect(rf"[ \t]*({_STRING}|[\w-]+)")
            name, quote = _unquoted(found[1])
            path = (*path, name)
            self._pieces.append(Piece(Role.NAME, *found.span(1), path, quote=quote))
            if not self._take(r"[ \t]*\."):
                return path

    def _entry(self, path: Keys) -> None:
        path = self._name(path)
        if self._expect(r"\s*(:)|[ \t]*=[ \t]*")[1]:
            self._skip()
        self._value(path)

    def _value(self, path: Keys) -> None:
        start = self._at
        if opening := self._take(r"[\[{]"):
            is_list, count = opening[0] == "[", 0
            self._skip()
            while not self._take(r"\]" if is_list else r"\}"):
                if is_list:
                    self._value((*path, count))
                else:
                    self._entry(path)
                count += 1
                self._expect(r"(?=[ \t]*(?:[\r\n#,\]}]|/[/*]))")
                if self._skip() and self._take(","):
                    self._skip()
            if not count:
                self._pieces.append(Piece(Role.VALUE, self._at, self._at, path))
            return
        if heredoc := self._take(_HEREDOC):
            value = heredoc[2]
        else:
            value = _unquoted(self._expect(f"{_LONG_STRING}|{_STRING}|{_BARE}")[0])[0]
        is_null = self._text[start : self._at] == "null"
        self._pieces.append(Piece(Role.VALUE, start, self._at, path, "" if is_null else value, '"'))


def _unquoted(written: str) -> tuple[str, str]:
    if written[0] not in "\"'":
        return written, ""
    size = 3 if written.startswith(written[0] * 3) else 1
    text = written[size:-size]
    if written[0] == '"' and "\\" in text:
        with suppress(ValueError):
            text = json.loads(f'"{text}"', strict=False)
    return text, '"'
