"""Puts a marker in the place of each known value and each shape, in a text or in a stream."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from cmdguard.secrets.logins import URL_PASSWORD, Pair
from cmdguard.secrets.marker import Label
from cmdguard.secrets.naming import is_showable_name
from cmdguard.secrets.nature import PUBLIC_BLOCK, Basis, basis_in_text
from cmdguard.secrets.pairs import pairs_in
from cmdguard.secrets.randomness import SHORTEST, looks_random
from cmdguard.secrets.sieve import Needle, Sieve
from cmdguard.secrets.spellings import encoded, encodings, spellings
from cmdguard.secrets.standins import is_no_word
from cmdguard.secrets.tokens import KEY_BEGINS, KEY_ENDS, LONGEST_KEY, evident_secrets

OUTPUT = "this output"
_CONTEXT = 512  # bytes before a value in which its name may stand
_TELLING_START = 3  # so many characters of a known value are held back even from a waiting user
# What many values start with: a provider's prefix, or a JWT's header and claims.
_SHARED_START = r"eyJ[\w.-]*\.|(?:[A-Za-z]{1,12}\d{0,2}[-_.]|[a-z]{3,12}/)*"


class Suspect(NamedTuple):
    text: str
    label: Label
    basis: Basis
    path: str = ""  # of the file that holds it
    doubtful: bool = False  # it may as well be a test's fixture


class Match(NamedTuple):
    start: int
    end: int
    label: Label


Hit = tuple[int, int, Suspect]


class Masker:
    def __init__(
        self,
        known: Iterable[Suspect] = (),
        cleared: Callable[[Collection[Suspect]], Collection[str]] = lambda suspects: (),
    ) -> None:
        """`cleared` picks, among the suspects that turn up, the texts that may be shown."""
        self._known = {each.text: each for each in reversed(list(known))}
        self._cleared = cleared
        self.seen: set[Label] = set()

    def mask(self, text: str) -> str:
        return MaskedStream(self).finish(encoded(text)).decode(errors="surrogatepass")

    def find(self, text: str) -> list[Match]:
        data, found, at, size = encoded(text), [], 0, 0
        for match in self.matches(data):
            start = size + len(data[at : match.start].decode(errors="surrogatepass"))
            at = match.end
            size = start + len(data[match.start : at].decode(errors="surrogatepass"))
            found.append(match._replace(start=start, end=size))
        return found

    def matches(self, data: bytes) -> list[Match]:
        """In order. Secrets that overlap are one match, named after a known one if there is any."""
        hits = [*self._known_hits(data), *self._shapes(data)]
        cleared = self._cleared({suspect for _, _, suspect in hits}) if hits else ()
        found: list[Match] = []
        for start, end, suspect in sorted(hits, key=lambda hit: (hit[0], -hit[1])):
            if suspect.text in cleared:
                continue
            is_known = suspect.label.origin != OUTPUT
            match = Match(*_whole_characters(data, start, end), suspect.label)
            if found and match.start < (last := found[-1]).end:
                label = match.label if last.label.origin == OUTPUT and is_known else last.label
                found[-1] = Match(last.start, max(last.end, match.end), label)
            else:
                found.append(match)
        return found

    def known_in(self, text: str, path: str) -> Iterator[tuple[str, Label]]:
        """The unmistakable secrets that a file's text has from elsewhere, as it spells them."""
        data = encoded(text)
        hits = [
            (start, end, suspect)
            for start, end, suspect in self._known_hits(data)
            if suspect.basis >= Basis.BOTH and not suspect.doubtful and suspect.path != path
        ]
        cleared = self._cleared({suspect for _, _, suspect in hits})
        for start, end, suspect in hits:
            if suspect.text not in cleared and end - start >= len(suspect.text):
                yield data[start:end].decode(errors="replace"), suspect.label

    def unfinished(self, data: bytes, *, spaced_only: bool) -> int:
        """Where the end of `data` begins that more data could turn into a known value."""
        end, least = len(data), 1 if spaced_only else _TELLING_START
        for text in self._spaced if spaced_only else map(encoded, self._known):
            at = data.find(text[:least], max(0, len(data) - len(text) + 1))
            while 0 <= at < end and not text.startswith(data[at:]):
                at = data.find(text[:least], at + 1)
            end = at if 0 <= at < end else end
        return end

    @cached_property
    def _needles(self) -> list[tuple[Needle, Suspect]]:
        needles = []
        for text, suspect in self._known.items():
            if len(text) < SHORTEST and not is_no_word(text):
                continue
            forms = spellings(text)
            forms += encodings(forms[0]) if len(text) >= SHORTEST else ()
            shared = re.match(_SHARED_START, text)
            is_random = suspect.basis > Basis.NAME and shared and looks_random(text[shared.end() :])
            share = shared.end() / len(text) if shared and is_random else 1
            needles += [(Needle(each, round(len(each) * share)), suspect) for each in forms]
        return needles

    @cached_property
    def _spaced(self) -> list[bytes]:
        return [each.text for each, _ in self._needles if len(each.text.split(None, 1)) > 1]

    @cached_property
    def _sieve(self) -> Sieve:
        return Sieve([needle for needle, _ in self._needles])

    def _known_hits(self, data: bytes) -> Iterator[Hit]:
        """A private key holds its public half, which is no secret where it stands as such."""
        finds = list(self._sieve.search(data))
        public = bytearray(len(data) if finds else 0)
        for block in re.finditer(PUBLIC_BLOCK.encode(), data) if finds and _has_keys(data) else ():
            public[block.start() : block.end()] = b"\1" * len(block[0])
        for start, end, index in finds:
            suspect = self._needles[index][1]
            is_chance = len(suspect.text) < SHORTEST and not _stands_alone(data, start, end)
            if not is_chance and not (public[start] and suspect.basis is Basis.SHAPE):
                yield start, end, suspect

    def _shapes(self, data: bytes) -> Iterator[Hit]:
        for start, end, what, _ in evident_secrets(data):
            yield start, end, Suspect(data[start:end].decode(), Label(what, OUTPUT), Basis.SHAPE)
        for pair in pairs_in(data):
            text = data[pair.start : pair.end].decode(errors="replace")
            if text in self._known:  # a short word counts only here, beside a name
                yield pair.start, pair.end, self._known[text]
            elif (basis := basis_in_text(pair, text)) and (
                basis > Basis.NAME or _is_password(pair)
            ):
                label = Label(pair.name if is_showable_name(pair.name) else "a value", OUTPUT)
                yield pair.start, pair.end, Suspect(text, label, basis, doubtful=True)


class MaskedStream:
    """Gives the same output however the input is cut, by holding back an unfinished word."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._data = b""  # what is held back, after some of what went before
        self._released = 0
        self._is_hiding = False  # the last thing released was a marker

    def feed(self, chunk: bytes) -> bytes:
        data = self._data = self._data + chunk
        tail = data[-LONGEST_KEY:]
        word = b"" if tail[-1:].isspace() else (tail.rsplit(None, 1) or [b""])[-1]
        return self._release(
            min(len(data) - len(word), self._masker.unfinished(data, spaced_only=True))
        )

    def pause(self) -> bytes:
        """For when the input has stopped, as it does at a prompt that the user must see."""
        return self._release(self._masker.unfinished(self._data, spaced_only=False))

    def finish(self, chunk: bytes = b"") -> bytes:
        self._data += chunk
        return self._release(len(self._data))

    def _release(self, end: int) -> bytes:
        data, done, pieces = self._data, self._released, []
        if end <= done:
            return b""
        for match in self._masker.matches(data):
            if match.end <= done:
                continue
            if match.end > end:
                end = max(done, min(end, match.start))
                break
            if match.start >= done or not self._is_hiding:
                pieces += [data[done : match.start], encoded(match.label.marker())]
                self._masker.seen.add(match.label)
            done, self._is_hiding = match.end, True
        pieces.append(data[done:end])
        self._is_hiding &= end == done
        key = data.rfind(KEY_BEGINS, max(0, end - LONGEST_KEY), end)
        is_in_key = key >= 0 and KEY_ENDS not in data[key:end]
        start = max(0, min(end - _CONTEXT, key if is_in_key else end))
        self._data, self._released = data[start:], end - start
        return b"".join(pieces)


def _is_password(pair: Pair) -> bool:
    """In a URL or a list of variables, even plain words in a password's place are one."""
    is_worded = "PASS" in pair.name or pair.name.endswith("MNEMONIC")
    return pair.name == URL_PASSWORD or (pair.is_variable and is_worded)


def _stands_alone(data: bytes, start: int, end: int) -> bool:
    """As a word of its own, which may follow an escape or a colour code."""
    is_inside = re.compile(rb"(?<=\w)(?<!\\[nrt])(?<!\dm)").match(data, start)
    return not is_inside and not re.match(rb"\w", data[end : end + 1])


def _has_keys(data: bytes) -> bool:
    return KEY_BEGINS in data or b" AAAA" in data


def _whole_characters(data: bytes, start: int, end: int) -> tuple[int, int]:
    """A fragment may begin or end inside a character of UTF-8."""
    for _ in range(3):
        start -= start > 0 and data[start] & 0xC0 == 0x80
        end += end < len(data) and data[end] & 0xC0 == 0x80
    return start, end
