"""Replaces many texts at once, in a string or in a stream."""

from __future__ import annotations

import json
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Literal

_BLOCK = 1 << 16
_FEW = 12  # searches of a block that cost as much as sieving it
_HEAD = 8
# What URL encoders leave as it is, besides letters and digits.
_URL_SAFE = ("-._~", "-._~/", "-._~!*'()", "-._*")


class Masker:
    def __init__(self, markers: Mapping[str, str]) -> None:
        """`markers` has each secret with what to show in its place."""
        self.markers = {
            _encoded(spelling): _encoded(marker)
            for secret, marker in markers.items()
            for spelling in _spellings(secret)
        }

    def mask(self, text: str) -> str:
        data = _encoded(text)
        stream = MaskedStream(self)
        pieces = [stream.feed(data[at : at + _BLOCK]) for at in range(0, len(data), _BLOCK)]
        return b"".join([*pieces, stream.finish()]).decode(errors="surrogatepass")

    def matches(self, data: bytes) -> list[tuple[int, bytes]]:
        """Each secret in `data` with its place: leftmost first, then longest first."""
        found = []
        for secret in self._candidates(data):
            at = data.find(secret)
            while at >= 0:
                found.append((at, secret))
                at = data.find(secret, at + 1)
        return sorted(found, key=lambda match: (match[0], -len(match[1])))

    def undecided(self, data: bytes) -> int:
        """Where the end of `data` begins that more data could turn into a secret."""
        end = len(data)
        short = (at for at in range(max(0, end - _HEAD + 1), end) if data[at:] in self._starts)
        earliest = next(short, end)
        for secret in self.markers:
            at = data.find(secret[:_HEAD], max(0, end - len(secret) + 1))
            while 0 <= at < earliest and not secret.startswith(data[at:]):
                at = data.find(secret[:_HEAD], at + 1)
            if 0 <= at < earliest:
                earliest = at
        return earliest

    def _candidates(self, data: bytes) -> Iterable[bytes]:
        if len(data) < _BLOCK // 16:
            return self.markers
        tiny = [secret for secret in self.markers if len(secret) < 7]
        return tiny + [secret for sieve in self._sieves for secret in sieve.candidates(data)]

    @cached_property
    def _starts(self) -> set[bytes]:
        return {each[:size] for each in self.markers for size in range(1, min(_HEAD, len(each)))}

    @cached_property
    def _sieves(self) -> list[_Sieve]:
        long = [secret for secret in self.markers if len(secret) >= 15]
        short = [secret for secret in self.markers if 7 <= len(secret) < 15]
        return [_Sieve(long, "Q", 8), _Sieve(short, "I", 4)]


class _Sieve:
    """Rules out most secrets in one pass over the data, however many there are.

    Wherever a secret of 2n-1 bytes lies, it covers one aligned n-byte machine word. So it can be
    there only if the data, read as such words, has one of the secret's own n stretches.
    """

    def __init__(self, secrets: list[bytes], word: Literal["I", "Q"], size: int) -> None:
        self._secrets, self._word, self._size = secrets, word, size
        self._owners: dict[int, list[bytes]] = {}
        for secret in secrets:
            tail = secret[1 - 2 * size :]  # tokens share their starts
            for at in range(size):
                self._owners.setdefault(self._words(tail[at:])[0], []).append(secret)
        self._stretches = frozenset(self._owners)

    def candidates(self, data: bytes) -> Iterable[bytes]:
        if len(self._secrets) <= _FEW:
            return self._secrets
        present = self._stretches.intersection(self._words(data))
        return {secret for word in present for secret in self._owners[word]}

    def _words(self, data: bytes) -> memoryview[int]:
        return memoryview(data)[: len(data) - len(data) % self._size].cast(self._word)


class MaskedStream:
    """Gives the same output however the input is cut, holding back only a secret's start."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._held = b""
        self._hidden = 0  # how much of what is held a marker already stands for

    def feed(self, chunk: bytes) -> bytes:
        data = self._held + chunk
        return self._release(data, self._masker.undecided(data))

    def finish(self) -> bytes:
        return self._release(self._held, len(self._held))

    def _release(self, data: bytes, end: int) -> bytes:
        pieces, done = [], self._hidden
        for at, secret in self._masker.matches(data):
            if at >= end:
                break
            if at >= done:  # secrets that overlap share a marker
                pieces += [data[done:at], self._masker.markers[secret]]
            done = max(done, at + len(secret))
        pieces.append(data[done:end])
        self._held, self._hidden = data[end:], max(0, done - end)
        return b"".join(pieces)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _spellings(secret: str) -> Iterator[str]:
    """As it is, and as common JSON and URL encoders write it."""
    yield secret
    odd = {char for char in set(secret) if not (char.isascii() and char.isalnum())} - set("-._")
    if not odd:
        return
    escaped = json.dumps(secret)[1:-1]
    yield escaped
    yield escaped.replace("/", "\\/")
    yield escaped.translate({ord(char): f"\\u{ord(char):04x}" for char in "<>&"})
    yield json.dumps(secret, ensure_ascii=False)[1:-1]
    codes = {char: "%" + _encoded(char).hex("%") for char in odd}
    yield secret.translate({ord(char): code for char, code in codes.items()})
    for safe in _URL_SAFE:
        table = {ord(char): code.upper() for char, code in codes.items() if char not in safe}
        yield secret.translate(table)
        yield secret.translate(table | {ord(" "): "+"})
