"""A file of settings with its layout, in which only what is plain can be read."""

import re
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from cmdguard.secrets.addresses import unclear_parts
from cmdguard.secrets.assignments import LINE_END
from cmdguard.secrets.layouts import Keys, Role
from cmdguard.secrets.names import is_name, layout_of
from cmdguard.secrets.naming import is_secret_name
from cmdguard.secrets.nature import Nature, nature_of

A_COMMENT = "a comment"

_NAME_AND_SIGN = r"""((?:[\w.-]++ )?[\w.-]++)["']?(?:[ \t]*(=> |=|:(?!//))|( is| was):? )[ \t]*"""
_WORD = r"""[^\s"'`(),;]*[^\s"'`(),;.:]"""
_GAP = r"[ \t]*+#?[ \t]*+"
_WRAPPERS = ("value", "default", "result")  # keys that say nothing of what they hold


class Hidden(NamedTuple):
    start: int
    end: int
    label: str
    quote: str = ""

    def value_in(self, text: str) -> str:
        written = text[self.start : self.end]
        return written[1:-1] if written[:1] == written[-1:] in ("'", '"') else written


def is_plain(name: str, value: str, template: Collection[str] = ()) -> bool:
    return value in template or nature_of(name, value) is Nature.PLAIN


def merged(hidden: Iterable[Hidden]) -> list[Hidden]:
    """In order. Stretches that overlap become one."""
    found: list[Hidden] = []
    for each in sorted(hidden, key=lambda each: (each.start, -each.end)):
        if found and each.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, each.end))
        else:
            found.append(each)
    return found


def covered(text: str, hidden: Iterable[Hidden], stand_in: Callable[[str], str]) -> str:
    """`stand_in` is given a label."""
    parts, done = [], 0
    for each in merged(hidden):
        parts += [text[done : each.start], each.quote, stand_in(each.label), each.quote]
        done = each.end
    return "".join([*parts, text[done:]])


def hidden_in(kind: str, text: str, template: Collection[str]) -> Iterator[Hidden]:
    """`template` has the values that are plain in any case."""
    pieces = sorted(layout_of(kind, text), key=lambda each: each.start)
    values = {each.path: each.value for each in pieces if each.role is Role.VALUE}
    line_starts = [each.end() for each in re.finditer(LINE_END, text)]
    secret_end = -1  # of the latest value that is, or could be, a secret
    for role, start, end, path, value, quote in pieces:
        words = [step for step in path if isinstance(step, str)]
        has_name = bool(words) and is_name(words[-1], "".join(words[-2:-1]))
        if role is Role.VALUE:
            names = _names(path, words, values)
            if value and not (names and all(is_plain(name, value, template) for name in names)):
                whole = Hidden(start, end, words[-1] if has_name else "a value", quote)
                yield from _in_address(whole, text, value, names) or [whole]
                secret_end = end
            elif any(map(is_secret_name, names)):
                secret_end = end
        elif role is Role.NAME and not has_name:
            yield Hidden(start, end, "a name", quote)
        elif role is Role.UNREAD:
            yield Hidden(
                start, end, f"unreadable text at line {bisect(line_starts, start) + 1}", quote
            )
        elif role is Role.COMMENT:
            yield from _in_comment(text, start, end, secret_end, template)


def _in_address(whole: Hidden, text: str, value: str, names: list[str]) -> list[Hidden]:
    if not names or any(map(is_secret_name, names)) or whole.value_in(text) != value:
        return []
    at = text.index(value, whole.start)
    return [Hidden(at + a, at + b, whole.label) for a, b in unclear_parts(value, is_plain)]


def _names(path: Keys, words: list[str], values: dict[Keys, str]) -> list[str]:
    """The names that may say what a value is: its own, its place, and those that stand by it."""
    if not words:
        return []
    names = list(dict.fromkeys([words[-1], " ".join(words[-2:])]))
    if any(map(is_secret_name, words[:-1])):
        names.append(f"secret {words[-1]}")
    if words[-1].lower() in _WRAPPERS:
        beside = [values.get((*path[:-1], key)) for key in ("name", "key", "Name", "Key")]
        names += [*words[-2:-1], *filter(None, beside)]
    if words[-1].lower().endswith("value"):  # as `variable_value` is, beside `variable_name`
        keys = (words[-1][:-5] + each for each in ("name", "Name", "Key"))
        names += filter(None, (values.get((*path[:-1], key)) for key in keys))
    is_marked = values.get((*path[:-1], "sensitive")) == "true" and words[-1] in _WRAPPERS
    is_payload = path[-2:-1] in (("data",), ("stringData",))
    if is_marked or (is_payload and values.get((*path[:-2], "kind")) == "Secret"):
        names.append("secret")
    return names


def _in_comment(
    text: str, start: int, end: int, secret_end: int, template: Collection[str]
) -> Iterator[Hidden]:
    comment = text[start:end].rstrip()
    follows_secret = secret_end >= 0 and re.compile(_GAP).fullmatch(text, secret_end, start)
    if follows_secret and comment[:1].strip():  # the rest of a password with a `#` in it
        yield Hidden(start, start + len(comment), A_COMMENT)
        return
    for line in re.finditer(r"[^\r\n]+", comment):
        cut = _start_of_secret(line[0], template)
        at = start + line.start()
        for word in re.finditer(_WORD, line[0][:cut]):
            if not is_plain("note", word[0], template):
                yield Hidden(at + word.start(), at + word.end(), A_COMMENT)
        if cut < len(line[0]):
            yield Hidden(at + cut, start + line.end(), A_COMMENT)


def _start_of_secret(line: str, template: Collection[str]) -> int:
    """Where the value begins in `OLD_KEY=abc`, `password: abc` or `the password is abc`."""
    for found in re.finditer(_NAME_AND_SIGN, line[:1000]):
        name, sign, verb = found.groups()
        value = line[found.end() :].partition(" #")[0].strip(" \t\"',;.")
        is_setting = sign == "=" and not line[: found.start()].strip("#; \t")
        is_told = is_secret_name(name) and not (verb and " " in value)
        if (is_setting or is_told) and not is_plain(name.removeprefix("export "), value, template):
            return found.end()
    return len(line)
