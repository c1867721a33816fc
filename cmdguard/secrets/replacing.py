"""Replaces text in a file of settings as `show` prints it, whatever the file's format.

Only what is shown is searched, so the outcome does not tell whether a guess at a secret is right.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from cmdguard.model.paths import is_within
from cmdguard.policy.layers import is_marked
from cmdguard.policy.policy import Policy
from cmdguard.secrets.addresses import remote_hosts
from cmdguard.secrets.assignments import LINE_END
from cmdguard.secrets.copies import found_nowhere
from cmdguard.secrets.editing import Refused, check_references, check_text
from cmdguard.secrets.files import held_in
from cmdguard.secrets.layouts import Role
from cmdguard.secrets.names import layout_of, line_at, list_names
from cmdguard.secrets.naming import Hint, hint_of
from cmdguard.secrets.randomness import SHORTEST
from cmdguard.secrets.reading import NOT_SETTINGS, Unreadable
from cmdguard.secrets.settings import MARKER, hidden_by_itself, known_in, masker_with
from cmdguard.secrets.showing import A_COMMENT, Hidden, covered, merged

Pairs = Sequence[tuple[str, str]]  # each an old text and its new one

_GAP = "\0"  # in place of a hidden value
_CHANGED = "a hidden value would change, or would no longer count as a secret"


class NeedsForce(Refused):
    """A secret would be lost, or would go somewhere new."""


def replaced(path: str, kind: str, text: str, pairs: Pairs, policy: Policy, *, force: bool) -> str:
    """The file's new text. `path` is its real name. Raises Refused and Unreadable."""
    if not kind or _GAP in text:
        raise Refused(NOT_SETTINGS)
    masker = masker_with(path, kind, text, policy)
    own = hidden_by_itself(path, kind, text, policy)
    hidden = merged([*own, *known_in(text, masker)])
    shown, kept = _applied(covered(text, hidden, lambda label: _GAP), hidden, pairs)
    new, places = _filled(shown, kept, text)
    _check_syntax(kind, text, new)

    new_own = hidden_by_itself(path, kind, new, policy)
    new_hidden = merged([*new_own, *known_in(new, masker)])
    dropped = {each.value_in(text) for each in set(hidden) - set(kept)}
    # A value that only a copy elsewhere keeps hidden would show once that copy goes.
    own_places = set(map(_place, merged(own)))
    staying = {
        place for each, place in zip(kept, places, strict=True) if _place(each) in own_places
    }
    is_hidden = _covers(new_hidden, places) and _covers(merged(new_own), staying)
    if not is_hidden or not _is_masked_alike(path, text, new, dropped):
        raise Refused(_CHANGED)
    if kind == "dotenv":
        check_references(text, new)

    if not force:
        is_login = _is_login(path, policy)
        before = set(_uses(kind, text, hidden, is_login=is_login))
        if set(_uses(kind, new, new_hidden, is_login=is_login)) - before:
            raise NeedsForce("a secret would go to a new host, or into a public setting")
        if found_nowhere(dropped - {each.value_in(new) for each in new_own}, path, policy):
            raise NeedsForce("the only copy of a hidden value would be lost")
    return new


def _is_login(path: str, policy: Policy) -> bool:
    """Its hosts are where its secrets go. To start in `~` or `~/.kube` makes no project of it."""
    is_project = is_marked(policy.root) and policy.root != policy.home
    is_a_programs = path.startswith(f"{policy.home}/.") and not is_project
    return is_a_programs or not is_within(path, policy.root)


def _place(hidden: Hidden) -> tuple[int, int]:
    return hidden.start, hidden.end


def _covers(hidden: list[Hidden], places: Iterable[tuple[int, int]]) -> bool:
    """A comment hides a whole address, of which a setting hid only the password."""
    comments = [each for each in hidden if each.label == A_COMMENT]
    others = set(places) - set(map(_place, hidden))
    return all(any(each.start <= a and b <= each.end for each in comments) for a, b in others)


def _applied(shown: str, hidden: list[Hidden], pairs: Pairs) -> tuple[str, list[Hidden]]:
    """What is shown afterwards, and the hidden values that its gaps stand for."""
    newline = found[0] if (found := re.search(LINE_END, shown)) else "\n"
    kept = list(hidden)
    for pair in pairs:
        markers, staying = (re.findall(MARKER, each) for each in pair)
        if staying and (staying != markers or len(set(markers)) < len(markers)):
            raise Refused("NEW must have none of OLD's markers, or all, in order and each once")
        check_text(re.sub(MARKER, "", pair[1]), "NEW")
        old, new = (re.sub(LINE_END, newline, re.sub(MARKER, _GAP, each)) for each in pair)
        if not old:
            shown += newline * (shown[-1:] not in "\r\n") + new.removesuffix(newline) + newline
            continue
        if (count := shown.count(old)) != 1:
            cure = "add text around it to pick one" if count else "copy it, with markers whole"
            raise Refused(f"`cmdguard show` prints OLD {count} times; {cure}")
        first = shown.count(_GAP, 0, shown.index(old))
        del kept[first + len(staying) : first + len(markers)]
        shown = shown.replace(old, new)
    return shown, kept


def _filled(shown: str, kept: list[Hidden], text: str) -> tuple[str, list[tuple[int, int]]]:
    """The real text, and where the hidden values stand in it."""
    parts, places, size = shown.split(_GAP), [], 0
    for at, each in enumerate(kept):
        if not (parts[at].endswith(each.quote) and parts[at + 1].startswith(each.quote)):
            raise Refused(_CHANGED)
        parts[at] = parts[at].removesuffix(each.quote) + text[each.start : each.end]
        parts[at + 1] = parts[at + 1].removeprefix(each.quote)
        size += len(parts[at])
        places.append((size - (each.end - each.start), size))
    return "".join(parts), places


def _check_syntax(kind: str, text: str, new: str) -> None:
    if len(faults := _faults(kind, new)) > len(_faults(kind, text)):
        raise Refused(f"the result would be {faults[0]}")


def _faults(kind: str, text: str) -> list[str]:
    """The layout is more lenient than the format's own parser."""
    faults = []
    try:
        unread = [each.start for each in layout_of(kind, text) if each.role is Role.UNREAD]
        faults = [f"unreadable at line {line_at(text, unread[-1])}"] * len(unread) if unread else []
        list_names(kind, text)
    except Unreadable as error:
        return [*faults, str(error)]
    return faults


def _is_masked_alike(path: str, text: str, new: str, dropped: set[str]) -> bool:
    """No secret that stays is less surely masked, or is masked together with the text around it.

    Known text before a secret would let it be guessed a character at a time.
    """
    before, after = _secrets(path, text), _secrets(path, new)
    weakened = {value for value, _ in before - after} - dropped
    old = {value for value, _ in before}
    added = {value for value, degree in after if degree} - old
    is_joined = any(each in value for value in added for each in old if len(each) >= SHORTEST)
    return not is_joined and not any(value in new for value in weakened)


def _secrets(path: str, text: str) -> set[tuple[str, int]]:
    """What the file gives masking to find, each once for every degree of certainty that it has."""
    held = held_in(path, text.encode(errors="surrogatepass"), protected=True)
    return {(each.text, degree) for each in held for degree in range(each.basis)}


def _uses(
    kind: str, text: str, hidden: list[Hidden], *, is_login: bool
) -> Iterator[tuple[str, str]]:
    """Each hidden value, with each place that its setting's name or address would send it to."""
    starts = [each.start for each in hidden]
    for piece in layout_of(kind, text):
        inside = hidden[bisect_left(starts, piece.start) : bisect_left(starts, piece.end)]
        if piece.role is not Role.VALUE or not (inside or is_login):
            continue
        edges = [piece.start, *(at for each in inside for at in _place(each)), piece.end]
        clear = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        keys = [each for each in piece.path if isinstance(each, str)]
        # A login is often kept under its host's name, but a property's name has dots too.
        named = keys[:-1] if kind in ("dotenv", "ini") else keys
        words = [clear.strip("\"'"), *keys, *(f"//{each}" for each in named if "://" not in each)]
        places = remote_hosts(" ".join(words))
        places |= {each for each in keys if hint_of(each) is Hint.PUBLIC}
        values = [each.value_in(text) for each in inside] or [""]
        yield from ((value, place) for value in values for place in places)
