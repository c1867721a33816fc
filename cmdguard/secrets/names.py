"""Lists the names in a file of settings, and nothing of its values."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cmdguard.model import native
from cmdguard.model.late import load
from cmdguard.secrets.assignments import LINE_END, Dotenv, Ini
from cmdguard.secrets.layouts import Keys, Piece, Role
from cmdguard.secrets.naming import is_secret_name, is_showable_name
from cmdguard.secrets.reading import SETTINGS, NotText, Unreadable, format_by_name, read_text

HIDDEN_NAME = "(hidden)"
_MOST_NAMES = 100_000  # a few lines of YAML aliases can stand for billions
_LAYOUTS = {
    "dotenv": "lines:of_dotenv",
    "ini": "lines:of_ini",
    "json": "braces:of_json",
    "php": "braces:of_php",
    "tfvars": "braces:of_tables",
    "toml": "braces:of_tables",
    "yaml": "indented:of_yaml",
}


class Listing(NamedTuple):
    names: Sequence[tuple[str, bool]]  # each with whether it is set
    warnings: Sequence[str] = ()


def read_settings(path: str) -> tuple[str, str]:
    """A file's format and its text. The format is "" if it is no known kind of settings."""
    kind = format_by_name(native.realpath(path))  # a link cannot lend a key a harmless name
    try:
        text = read_text(path)
    except NotText:
        if kind in SETTINGS:
            raise
        return "", ""
    kind = kind or _format_by_content(text)
    return (kind, text) if kind in SETTINGS else ("", "")


def _format_by_content(text: str) -> str:
    """Only a flawless file counts: a password with `=` in it is not a variable."""
    if re.match(r'\s*\{\s*"', text):
        return "json"
    dotenv = Dotenv(text)
    names = [each.name for each in dotenv.assignments]
    if dotenv.is_flawless and all(map(str.isupper, names)):
        return "dotenv" if len(names) > 1 or "_" in "".join(names) else ""
    ini = Ini(text)
    sections = [each.section for each in ini.assignments]
    return "ini" if sections and all(sections) and ini.is_flawless else ""


def list_names(kind: str, text: str) -> Listing:
    try:
        return _READERS[kind](text)
    except RecursionError:
        raise Unreadable("nested too deeply") from None


def layout_of(kind: str, text: str) -> list[Piece]:
    try:
        return list(load(f"secrets.layouts.{_LAYOUTS[kind]}")(text))
    except RecursionError:
        raise Unreadable("nested too deeply") from None


def line_at(text: str, offset: int) -> int:
    return len(re.findall(LINE_END, text[:offset])) + 1


def warnings_about(malformed: list[int], unclosed: int) -> list[str]:
    warnings = []
    if malformed:
        lines = ", ".join(map(str, malformed[:10])) + ("..." if malformed[10:] else "")
        warnings.append(f"not NAME=value, so not read: line {lines}")
    if unclosed:
        warnings.append(f"line {unclosed} opens a value that has no clear end")
    return warnings


def _from_assignments(file: Dotenv) -> Listing:
    found = {
        (each.section, each.name) if each.section else (each.name,): bool(each.text)
        for each in file.assignments
    }
    names = [(_shown(path), is_set) for path, is_set in found.items()]
    return Listing(names, warnings_about(file.malformed, file.unclosed))


def _from_json(text: str) -> Listing:
    try:
        return _from_tree(json.loads(text if text.strip() else "{}", parse_int=str))
    except json.JSONDecodeError as error:  # its `msg` is a fixed phrase
        raise Unreadable(f"not valid JSON at line {error.lineno} ({error.msg})") from None


def _from_toml(text: str) -> Listing:
    import tomllib  # late: the hook uses this module too

    try:
        return _from_tree(tomllib.loads(text))
    except ValueError as error:  # its message may quote the file
        place = re.search(r"\((at line \d+), column \d+\)$", str(error))
        raise Unreadable(f"not valid TOML {place[1] if place else 'at its end'}") from None


def _from_yaml(text: str) -> Listing:
    trees = load("secrets.yaml_tree:documents")(text)
    return _from_tree(trees[0] if len(trees) == 1 else trees)


def _from_layout(kind: str, title: str, text: str) -> Listing:
    names: dict[str, bool] = {}
    for piece in layout_of(kind, text):
        if piece.role is Role.UNREAD:
            raise Unreadable(f"not {title} at line {line_at(text, piece.start)}")
        if piece.role is Role.VALUE:
            name = re.sub(r"(?:\[\d+\])+$", "", _shown(piece.path))
            names[name] = names.get(name) or bool(piece.value)
    return Listing(list(names.items()))


def _from_tree(tree: object) -> Listing:
    names = []
    for count, (path, is_set) in enumerate(_leaves(tree, ())):
        if count > _MOST_NAMES:
            raise Unreadable(f"more than {_MOST_NAMES:,} names")
        if path:
            names.append((_shown(path), is_set))
    return Listing(names)


def _leaves(node: object, path: Keys) -> Iterator[tuple[Keys, bool]]:
    """A list of plain values is one leaf."""
    if isinstance(node, dict) and node:
        for name, child in node.items():
            yield from _leaves(child, (*path, name))
    elif isinstance(node, list) and any(isinstance(child, dict) for child in node):
        for index, child in enumerate(node):
            yield from _leaves(child, (*path, index))
    else:
        yield path, node not in (None, "", [], {})


def _shown(path: Keys) -> str:
    shown, parent = "", ""
    for step in path:
        if isinstance(step, int):
            shown += f"[{step}]"
        else:
            shown += "." + (step if is_name(step, parent) else HIDDEN_NAME)
            parent = step
    return shown.removeprefix(".")


def is_name(key: str, parent: str) -> bool:
    """Some files use the secrets themselves as keys, as in `{"tokens": {"f00d...": "ann"}}`."""
    if not is_showable_name(key):
        return False
    could_be_password = re.fullmatch(r"[^\W_]{6,}", key) and not (key.isalpha() and len(key) < 16)
    return not (could_be_password and is_secret_name(parent) and not is_secret_name(key))


_READERS: dict[str, Callable[[str], Listing]] = {
    "dotenv": lambda text: _from_assignments(Dotenv(text)),
    "ini": lambda text: _from_assignments(Ini(text)),
    "json": _from_json,
    "php": lambda text: _from_layout("php", "a PHP array of settings", text),
    "tfvars": lambda text: _from_layout("tfvars", "valid tfvars", text),
    "toml": _from_toml,
    "yaml": _from_yaml,
}
