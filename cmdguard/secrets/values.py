"""Reads the values out of a file of settings, each with its name.

The reading is tolerant: a malformed line or a comment gives away its secrets as well.
"""

import json
import re
from collections.abc import Iterator

from cmdguard.secrets.assignments import Dotenv, value_of
from cmdguard.secrets.naming import is_secret_name
from cmdguard.secrets.nature import (
    COMMENT,
    PASSWORDS,
    in_document,
    name_within,
    secrets_in,
    without_public_blocks,
)
from cmdguard.secrets.tokens import from_base64

Named = Iterator[tuple[str, str]]

UNREAD = ""  # in place of a name, for a line that is not understood
LONE = "the secret"  # and for the only line of a file

_LINE = (
    r"""(?:export |- |set -\w{1,3} )?["']?([\w./@][^\s="']{0,200}?)["']?[ \t]*"""
    r"""(?:=> |[:?]?=(?!=*$)|:(?=\s|$)|=$)\s*(.*)"""
)
_STRUCTURE = r"""[-\[\]{}(),.\s]*|\[+[\w .:/"@-]+\]+|[\w "-]+\{|\{\{.*\}\}"""


def named_values(kind: str, text: str) -> Named:
    """`kind` is the format, or "" for a file that may hold nothing but one secret."""
    if kind == "dotenv":
        dotenv = Dotenv(text)
        yield from _expanded(dotenv)
        yield from ((each.name, each.text) for each in dotenv.assignments)
    if kind == "netrc":
        for quoted, bare in re.findall(r'\b(?:password|account)\s+(?:"([^"]*)"|(\S+))', text):
            yield "password", quoted or bare
    elif kind == "pgpass":
        for password in re.findall(r"(?m)^(?:(?:\\.|[^:\\\n])*+:){4}([^\r\n]+)", text):
            yield from (("password", password), ("password", re.sub(r"\\(.)", r"\1", password)))
    elif (document := _as_json(text)) is not None:
        yield from in_document(document)
    else:
        text = without_public_blocks(text)
        yield from _in_lines(text)
        if kind in ("", "key") and "\n" not in text.strip() and "://" not in text:
            yield LONE, text.strip()


def _expanded(dotenv: Dotenv) -> Named:
    """A reference to a secret stays as it is written, since that secret is masked by itself.

    Joined to known text it could be guessed a character at a time, from which guesses are masked.
    """
    texts = " ".join(each.text for each in dotenv.loaded if "$" in each.text)
    known: dict[str, str] = {}
    for each in dotenv.loaded:
        yield each.name, (value := value_of(each, known))
        is_secret = each.name in texts and any(secrets_in(each.name, value))
        known[each.name] = f"${{{each.name}}}" if is_secret else value


def decoded(name: str, value: str) -> Named:
    """Kubernetes, Docker and npm keep a secret in base64, and programs print it decoded."""
    if len(value) % 4 == 0 and re.fullmatch(r"[A-Za-z0-9+/]{8,}={0,2}", value):
        data = from_base64(value.encode())
        if data.isascii() and (text := data.decode().strip()).replace("\n", "").isprintable():
            yield name, text.partition(":")[2] if name.endswith("auth") else text


def _as_json(text: str) -> object:
    try:
        return json.loads(text, parse_int=str) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


class _Place:
    """What the lines before a setting say about its value."""

    def __init__(self, text: str) -> None:
        is_manifest = re.search(r"(?m)^kind: *Secret\b", text)
        self._all_secret = (PASSWORDS, "data", "stringData") if is_manifest else (PASSWORDS,)
        self._secret_depth = -1  # of such a table, while inside it
        self._table, self._depth = "", -1  # the latest name with no value of its own
        self._labels: dict[str, str] = {}  # what an `x_name:` said, by the `x_`
        self.section = ""

    def telling_name(self, name: str, value: str, indent: int) -> str:
        if indent <= self._secret_depth or name in self._all_secret:
            self._secret_depth = indent if name in self._all_secret else -1
        elif self._secret_depth >= 0 or self.section == PASSWORDS:
            return f"{name} secret"
        if not value or indent <= self._depth:
            self._table, self._depth = ("", -1) if value else (name, indent)
        if name.lower().endswith("value") and not is_secret_name(name):
            name = self._labels.pop(name[:-5], "") or name
        elif stem := re.fullmatch("(?i)(.*)name|key", name):
            self._labels[stem[1] or ""] = value.strip("\"'")
        return name_within(self._table or self.section, name, value)


def _in_lines(text: str) -> Named:
    """One reading serves YAML, TOML, INI, HCL and PEM, whose libraries are slow to import."""
    # Of the latest value, which may span lines: its name, its name's indent, and what ends it.
    owner, depth, closer = UNREAD, -1, ""
    is_block = False  # YAML's `|` and `>`, in which even `a: b` is text
    place = _Place(text)
    for written in text.splitlines():
        line = written.strip()
        indent = len(written) - len(written.lstrip(" \t-"))
        if closer:
            yield owner, line.removesuffix(closer)
            closer = "" if closer in line else closer
            continue
        place.section = line.strip("[]") if line.startswith("[") else place.section
        is_comment = line.startswith(("#", ";", "// "))
        pair = re.match(_LINE, re.sub(r"^(?:[#;\s]|// )+", "", line))
        if not line or (not pair and not is_block and re.fullmatch(_STRUCTURE, line)):
            continue
        if indent > depth >= 0 and not is_comment and (not pair or is_block):
            yield from _readings(owner, line.removeprefix("- "))
        elif pair and is_comment and " " in pair[2].strip("\"'"):
            yield COMMENT, line
        elif pair:
            name, value = pair.groups()
            yield COMMENT, name if value else f"{name}="  # the name may itself be a token
            name = place.telling_name(name, value, indent)
            closer = _closer(value)
            is_block = bool(re.fullmatch(r"(?:!\S+ )?[|>][-+\d]*", value))
            if not is_block and not value.startswith("<<"):
                yield from _readings(name, value)
            owner, depth = COMMENT if value.startswith("!vault") else name, indent
        else:
            element = re.fullmatch(r"<([\w.:-]+)>([^<]*)</\1>", line)  # its tags are no secret
            yield COMMENT if is_comment else UNREAD, element[2] if element else line
            if not is_comment:
                owner, depth, closer, is_block = "private key", -1, _closer(line), False


def _closer(value: str) -> str:
    """What ends the value on a later line, if it does not end on this one."""
    if value[:3] in ('"""', "'''") and value.count(value[:3]) == 1:
        return value[:3]
    if heredoc := re.fullmatch(r"<<-?(\w+)", value):
        return heredoc[1]
    return "-----END" if "-----BEGIN" in value and "-----END" not in value else ""


def _readings(name: str, value: str) -> Named:
    """A value without its quotes, and its comment."""
    if tag := re.match(r"([&!][A-Za-z][\w!-]*) +(.*)", value):  # a YAML anchor or tag
        if tag[1].startswith("!") and not tag[1].startswith("!!"):
            return
        value = tag[2]
    written, _, comment = value.partition(" #")
    if written.startswith("[") and written.rstrip().endswith("]"):
        yield from ((name, item.strip("[] \"'")) for item in written.split(","))
    elif value.startswith(('"', "'")):
        quote = value[0]
        inner, _, comment = value.lstrip(quote).partition(quote + " #")
        inner = inner.rstrip(",;").rstrip(quote)
        yield name, inner
        unescaped = _as_json(f'["{inner}"]') if "\\" in inner else [inner.replace("''", "'")]
        yield from in_document(unescaped, name)
    elif not re.fullmatch(r"[\[{(]*|[*&][A-Za-z_-]+", written.rstrip()):
        yield name, written.rstrip()
    if comment:
        yield COMMENT, comment
