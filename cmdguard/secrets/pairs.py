"""Finds, in any text, the values that follow a secret-like name.

Every pattern here is tried only where such a name stands, and is bounded.
"""

import re
from collections.abc import Iterator

from cmdguard.secrets.logins import Pair, logins_in
from cmdguard.secrets.naming import Hint, hint_of, is_secret_name, listed
from cmdguard.secrets.tokens import places_of

_LONGEST_NAME = 64
_LONGEST_HEADER = 400
_SHORTEST_SALT = 40
_IN_A_NAME = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_VALUE = rb"""
    (?:[bru@]?(?P<quote>\\?["'`]))?
    (?:(?i:basic|bearer|token|bot|apikey)[ ])?+
    (?P<value>(?(quote)(?!(?P=quote)).|[^\s"'`\\<>,;&|(){}\[\]]){3,4096}+)
"""
_ASSIGNED = (
    rb"""(?x)(?P<sign>
      (?:\\?["'])?+\]?+[ \t]{0,60}+(?:[:?]=|=>|=(?!=)|:(?!:))[ \t]{0,60}+
        (?:\{\s{0,40}+"value":[ ]?|(?:[\w.:]{1,40}+[(\[{][ ]?){1,2}+(?=\\?["']))?+  # as in Some("
    | (?:\\?["'])?+,?+[\s+~-]{0,80}+\\?["']?\w{0,30}?[Vv]alue\\?["']?[ ]{0,9}+[=:][ ]?  # apart
    | ",(?:\s{0,40}+"\w{1,30}+(?<![Vv]alue)":[^,{}]{1,80}+,){0,4}+\s{0,40}+"\w{0,30}?[Vv]alue":[ ]?
    | (?P<listed>\\?["'],\s{0,40}+(?=\\?["']))
    | [ \t]{1,60}+(?P<spaced>)
    | >                                                                     # XML
    )"""
    + _VALUE
)
# A long word after a few ordinary words and marks, on this line or the next.
_NEARBY = rb"""(?x)
    (?P<gap>(?:[^\w\n]{1,60}+(?:\n[^\w\n]{0,60}+)?+(?:[A-Za-z][a-z_]{0,14}+|[A-Z]{2,9}+|\d{1,4}+[a-z]?)(?![\w+/])){0,6}+
    [^\w\n]{0,60}+(?:\n\s?[^\w\n]{0,60}+)?+)
    (?<!\\)(?P<value>[\w+/~.!#$%^*@-]{12,4096}+=*+)
"""
_CONTINUED = rb'\W?[ ]?[:=]|"\s+\d+\) "'  # after a sign, or as the next item of Redis's answer
_CELL_BREAKS = (rb"\|", "│".encode(), rb"\t", b",", rb" {2,}")


def pairs_in(data: bytes) -> Iterator[Pair]:
    done = 0
    assigned, nearby = re.compile(_ASSIGNED).match, re.compile(_NEARBY).match
    for name, start, end in _secret_names(data):
        if end < done:  # or a run of names would be read many times
            continue
        found = assigned(data, end)
        if found and not _is_expression(found, start):
            yield _assigned(name, found)
            done = found.end() if len(found["value"]) > _LONGEST_NAME else done
        if (found := nearby(data, end)) and _leads_to_value(name, *found.group("gap", "value")):
            value = found.start("value")
            yield Pair(name, value, value + len(found["value"].rstrip(b".")), loose=True)
            done = found.end() if len(found["value"]) > _LONGEST_NAME else done
        if name.lower().endswith("cookie") and data.startswith(b":", end):
            yield from _cookies(data, end)
        elif data[end : end + 1] in b"\t\r\n,| " and data[start - 1 : start] in b"\t\n,| ":
            yield from _column(name, data, start)
    yield from logins_in(data)


def _secret_names(data: bytes) -> Iterator[tuple[str, int, int]]:
    lower, rest = data.lower(), re.compile(rb"[\w-]{0,64}+").match
    places = [at for each in listed("anchors") for at in places_of(each.encode(), lower)]
    end = 0
    for at in sorted(places):
        if at >= end and (found := rest(data, at)):
            end = found.end()
            before = data[max(0, at - _LONGEST_NAME) : end]
            name = before[len(before.rstrip(_IN_A_NAME)) :].decode()
            start = end - len(name)
            if name.lower() == "key":  # as in "API key"
                name = before[len(before[:-4].rstrip(_IN_A_NAME)) :].decode("latin-1")
                name = name if hint_of(name) is Hint.SECRET and name[-4] == " " else name[-3:]
            is_a_badge = data.endswith(b".svg?", 0, start)  # whose token is meant for a README
            if is_secret_name(name) and not is_a_badge:
                yield name, start, end


def _assigned(name: str, found: re.Match[bytes]) -> Pair:
    """A mere space or comma ties a value only to an option, a constant or a quoted password."""
    start = found.start() - len(name)
    starts_line = found.string[start - 1 : start] in b"\n"
    is_option = name.startswith("-") or (starts_line and name in listed("password_directives"))
    is_quoted = bool(found["quote"])
    loose = found["spaced"] is not None or bool(found["listed"])
    loose &= not is_option and not (is_quoted and (name.isupper() or name.lower() == "password"))
    is_variable = name.isupper() and found["sign"] == b"="
    is_text = is_quoted or is_option or is_variable or found["sign"] == b">"
    is_tied = is_option or found["sign"] == b"=" or (is_text and not found["listed"])
    return Pair(name.lstrip("-"), *found.span("value"), is_text, loose, is_variable, is_tied)


def _is_expression(found: re.Match[bytes], start: int) -> bool:
    """A call, a part of an ARN, or the code between one string's end and the next one's start."""
    value, data = found["value"], found.string
    if not found["quote"]:
        is_in_path = found["sign"] == b":" and data[start - 1 : start] == b":"
        return is_in_path or data.startswith((b"(", b"["), found.end())
    is_joined = value[0] in b"+." and value.rstrip().endswith(value[:1])
    return is_joined or (value[0] in b" ,)]};" and len(value) < _SHORTEST_SALT)


def _leads_to_value(name: str, gap: bytes, value: bytes) -> bool:
    """Whether these words go on about the secret, and do not name something else."""
    if not gap.strip(b"(+/"):  # an argument, or the rest of a path or of base64
        return False
    words = [each for each in re.findall("[A-Za-z_]+", gap.decode("latin-1")) if len(each) > 1]
    others = [each for each in words if each.lower() not in listed("filler_words")]
    if not others:
        return b"\n" not in gap or bool(words or re.match(_CONTINUED, gap))
    if re.fullmatch(rb"""[ =]*\(["'][^"']+["'], ?["']""", gap):  # a user, then a password
        return True
    if hint_of(name) is not Hint.SECRET or hint_of(words[-1]) is Hint.IDENTIFIER:
        return False
    gap = re.sub(rb":\s+$", b": ", gap)
    is_sentence = not re.search(rb"""["',;={}\n]""", gap.rstrip(b"\"'"))
    is_list = not re.search(rb"[:;={}()\n]", gap)
    may_be_hash = value.islower() and not gap.endswith(b": ")
    return (is_sentence or is_list) and gap[-1:] in b" \"'" and not may_be_hash


def _cookies(data: bytes, at: int) -> Iterator[Pair]:
    header = re.compile(rb"""[^\n"']{0,8192}+""").match(data, at)
    for each in re.compile(rb"=([\w+/%.:~-]{16,}+=*+)").finditer(
        data, at, header.end() if header else at
    ):
        yield Pair("cookie", *each.span(1), loose=True)


def _column(name: str, data: bytes, at: int) -> Iterator[Pair]:
    """The cells below a table's heading, as a database, a CSV file or Markdown lays them out."""
    start = data.rfind(b"\n", max(0, at - _LONGEST_HEADER), at) + 1
    end = data.find(b"\n", at, at + _LONGEST_HEADER)
    heading = data[start:end].rstrip()
    if end < 0 or at - start > _LONGEST_HEADER or re.search(rb"[=:;.({\[]|,$", heading):
        return
    breaks = next((each for each in _CELL_BREAKS if re.search(each, heading.strip())), None)
    titles = [each.strip() for each in re.split(breaks, heading)] if breaks else []
    index = next((i for i, each in enumerate(titles) if each.endswith(name.encode())), None)
    while breaks and index is not None and end < len(data):
        start, end = end + 1, data.find(b"\n", end + 1) % (len(data) + 1)
        row = data[start:end].rstrip()
        cells = re.split(breaks, row)
        if len(cells) == len(titles) and name.encode() not in row:
            cell = cells[index].strip(b' "')
            place = start + row.find(cell)
            yield Pair(name, place, place + len(cell))
        elif not row or re.search(rb"[A-Za-z]", row):  # anything but a rule
            return
