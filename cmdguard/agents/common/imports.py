"""`@path` in a file of instructions makes an agent send that file too."""

import os
import re
from collections.abc import Callable, Iterator

from cmdguard.model import native
from cmdguard.model.paths import join, normalised, with_home
from cmdguard.secrets.reading import Unreadable, read_text

_HOPS = 4  # how far Claude Code follows imports; the others go one further
_IMPORT = r"(?:^|\s)@((?:\\ |[^\s\\])+)"
_FENCED_OR_COMMENT = r"(?ms)^[ \t>]*(`{3,}(?![^\n]*`)|~{3,}).*?(?:^[ \t>]*\1|\Z)|<!--.*?(?:-->|\Z)"
_CODE_SPAN = r"(?s)(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)"
_EMPHASIS_OR_LINK = r"(?<![\w*])([*_]{1,3})(@\S*?)\1(?!\w)|\[(@[^\[\]]*)\]\("
_LIST_ITEM = r"\s*(?:[-*+]|\d+[.)])\s"


def imported(
    files: list[str], home: str, may_open: Callable[[str], bool], *, as_markdown: bool = False
) -> Iterator[tuple[str, str]]:
    """Each file that these import, directly or not, with the file that names it."""
    seen = set(files)
    for _ in range(_HOPS + (not as_markdown)):
        importers, files = files, []
        for importer in importers:
            folder = os.path.dirname(native.realpath(importer))
            for name in _imports(text_of(importer), as_markdown):
                path = resolved(name, folder, home)
                if path not in seen and native.isfile(path):
                    seen.add(path)
                    yield path, importer
                    if may_open(path):
                        files.append(path)


def text_of(path: str) -> str:
    try:
        return read_text(path, "replace")
    except Unreadable:
        return ""


def _imports(text: str, as_markdown: bool) -> Iterator[str]:
    if "@" not in text:
        return
    for prose in _prose(text) if as_markdown else [re.sub(_CODE_SPAN, " ", text)]:
        for name in re.findall(_IMPORT, prose):
            yield name.partition("#")[0].replace("\\ ", " ")


def _prose(markdown: str) -> Iterator[str]:
    """The text outside code and comments. Claude Code also reads a list's items as written."""
    in_list = False
    for block in re.split(r"\n\s*\n", re.sub(_FENCED_OR_COMMENT, " ", markdown)):
        indented = all(line.startswith(("    ", "\t")) for line in block.splitlines())
        items = [line for line in block.splitlines() if re.match(_LIST_ITEM, line)]
        if indented and not in_list:
            continue
        in_list = bool(items) or (in_list and block.startswith((" ", "\t")))
        yield from items
        yield re.sub(_EMPHASIS_OR_LINK, r" \2\3 ", re.sub(_CODE_SPAN, " ", block))


def resolved(name: str, folder: str, home: str) -> str:
    return normalised(join(folder, with_home(name, home)))
