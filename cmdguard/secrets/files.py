"""What one file holds: which secrets, or nothing but plain values."""

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cmdguard.model import native
from cmdguard.model.context import Context
from cmdguard.model.paths import name_of
from cmdguard.model.shipped import shipped_table
from cmdguard.policy.folder_index import has_ending, is_telling
from cmdguard.secrets.naming import is_showable_name, listed, words_of
from cmdguard.secrets.nature import COMMENT, Basis, Nature, basis_in_text, nature_of, secrets_in
from cmdguard.secrets.pairs import pairs_in
from cmdguard.secrets.reading import LARGEST, format_by_name, is_well_known
from cmdguard.secrets.standins import is_stand_in
from cmdguard.secrets.tokens import evident_secrets
from cmdguard.secrets.values import LONE, UNREAD, decoded, named_values

LARGEST_SEARCHED = 64 << 20  # a Terraform state or a shell's history can be large
SMALL = 1 << 16

_NOTE = 4_096  # bytes; a file this small is read line by line, whatever its format
_FEW = 8  # more random values than this, with no telling name, are data
_UNTELLING = ("a value", "args", "command")  # a name found inside such a value says more
_PASSWORD = "(?i)pass|pwd"
_TYPED = r"[a-z-]{8,}|[^\s[]*\d\S*"  # as a password is, and a label in a form is not
_SIGNED = r"(?![A-Z][a-z]+$)[\w!#$%&*+.@^~-]{8,64}"  # but no capitalised word, like Wachtwoord
_PHRASE = r"[a-z]{3,}(?: [a-z]{3,}){2,7}"
_HASH = r"(?i)[0-9a-f-]+"
_KEY_IN_BYTES = r"\[(?:\s*+\d{1,3},){31}"  # as a wallet keeps one


class Held(NamedTuple):
    name: str  # safe to show
    text: str
    basis: Basis


def content_of(path: str, largest: int = LARGEST_SEARCHED) -> bytes | None:
    """None for what is absent, unreadable, too large or no regular file."""
    try:
        status = native.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > largest:
            return None
        with native.open_file(path, "rb") as file:
            return file.read(status.st_size)
    except (OSError, ValueError):
        return None


def held_in(path: str, data: bytes, *, protected: bool) -> list[Held]:
    """A protected file is known to hold secrets, so weaker signs count there."""
    if (text := _as_text(data)) is None:
        return []
    kind, is_code = format_by_name(path), has_ending(path, "code")
    is_settings = bool(kind) or (len(data) <= _NOTE and not is_code)
    values = named_values(kind, text) if is_settings else ()
    if not (kind or protected or is_telling(name_of(path))):  # a lone word may be any id
        values = (each for each in values if each[0] not in (COMMENT, UNREAD, LONE))
    found = list(held_among(values))
    is_named, is_known = _is_named_as_settings(path), protected or is_well_known(path)
    if not protected and not (kind and is_known):
        found = _without_data(found, is_named, keeps_hashes=kind != "json")
    for each, is_tied in _by_shape(text, is_code):
        is_chosen = (kind or is_named) and is_tied and _is_chosen(each, is_named)
        if each.basis > Basis.NAME or (is_known and not kind) or is_chosen:
            found.append(each)
    strongest: dict[str, Held] = {}
    for each in found:
        first = strongest.setdefault(each.text, each)
        name = each.name if first.name in _UNTELLING else first.name
        strongest[each.text] = Held(name, each.text, max(first.basis, each.basis))
    return list(strongest.values())


def held_among(values: Iterable[tuple[str, str]]) -> Iterator[Held]:
    for name, value in dict.fromkeys(values):
        secrets = list(secrets_in(name, value))
        for pair in decoded(name, value) if secrets else ():
            secrets += secrets_in("secret" if secrets[0].basis > Basis.RANDOM else "", pair[1])
        # A reader adds that word to each name in a table of secrets.
        own = name if name == LONE else name.removesuffix(" secret")
        shown = own if secrets and is_showable_name(own) else "a value"
        yield from (Held(shown, *each) for each in secrets)


def is_all_plain(path: str, data: bytes, ordinary: frozenset[str] = frozenset()) -> bool:
    """Whether all of it is understood, and each value is plain or one of the `ordinary` ones."""
    kind, text = format_by_name(path), _as_text(data)
    if text is None or len(data) > LARGEST or (kind in ("netrc", "pgpass") and text.strip()):
        return False
    if re.search(_KEY_IN_BYTES, text):
        return False
    if any(each.basis is Basis.SHAPE for each, _ in _by_shape(text, is_code=False)):
        return False
    return all(
        value in ordinary or _is_plain(name, value) for name, value in named_values(kind, text)
    )


def names_in(path: str, data: bytes) -> set[str]:
    kind = format_by_name(path)
    return {name for name, _ in named_values(kind, _as_text(data) or "")} - {COMMENT, UNREAD}


def template_values(context: Context, path: str) -> frozenset[str]:
    """The values of the committed templates of a file, such as `.env.example` for `.env.local`."""
    folder, name = os.path.split(path)
    stem, ending = os.path.splitext(name)
    values: set[str] = set()
    for tag in shipped_table("masking")["template_endings"]:
        for each in {name + tag, stem + tag, stem + tag + ending} - {name}:
            if native.isfile(f"{folder}/{each}"):
                text = context.git(folder, "cat-file", "blob", f"HEAD:./{each}") or ""
                pairs = list(named_values(format_by_name(path), text))
                held = list(held_among(pairs))
                values |= {value for _, value in pairs} | {each.text for each in held}
                tokens = [each.text for each in held if each.basis is Basis.SHAPE]
                values = {value for value in values if not any(map(value.__contains__, tokens))}
    return frozenset(values)


def _is_named_as_settings(path: str) -> bool:
    words = set(words_of(name_of(path)))
    is_sample = words & listed("sample_words")
    return not is_sample and not words.isdisjoint(shipped_table("masking")["settings_words"])


def _is_plain(name: str, value: str) -> bool:
    if name in (COMMENT, UNREAD):
        return (name == COMMENT or is_stand_in(value)) and not any(secrets_in(name, value))
    return nature_of(name, value) is Nature.PLAIN


def _as_text(data: bytes) -> str | None:
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    return None if "\0" in text else text


def _without_data(found: list[Held], is_named: bool, *, keeps_hashes: bool) -> list[Held]:
    """Any file may hold ids, hashes, labels and permissions, as in `id-token: write`."""
    is_data = sum(each.basis is Basis.RANDOM for each in found) > _FEW

    def counts(held: Held) -> bool:
        if held.basis is Basis.NAME:
            return _is_chosen(held, is_named)
        is_hash = re.fullmatch(_HASH, held.text) and not (keeps_hashes and held.name.isupper())
        return held.basis > Basis.RANDOM or not (is_data or is_hash)

    return list(filter(counts, found))


def _is_chosen(held: Held, is_named: bool) -> bool:
    """Whether the value is a secret that a person chose, and not a label or a secret's name."""
    is_password = bool(re.search(_PASSWORD, held.name))
    if is_password and re.fullmatch(_TYPED, held.text):
        return True
    is_phrase = is_named and re.fullmatch(_PHRASE, held.text)
    if not (is_password or is_named) or not (is_phrase or re.fullmatch(_SIGNED, held.text)):
        return False
    stock = listed("ordinary_words") | listed("hinting_words") | listed("identifying_words")
    return stock.isdisjoint(words_of(held.text)) and not held.name.startswith("existing")


def _by_shape(text: str, is_code: bool) -> Iterator[tuple[Held, bool]]:
    """Each find, and whether it is assigned to its name and does not merely stand beside it."""
    data = text.encode(errors="surrogatepass")
    for spot in evident_secrets(data):
        yield Held(spot.what, data[spot.start : spot.end].decode(), Basis.SHAPE), True
    for pair in pairs_in(data):
        value = pair.value_in(data)
        if basis := basis_in_text(pair if is_code else pair._replace(is_text=True), value):
            name = pair.name if is_showable_name(pair.name) else "a value"
            yield Held(name, value, basis), pair.is_tied
