"""Finds passwords by their place: in a URL, in a database's address or after an option."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from cmdguard.model.shipped import shipped_table
from cmdguard.secrets.tokens import places_of

URL_PASSWORD = "URL password"

_OPTION = rb"""(--[a-z-]{1,20}+|-[A-Za-z])( ?)["']?(?:[\w.@-]{0,64}+:)?+([^\s"';|]{3,256}+)"""
_LONGEST_COMMAND = 400
_LONGEST_PASSWORD = 80  # without a scheme before it


class Pair(NamedTuple):
    name: str
    start: int
    end: int
    is_text: bool = True  # or else it may be code, as a variable's name is
    loose: bool = False  # the value merely stands near the name, as in a sentence
    is_variable: bool = False  # as `env` prints one
    is_tied: bool = True  # unlike in `password: incorrect` or `["password", "nickname"]`

    def value_in(self, data: bytes) -> str:
        """A long value is cut off, perhaps inside a character, which is then left out."""
        return codecs.utf_8_decode(data[self.start : self.end], "surrogatepass")[0]


def logins_in(data: bytes) -> Iterator[Pair]:
    yield from _in_urls(data)
    yield from _in_addresses(data)
    yield from _after_options(data)


def _in_urls(data: bytes) -> Iterator[Pair]:
    """Also the user, where it stands alone: it may be a token."""
    login = re.compile(rb"""://([^\s:/@"'<>]{0,128}+)(?::([^\s"'<>`]{1,512}+)|@)""").match
    for at in places_of(b"://", data):
        if not (found := login(data, at)):
            continue
        if not found[2] or found[2].startswith((b"@", b"x-oauth-basic@")):
            yield Pair("URL token", *found.span(1), loose=True)
        elif (size := _password_size(found[2])) and found[2][:size] != found[1]:
            yield Pair(URL_PASSWORD, found.start(2), found.start(2) + size)


def _password_size(rest: bytes) -> int:
    """People paste `@` and `/` in unescaped, so it ends at the first `@` before a clear host."""
    if b"@" not in rest or re.match(rb"(?:\d{1,5}|\$\{?\w{1,40}\}?)[/?#,;)\]\\]", rest):
        return 0  # a port
    host = rb"@(?:localhost|[\w-]{1,63}+(?:\.[\w.-]{2,200}+|:\d{2,5}+))(?![^/:?#,;)\]\\])"
    found = re.search(host, rest)
    return found.start() if found else rest.rindex(b"@")


def _in_addresses(data: bytes) -> Iterator[Pair]:
    """As Go's and Oracle's drivers take them: `user:VALUE@tcp(host)`, `user/VALUE@//host`."""
    server = rb"(?<=\S)@(?:tcp\(|unix\(|\(\w|//|localhost|[A-Za-z][\w.-]{0,200}+:\d{2,5}\b)"
    for at in places_of(b"@", data):
        if re.compile(server).match(data, at):
            word = re.split(rb"""[\s"'=]""", data[max(0, at - _LONGEST_PASSWORD) : at])[-1]
            user, password = re.split(rb"[:/]", b":" + word)[-2:]
            if user and b"://" not in word:
                yield Pair("database password", at - len(password), at)


def _after_options(data: bytes) -> Iterator[Pair]:
    """As in `mysql -pVALUE` or `curl -u user:VALUE`."""
    table = shipped_table("masking")["password_options"]
    for at in places_of(b" -", data):
        if not (found := re.compile(_OPTION).match(data, at + 1)):
            continue
        spelling = found[1].decode() + ("" if found[2] else "*")
        programs = [program for program, options in table.items() if spelling in options]
        for program in programs:
            command = re.split(rb"[\n;&|]", data[max(0, at - _LONGEST_COMMAND) : at + 1])[-1]
            if f"{program} ".encode() in command:
                yield Pair(f"{program} password", *found.span(3))
