"""Secrets that give themselves away wherever they stand: providers' tokens and private keys.

Each search jumps to a fixed piece of text and looks at a bounded stretch around it, so its time
is linear in the text.
"""

import binascii
import re
import string
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from cmdguard.model.shipped import shipped_table
from cmdguard.secrets.randomness import looks_random

KEY_BEGINS, KEY_ENDS = b"-----BEGIN ", b"-----END"
LONGEST_KEY = 16_384
PRIVATE_KEY = "private key"

_ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
_IN_A_WORD = _ALPHANUMERIC + b"_-"
# Turns a text into one with `w` for each character of a word, and spaces for the rest.
_WORDS = bytes(b" w"[each in _IN_A_WORD] for each in range(256))
_LONG_WORD = b"w" * 20
_HEAD = 3  # characters by which a format is looked up
_LEAD = 64  # how far before its long word a token may start
_LONGEST_TOKEN = 2_048
_LONGEST_JWT = 16_384
_BETWEEN_KEY_LINES = 200  # room for a log's or a search's prefix
# What a token may follow inside a word: a separator, an escape, a colour code or `-p`.
_BOUNDARY = (
    rb"(?<![A-Za-z0-9])(?:(?<=\\)[nrt]|(?<=%)[0-9A-F]{2}|(?<=[\[;])\d{1,3}m|(?<=-)p(?=\w+_))?"
)


class Spot(NamedTuple):
    start: int
    end: int
    what: str  # for the marker, as in "GitHub token"
    public: bool = False  # of a kind that web pages carry


class _Format(NamedTuple):
    provider: str
    start: bytes
    least: int
    most: int
    alphabet: bytes
    public: bool


def evident_secrets(data: bytes) -> Iterator[Spot]:
    yield from _tokens(data)
    yield from _web_tokens(data)
    yield from private_keys(data)


def places_of(piece: bytes, data: bytes) -> Iterator[int]:
    at = data.find(piece)
    while at >= 0:
        yield at
        at = data.find(piece, at + 1)


def is_example(text: str) -> bool:
    return any(each in text for each in shipped_table("tokens")["examples"])


def is_cut_token(text: str) -> bool:
    """It starts as a provider's token does, but is too short to be one."""
    data = text.encode(errors="replace")
    alike = [each for each in _formats().get(data[:_HEAD], ()) if data.startswith(each.start)]
    return bool(alike) and all(len(data) - len(each.start) < each.least for each in alike)


def private_keys(data: bytes) -> Iterator[Spot]:
    """Each line of a key's body. What stands between the lines is left as it is."""
    done = 0
    for begin in places_of(KEY_BEGINS, data):
        header = re.compile(rb"[A-Z0-9 ]{0,40}").match(data, begin + len(KEY_BEGINS))
        if begin < done or not header or b"PRIVATE KEY" not in header[0]:
            continue
        done = header.end()
        for line in re.compile(rb"-----END|(?<!\\)[A-Za-z0-9+/]{4,}+=*+").finditer(
            data, done, done + LONGEST_KEY
        ):
            if line[0] == KEY_ENDS or line.start() - done > _BETWEEN_KEY_LINES:
                break
            if len(line[0]) >= 40 or line[0].endswith(b"==") or looks_random(line[0].decode()):
                yield Spot(line.start(), done := line.end(), PRIVATE_KEY)


def _tokens(data: bytes) -> Iterator[Spot]:
    formats, done = _formats(), 0
    for at in _possible_starts(data):
        for each in formats.get(data[at : at + _HEAD], ()) if at >= done else ():
            if data.startswith(each.start, at) and (end := _end_of(each, data, at)):
                yield Spot(at, done := end, f"{each.provider} token", each.public)
                break


def _possible_starts(data: bytes) -> Iterator[int]:
    """Every token has a long word. It starts in that word or, as `SG.` does, shortly before."""
    words, end = data.translate(_WORDS) + b" ", 0
    while (start := words.find(_LONG_WORD, end)) >= 0:
        end = words.find(b" ", start)
        word = data[start:end].translate(None, b"_-")
        if word.isalpha() and (word.islower() or (len(word) < end - start and word.isupper())):
            continue  # a name in code, as most long words are
        if data[start - 1 : start] in b"./:~":
            yield from (
                each.start() for each in _odd_starts().finditer(data, start - _LEAD, start + _HEAD)
            )
        parts = re.compile(_BOUNDARY).finditer(data, start, end - len(_LONG_WORD) + _HEAD)
        yield from (each.end() for each in parts)


def _end_of(format: _Format, data: bytes, at: int) -> int:
    """Where the token ends, or 0 if this is none."""
    start = at + len(format.start)
    rest = data[start : start + _LONGEST_TOKEN]
    body = rest[: len(rest) - len(rest.lstrip(format.alphabet))].rstrip(b".").decode()
    is_token = format.least <= len(body) <= format.most and looks_random(body)
    return start + len(body) if is_token and not is_example(body) else 0


@cache
def _formats() -> dict[bytes, list[_Format]]:
    """By their first characters, and longest first."""
    formats: dict[bytes, list[_Format]] = {}
    for provider, each in shipped_table("tokens")["providers"].items():
        alphabet = _ALPHANUMERIC + each.get("also", "").encode()
        least, most = each["least"], each.get("most", _LONGEST_TOKEN)
        for start in map(str.encode, each["starts"]):
            alike = formats.setdefault(start[:_HEAD], [])
            alike.append(_Format(provider, start, least, most, alphabet, each.get("public", False)))
            alike.sort(key=lambda each: -len(each.start))
    return formats


@cache
def _odd_starts() -> re.Pattern[bytes]:
    starts = [each.start for alike in _formats().values() for each in alike]
    return re.compile(b"|".join(re.escape(each) for each in starts if each.strip(_IN_A_WORD)))


def _web_tokens(data: bytes) -> Iterator[Spot]:
    """A JWT is three parts in base64, of which the first two start as JSON objects do."""
    done = 0
    for at in places_of(b"eyJ", data):
        if at < done or not (word := re.compile(rb"[\w.-]++").match(data, at, at + _LONGEST_JWT)):
            continue
        done, parts = word.end(), word[0].rstrip(b".").split(b".")
        if len(parts) >= 3 and looks_random(parts[-1].decode()) and not is_public_jwt(parts[1]):
            yield Spot(at, at + len(b".".join(parts)), "JWT")


def is_public_jwt(claims: bytes) -> bool:
    text = from_base64(claims).decode("latin-1").replace('": ', '":')
    return any(each in text for each in shipped_table("tokens")["public_claims"])


def from_base64(text: bytes) -> bytes:
    """Of either alphabet, padded or not. What is no base64 gives nothing."""
    try:
        return binascii.a2b_base64(text.translate(bytes.maketrans(b"-_", b"+/")) + b"==")
    except binascii.Error:
        return b""
