"""Brace expansion: `a{b,c}` and `{1..5}`."""

from __future__ import annotations

import re
from itertools import groupby, pairwise

from cmdguard.model import limits
from cmdguard.model.limits import LimitError
from cmdguard.syntax.nodes import Literal, Parameter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cmdguard.syntax.nodes import Part, Word

    Tokens = list[str | Part]  # unquoted text is a str, cut at braces and commas

_SEQUENCE = (
    r"(?:([-+]?\d{1,18})\.\.([-+]?\d{1,18})|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.([-+]?\d{1,18}))?"
)


def expand_braces(word: Word) -> list[Sequence[Part]]:
    if not any(type(part) is Literal and "{" in part.text for part in word.parts):
        return [word.parts]
    tokens: Tokens = []
    for part in word.parts:
        if isinstance(part, Literal) and not part.quoted:
            tokens += filter(None, re.split("([{},])", part.text))
        else:
            tokens.append(part)
    return [_parts(each, word) for each in _expand(tokens)]


def _expand(tokens: Tokens) -> list[Tokens]:
    results: list[Tokens] = [[]]
    done = 0
    for cuts in sorted(_groups(tokens)):
        options = _options(tokens, cuts) if cuts[0] >= done else None
        if options:
            _check_size(len(results) * len(options), len(results[0]) + cuts[0] - done)
            before = tokens[done : cuts[0]]
            results = [[*start, *before, *option] for start in results for option in options]
            done = cuts[-1] + 1
    _check_size(len(results), len(tokens) - done)
    return [start + tokens[done:] for start in results]


def _groups(tokens: Tokens) -> list[list[int]]:
    """For each pair of braces: where it opens, its own commas, and where it closes."""
    groups: list[list[int]] = []
    unclosed: list[list[int]] = []
    for at, token in enumerate(tokens):
        if token == "{":
            unclosed.append([at])
        elif token == "," and unclosed:
            unclosed[-1].append(at)
        elif token == "}" and unclosed:
            if len(unclosed) > limits.NESTING:
                raise LimitError(f"more than {limits.NESTING} levels of nesting")
            groups.append([*unclosed.pop(), at])
    return groups


def _options(tokens: Tokens, cuts: list[int]) -> list[Tokens] | None:
    if len(cuts) == 2:
        inside = tokens[cuts[0] + 1]
        is_text = cuts[1] - cuts[0] == 2 and isinstance(inside, str)
        return [[item] for item in _sequence(str(inside))] if is_text else None
    options: list[Tokens] = []
    for start, end in pairwise(cuts):
        options += _expand(tokens[start + 1 : end])
        _check_size(len(options))
    return options


def _sequence(text: str) -> list[str]:
    found = re.fullmatch(_SEQUENCE, text, re.ASCII)
    if not found:
        return []
    low, high, first_letter, last_letter, step = found.groups()
    first, last = (int(low), int(high)) if low else (ord(first_letter), ord(last_letter))
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, (abs(int(step or 1)) or 1) * direction)
    _check_size(len(numbers))
    if not low:
        return [chr(number) for number in numbers]
    padded = any(re.match(r"-?0\d", end) for end in (low, high))
    return [str(number).zfill(max(len(low), len(high)) * padded) for number in numbers]


def _check_size(words: int, tokens_each: int = 0) -> None:
    if words > limits.WORDS or words * tokens_each > 20 * limits.WORDS:
        raise LimitError(f"more than {limits.WORDS:,} words from one expansion")


def _parts(tokens: Tokens, word: Word) -> list[Part]:
    parts: list[Part] = []
    for is_text, run in groupby(tokens, lambda token: isinstance(token, str)):
        if not is_text:
            parts += [token for token in run if not isinstance(token, str)]
            continue
        text = "".join(map(str, run))
        last = parts[-1] if parts else None
        if isinstance(last, Parameter) and not last.braced and last.name.isidentifier():
            # Braces go first, so `$a{b,c}` names the variables `ab` and `ac`.
            rest = re.sub(r"^\w+", "", text, flags=re.ASCII)
            parts[-1] = last.replace(name=last.name + text[: len(text) - len(rest)])
            text = rest
        parts.append(Literal(word.span, text))
    return parts
