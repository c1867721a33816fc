"""Searches what a model was sent for secrets. It tells their names and places, never a value."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate
from typing import NamedTuple

from cmdguard.agents.common.logs import Origin, Sent
from cmdguard.audit.examiner import Places
from cmdguard.audit.hits import Hit, Secret, Sighting, fingerprint_of
from cmdguard.model.context import Context
from cmdguard.model.findings import Setup
from cmdguard.model.paths import join, with_home
from cmdguard.policy.policy import Policy
from cmdguard.secrets.masker import OUTPUT, Masker
from cmdguard.secrets.masking import ENVIRONMENT, masker_for
from cmdguard.secrets.reach import reach

_PASSAGE = 1 << 16  # characters; one search of many short messages is much the quicker
_BETWEEN = "\n\n"
_AROUND = 512  # characters in which a value's name may stand
_MASKERS_KEPT = 8


class Passage(NamedTuple):
    """Messages that follow one another in a log."""

    messages: list[Sent]

    def size(self) -> int:
        return sum(map(Sent.size, self.messages))


class Gatherer:
    """Joins messages into passages."""

    def __init__(self) -> None:
        self._messages: list[Sent] = []
        self._size = 0

    def add(self, message: Sent) -> Iterator[Passage]:
        if self._messages and (self._size > _PASSAGE or self._messages[0].origin != message.origin):
            yield from self.finish()
        self._messages.append(message)
        self._size += message.size()

    def finish(self) -> Iterator[Passage]:
        if self._messages:
            yield Passage(self._messages)
        self._messages, self._size = [], 0


class Searcher:
    """Knows the secrets in reach of the project where an agent worked, and of the current one."""

    def __init__(self, context: Context, setup: Setup, salt: bytes = b"") -> None:
        self._made_from = context, setup, salt or os.urandom(16)
        self._places = Places(context, setup)
        self._masker_in = lru_cache(_MASKERS_KEPT)(self._load)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker that is not a fork reads the secrets itself."""
        return Searcher, self._made_from

    def search(self, passage: Passage) -> list[Sighting]:
        messages = passage.messages
        policy = self._policy(messages[0].origin)
        masker = self._masker_in(policy)
        starts = [0, *accumulate(each.size() + len(_BETWEEN) for each in messages)]
        suspicious = {
            at
            for match in masker.find(_BETWEEN.join([each.text for each in messages]))
            for at in range(bisect_right(starts, match.start) - 1, bisect_right(starts, match.end))
        }
        return [each for at in sorted(suspicious) for each in self._in(messages[at], policy)]

    def excerpts(self, text: str, origin: Origin) -> Sequence[str]:
        """What must be kept of a text that is too long to keep."""
        matches = self._masker_in(self._policy(origin)).find(text)
        return [text[max(0, each.start - _AROUND) : each.end + _AROUND] for each in matches]

    def masked(self, hit: Hit, origin: Origin) -> Hit:
        """A value may stand where a finding names a program or a file."""
        mask = self._masker_in(self._policy(origin)).mask
        if mask(shown := f"{hit.excerpt}\n{hit.summary}") == shown:
            return hit
        summary = mask(hit.summary)
        path = hit.path if summary == hit.summary else mask(hit.path)
        return hit._replace(excerpt=mask(hit.excerpt), summary=summary, path=path)

    def _in(self, message: Sent, policy: Policy) -> list[Sighting]:
        found = {}
        log = policy.context.files.resolve(message.origin.log, self._places.here().context.cwd)
        for start, end, (name, origin) in self._masker_in(policy).find(message.text):
            is_file = origin not in (OUTPUT, ENVIRONMENT)
            file = join(policy.root, with_home(origin, policy.home)) if is_file else ""
            if file == log or (file.endswith(".jsonl") and not policy.protection(file)):
                file, origin = "", OUTPUT  # a log that lies in the project is no secret's home
            # Two tokens of one shape are two secrets. This hash is salted, and is not kept.
            value = self._hash(message.text[start:end]) if origin == OUTPUT else 0
            found[name, origin, value] = Sighting(
                Secret(name, file, origin == ENVIRONMENT, value),
                message.origin.log,
                message.line,
                message.time,
                message.origin.agent,
                fingerprint_of("leak", name, origin, message.time),
            )
        return list(found.values())

    def _hash(self, text: str) -> int:
        """Python's own would differ from one worker to the next."""
        data = text.encode(errors="surrogatepass")
        return int.from_bytes(blake2b(data, digest_size=8, key=self._made_from[2]).digest())

    def _policy(self, origin: Origin) -> Policy:
        policy = self._places.of(origin.start, origin) if origin.start else self._places.here()
        return self._places.here() if policy.context.files.is_partial else policy

    def _load(self, policy: Policy) -> Masker:
        here = self._places.here()
        return masker_for(policy, others=reach(here).sources if here.root != policy.root else ())
