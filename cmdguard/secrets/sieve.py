"""Finds any number of known texts, and long pieces of them, in one pass.

It looks at eight bytes at every fourth place. A run of eleven bytes covers such a stretch wherever
it lies. Read as machine integers, the stretches are looked up without a loop in Python.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from cmdguard.secrets.tokens import places_of

FRAGMENT = 12  # so many characters of a random value give too much of it away
_SHORTEST_SIEVED = 11
_SIZE, _STRIDE = 8, 4
_BLOCK = 64  # stretches that are ruled out together, as most are
_FEWEST_KINDS = 5  # of character in a fragment; keys also hold runs such as AAAAAAAAAAAA
_FEWEST_IN_STRETCH = 3
_SEARCHES_PER_PASS = 200  # a pass over all needles takes as long as so many searches in them


class Needle(NamedTuple):
    text: bytes
    random_from: int  # fragments count from here on; the text's length if none do


class Sieve:
    def __init__(self, needles: Sequence[Needle]) -> None:
        self._needles = needles
        self._all = b"".join(each.text for each in needles)
        self._starts = [0, *accumulate(len(each.text) for each in needles)]
        self._places: dict[bytes, list[int]] = {}

    def search(self, data: bytes) -> Iterator[tuple[int, int, int]]:
        """The start and end of each find, and which needle it is from."""
        for index, (text, _) in enumerate(self._needles):
            if len(text) < _SHORTEST_SIEVED:
                yield from ((at, at + len(text), index) for at in places_of(text, data))
        ends: dict[int, int] = {}  # of the runs that were measured, by their shift
        hits = _places_among(self._stretches, data, _STRIDE) if self._needles else []
        self._locate({data[at : at + _SIZE] for at in hits}.difference(self._places))
        for at in hits:
            for place in self._places[data[at : at + _SIZE]]:
                if ends.get(at - place, 0) < at + _SIZE:
                    start, ends[at - place], index = self._run(data, at, place)
                    if self._counts(data[start : ends[at - place]], start - at + place, index):
                        yield start, ends[at - place], index

    @cached_property
    def _stretches(self) -> set[int]:
        return set().union(*(_numbers(self._all, offset) for offset in range(_SIZE)))

    def _locate(self, stretches: set[bytes]) -> None:
        if len(stretches) > _SEARCHES_PER_PASS:
            places = _places_among(set(_numbers(b"".join(stretches), 0)), self._all, 1)
        else:
            places = [place for each in stretches for place in places_of(each, self._all)]
        self._places |= {each: [] for each in stretches}
        for place in places:
            if self._is_telling(stretch := self._all[place : place + _SIZE], place):
                self._places[stretch].append(place)

    def _is_telling(self, stretch: bytes, place: int) -> bool:
        """A random needle is found by its random part, so its common stretches cost nothing."""
        index = bisect_right(self._starts, place) - 1
        text, random_from = self._needles[index]
        is_common = (
            place - self._starts[index] < random_from or len(set(stretch)) < _FEWEST_IN_STRETCH
        )
        return not is_common or len(text) - random_from < FRAGMENT

    def _run(self, data: bytes, at: int, place: int) -> tuple[int, int, int]:
        """How far the data agrees with the needle at `place`, on both sides."""
        index = bisect_right(self._starts, place) - 1
        text, shift = self._needles[index].text, at - place + self._starts[index]
        if shift >= 0 and data.startswith(text, shift):
            return shift, shift + len(text), index
        start, end, limit = at, at, min(len(data), shift + len(text))
        while start > max(0, shift) and data[start - 1] == text[start - 1 - shift]:
            start -= 1
        while end < limit and data[end] == text[end - shift]:
            end += 1
        return start, end, index

    def _counts(self, run: bytes, place: int, index: int) -> bool:
        text, random_from = self._needles[index]
        random = run[max(0, random_from - (place - self._starts[index])) :]
        return run == text or (len(random) >= FRAGMENT and len(set(random)) >= _FEWEST_KINDS)


def _places_among(stretches: set[int], data: bytes, stride: int) -> list[int]:
    places = []
    for offset in range(0, _SIZE, stride):
        numbers = _numbers(data, offset)
        for first in range(0, len(numbers), _BLOCK):
            if not stretches.isdisjoint(block := numbers[first : first + _BLOCK]):
                flags = bytes(map(stretches.__contains__, block))
                places += [offset + (first + at) * _SIZE for at in places_of(b"\1", flags)]
    return sorted(places)


def _numbers(data: bytes, offset: int) -> Sequence[int]:
    size = max(0, len(data) - offset) // _SIZE * _SIZE
    return memoryview(data)[offset : offset + size].cast("Q")
