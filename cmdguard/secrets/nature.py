"""The one judge of a setting's value: it is secret, plain, or not known to be either."""

import json
import re
from collections.abc import Iterator
from enum import Enum, IntEnum, auto
from typing import NamedTuple
from urllib.parse import unquote

from cmdguard.secrets.logins import URL_PASSWORD, Pair
from cmdguard.secrets.naming import Hint, hint_of, is_secret_name, listed, words_of
from cmdguard.secrets.pairs import pairs_in
from cmdguard.secrets.randomness import looks_chosen, looks_random, random_words, surprise
from cmdguard.secrets.standins import (
    DEFAULT,
    has_odd_word,
    is_code,
    is_path,
    is_stand_in,
    is_throwaway,
    is_variable,
)
from cmdguard.secrets.tokens import evident_secrets, from_base64, is_public_jwt

COMMENT = "#"  # in place of a name, for a remark in a file
PASSWORDS = "passwords"  # a table that has each under its user's name

_SHORTEST_UNNAMED = 12  # a shorter random word is more often an abbreviation or a short hash
_SHORTEST_SALT = 40
_SHORTEST_NUMBER = 30  # digits; an id or a time has at most 20
PUBLIC_BLOCK = (
    r"-----BEGIN [A-Z0-9 ]{0,20}(?:CERTIFICATE|PUBLIC KEY|PARAMETERS|CRL|MESSAGE|ENCRYPTED FILE)"
    r"[A-Z ]{0,20}-----[^-]*+(?:-----END [A-Z0-9 ]+-----)?"
    r"|\b(?:ssh|ecdsa)-[\w-]+ AAAA\S++(?: \S+@\S+)?"
    r"|\A\$ANSIBLE_VAULT;\S++\s[0-9a-f\s]++\Z"
)
_HEX = r"(?:\d*+[a-f]++\d++){2,}+[a-f]*+"  # with letters and digits by turns
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PUBLISHABLE = r"(?:pk[_-]|phc_|sb_publishable_|age1|sha(?:1|256|384|512)[:-]|(?i:sha256:)|h1:)"
_PUBLISHABLE += r"|0x[0-9a-fA-F]{40}$"  # an Ethereum address; its key is longer


class Nature(Enum):
    SECRET = auto()
    PLAIN = auto()
    UNSURE = auto()


class Basis(IntEnum):
    """Why a text counts as a secret, from the weakest reason to the strongest."""

    NAME = auto()
    RANDOM = auto()
    BOTH = auto()
    SHAPE = auto()


class Secret(NamedTuple):
    text: str
    basis: Basis


def nature_of(name: str, value: str) -> Nature:
    if any(secrets_in(name, value)):
        return Nature.SECRET
    return Nature.PLAIN if _is_plain(name, value.strip()) else Nature.UNSURE


def secrets_in(name: str, value: str) -> Iterator[Secret]:
    """The texts to mask on account of one value: all of it, or some of its parts."""
    value, hint = without_public_blocks(value).strip(), hint_of(name)
    if len(value) < 3:
        return
    data = value.encode(errors="surrogatepass")
    for spot in evident_secrets(data) if len(data) >= 20 else ():
        if not (spot.public and hint is Hint.PUBLIC):
            yield Secret(data[spot.start : spot.end].decode(), Basis.SHAPE)
    if (inner := _as_object(value)) is not None:
        for pair in in_document(inner, name):
            yield from secrets_in(*pair)
        return
    if not value.isalnum():
        yield from _inner_secrets(data, hint, in_prose=name == COMMENT)
    for default in re.findall(DEFAULT, value) if "${" in value else ():
        yield from secrets_in(name, default)
    if hint is Hint.PUBLIC or is_stand_in(value):
        return
    if "://" in value and not re.search(r"\s", value):
        yield from _in_url(value, name)
        return
    if basis := _basis_of_whole(value, hint, name):
        lines = [value, *filter(None, map(str.strip, value.splitlines()))]
        yield from (Secret(each, basis) for each in dict.fromkeys(lines) if "-----" not in each)
    if hint is not Hint.IDENTIFIER and (not basis or " " in value):  # a shell splits it there
        least = Basis.BOTH if basis else Basis.RANDOM
        yield from (Secret(each, least) for each in _unnamed(value))


def basis_in_text(pair: Pair, value: str) -> Basis | None:
    """For a value met in output or in code, where far more stands after a name than a secret."""
    if len(value) < 3 or is_stand_in(value) or re.match(_PUBLISHABLE, value):
        return None
    if pair.name == URL_PASSWORD:
        return Basis.BOTH if looks_random(value) or looks_chosen(value) else Basis.NAME
    is_alias = value[:-1] == f"{pair.name}$"  # a bundler tells two names apart with `$1`
    if is_variable(value) or is_alias or (not pair.is_text and is_code(value)):
        return None
    if pair.is_text and not pair.loose and value.isdigit() and len(value) >= _SHORTEST_NUMBER:
        return Basis.BOTH if len(set(value)) > 2 and "1234567" not in value else None
    if hint_of(pair.name) is Hint.SECRET and not pair.loose:
        is_mixed = re.fullmatch(_HEX, value) or (not value.islower() and surprise(value) > 0)
        is_typed = pair.is_text and "pass" in pair.name.lower() and _is_typed(value)
        is_odd = looks_chosen(value) or is_typed or (len(value) >= _SHORTEST_UNNAMED and is_mixed)
        return Basis.BOTH if looks_random(value) or (is_odd and " " not in value) else Basis.NAME
    return Basis.BOTH if _is_token(value, pair) else None


def _is_typed(value: str) -> bool:
    """A password of words and a number, like `otter-tail24`, but no stock one like `admin123`."""
    words = set() if is_throwaway(value) else set(words_of(value)) - listed("ordinary_words")
    is_own = any(len(each) > 2 for each in words) and not re.search("(?i)pass|secret|test", value)
    return is_own and bool(re.fullmatch(r"(?=.*\d)[\w!#*@+-]{8,64}", value))


def _is_token(value: str, pair: Pair) -> bool:
    """Under a weak name, or only near one, the value must be random from end to end."""
    if pair.is_text and not pair.loose and pair.name.isupper() and len(value) >= _SHORTEST_SALT:
        return looks_random(value) and "://" not in value
    word = max(random_words(value), key=len, default="")
    if not re.fullmatch(r"[\w+/=~.!#$%^*@:-]+", value) or len(word) * 2 <= len(value):
        return False
    has_one_case = word.islower() or word.isupper()
    if pair.name.lower().strip("_") in ("key", "keys"):  # mostly that of a table or a cache
        return len(word) >= 20 and word == value and word.isalnum() and not pair.loose
    return len(word) >= (16 if has_one_case else _SHORTEST_UNNAMED) and not is_code(value)


def without_public_blocks(text: str) -> str:
    has_any = "-----" in text or " AAAA" in text or text.startswith("$")
    return re.sub(PUBLIC_BLOCK, "", text) if has_any else text


def in_document(document: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text in parsed JSON, with the name that says most about it."""
    pending = [(name, document)]
    while pending:
        name, node = pending.pop()
        if isinstance(node, dict):
            own = {key.lower(): child for key, child in node.items()}
            label = own.get("name") or own.get("key")
            name = label if isinstance(label, str) and "value" in own else name
            name = f"{name} secret" if own.get("sensitive") is True else name
            for key, child in node.items():
                yield "id", key
                below = f"{key} secret" if name == PASSWORDS else name_within(name, key, child)
                pending.append((name if key.lower() in ("value", "result") else below, child))
        elif isinstance(node, list):
            pending += [(name, child) for child in node]
        elif isinstance(node, str):
            yield name, node


def name_within(table: str, name: str, value: object) -> str:
    """In a table such as `tokens`, even what could be a hash or an id is a secret."""
    is_open = is_secret_name(table) and hint_of(name) is Hint.NONE
    word = is_open and isinstance(value, str) and re.fullmatch(r"""["']?([\w+/=.-]+)["']?""", value)
    return f"{name} secret" if word and looks_random(word[1]) else name


def _as_object(value: str) -> object:
    try:
        return json.loads(value, parse_int=str) if value.startswith(('{"', "{\n", '["')) else None
    except (ValueError, RecursionError):
        return None


def _inner_secrets(data: bytes, hint: Hint, *, in_prose: bool) -> Iterator[Secret]:
    """A URL's password, and the fields of a connection string, a query or a command line."""
    for pair in pairs_in(data):
        text = pair.value_in(data)
        is_text = pair.is_text or not in_prose or pair.end == len(data)
        basis = basis_in_text(pair._replace(is_text=is_text), text)
        if basis and (hint is not Hint.PUBLIC or pair.name == URL_PASSWORD):
            yield from (Secret(each, basis) for each in dict.fromkeys([text, unquote(text)]))


def _in_url(url: str, name: str) -> Iterator[Secret]:
    """A random host or tenant is an address. A random word further on is what opens a webhook."""
    for word in _unnamed(re.sub(r"^.*?://[^/?#]*", "", url).replace("/", " ")):
        if re.search("(?i)webhook|/hooks?[/.]", name + url):
            yield Secret(word, Basis.BOTH)
        elif not re.fullmatch(_UUID, word) or "hook" in (name + url).lower():
            yield Secret(word, Basis.RANDOM)


def _basis_of_whole(value: str, hint: Hint, name: str) -> Basis | None:
    if hint is Hint.IDENTIFIER or _is_public(value):
        return None
    is_word = not re.search(r"\s", value)
    is_random = is_word and looks_random(value)
    if hint is Hint.NONE:
        is_alone = is_random and not re.search(r"[=:;,.]\w", value)
        return Basis.RANDOM if is_alone and len(value) >= _SHORTEST_UNNAMED else None
    if is_random or (looks_chosen(value) and (hint is Hint.SECRET or not is_code(value))):
        return Basis.BOTH
    if hint is Hint.SECRET:
        return None if _refers(name, value) else Basis.NAME
    is_worded = re.fullmatch(r"[A-Za-z_.,:/ -]*\d{0,5}", value) and not has_odd_word(value)
    return None if is_worded or not is_word or name.lower() == "key" else Basis.NAME


def _refers(name: str, value: str) -> bool:
    """To a variable, as `secretKey: SENTRY_DSN` does and `DB_PASSWORD=SWORD_FISH` does not."""
    if not is_variable(value):
        return False
    takes_value = hint_of(name) is Hint.SECRET and (name.isupper() or "pass" in name.lower())
    is_described = words_of(value)[-1] in listed("describing_words")
    return not takes_value or is_described or hint_of(value) is not Hint.NONE


def _unnamed(text: str) -> Iterator[str]:
    text = re.sub(r"\S*?(?:@sha256:|\.apps\.googleusercontent\.com)\S*|://[^/\s]*", " ", text)
    for word in random_words(text) if not _is_public(text.strip()) else ():
        if len(word) >= _SHORTEST_UNNAMED and not is_stand_in(word):
            yield word


def _is_public(value: str) -> bool:
    """A hash, a publishable key, or a certificate in base64."""
    if value.startswith("LS0tLS1CRUdJTi"):
        return not without_public_blocks(from_base64(value.encode()).decode("latin-1")).strip()
    if value.startswith("eyJ") and value.count(".") == 2:
        return is_public_jwt(value.split(".")[1].encode())
    return bool(re.match(_PUBLISHABLE, value))


def _is_plain(name: str, value: str) -> bool:
    hint, value = hint_of(name), without_public_blocks(value).strip()
    if (inner := _as_object(value)) is not None:
        return all(_is_plain(*pair) for pair in in_document(inner, name))
    if is_path(value):
        return not looks_random(value)
    if hint is Hint.SECRET and _calls_itself_secret(value):
        return False
    if hint is Hint.PUBLIC or is_stand_in(value) or _is_public(value) or _refers(name, value):
        return True
    if "://" in value:  # its password, if it has one, is known by now to be a stand-in
        return not has_odd_word(re.sub(r"://[^/?#\s]*|%[0-9A-F]{2}|%[\w.]+%", " ", value))
    if re.fullmatch(r"[\d.:+-]{1,24}[A-Za-z]{0,3}", value):
        return hint not in (Hint.SECRET, Hint.MAYBE) or len(value) < 3 or not value.isdigit()
    if hint is Hint.MAYBE and name.lower() != "key":
        return False
    return hint is not Hint.SECRET and len(value.split()) < 12 and not has_odd_word(value)


def _calls_itself_secret(value: str) -> bool:
    """As `my-secret` does. It is too common to mask, but somebody means it to be kept."""
    words = set(re.split(r"[ _-]", value.lower()))
    is_default = words <= listed("ordinary_words")
    return is_default and "secret" in words and words.isdisjoint(listed("trial_words"))
