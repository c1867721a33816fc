"""What a report shows of a command.

No shape tells a password from a word, as in `echo swordfish > secrets/db.txt`. So every word is
hidden unless something else explains it: a program, an option, a variable or a file's name.
"""

import re
from collections.abc import Iterable
from fnmatch import filter as matching
from functools import lru_cache

from cmdguard.model.access import Kind
from cmdguard.model.files import Files
from cmdguard.model.findings import Judgement
from cmdguard.model.globs import has_magic
from cmdguard.model.paths import join
from cmdguard.model.shipped import shipped_table
from cmdguard.programs.catalog import shipped

HIDDEN = "***"
_SHOWN = 300  # characters
_SCANNED = 5000
_WORD = re.compile(r"""[^\s"'`;&|<>()/=@:,\\]+""")
_KEYWORDS = {"if", "then", "else", "elif", "fi", "for", "while", "until", "do", "done", "case"}
_COMMAND_START = re.compile(r"(?:^|[;&|]\s|(?:^|[\s$<])\(|(?:^|\s)(?:then|else|if|do|sudo)\s)\s*$")
_FILLER = re.compile(r"[-.~*!+\[\]{}]{1,2}|…|dev|null|\$")
_VARIABLE = re.compile(r"\$\{?(?:[A-Z_]+|[a-z\d?@#*])\}?")
_OPTION = re.compile(r"--[a-z][a-z-]*|-[A-Za-z]{1,4}")
_NAME = re.compile(r"[A-Z][A-Z_]*")
_DESCRIPTOR = re.compile(r"(?:^|\s)\d>|>&\d")
# Punctuation beside a hidden word may belong to it.
_HIDDEN_RUN = re.compile(r"""\0(?:[^\w\s]*\0| \0)*""")


Vocabulary = frozenset[str]  # the words of a command that its judgement explains


def vocabulary_of(judgement: Judgement, files: Files) -> Vocabulary:
    """A misread argument can pass for a file that is read, so such a file must exist."""
    texts = []
    for finding in judgement.findings:
        texts += [finding.path, finding.rule.text if finding.rule else ""]
        texts += [finding.access.program] if finding.access else []
    for each in judgement.accesses:
        is_made = each.kind in (Kind.WRITE, Kind.CREATE, Kind.DELETE)
        if is_made or files.exists(each.path, each.cwd):
            texts += [join(each.cwd, each.path), each.program]
    return frozenset(_WORD.findall(" ".join(texts)))


def line_of(text: str, offset: int) -> tuple[str, bool]:
    """One line only, as the others may be a heredoc. Also whether any follow."""
    lines = text.rstrip().split("\n", offset + 1)
    return lines[min(offset, len(lines) - 1)].strip()[:_SCANNED], len(lines) > offset + 1


def shortened(line: str, before: bool, after: bool) -> str:
    return "… " * before + line[:_SHOWN] + " …" * (after or len(line) > _SHOWN)


@lru_cache(4)  # a search has a finding for each file
def concealed(line: str, vocabulary: Vocabulary) -> str:
    program = ""  # with its subcommands, while the last word was one of these

    def shown(found: re.Match[str]) -> str:
        nonlocal program
        word, before = found[0], line[max(0, found.start() - 100) : found.start()]
        called = word if _COMMAND_START.search(before) else f"{program} {word}"
        program = called if _is_program(called) else ""
        return word if program or _is_explained(found, before, vocabulary) else "\0"

    return _HIDDEN_RUN.sub(HIDDEN, _WORD.sub(shown, line))


def _is_program(name: str) -> bool:
    return name in shipped().names or name in _KEYWORDS or name in shipped_table("builtins")["bash"]


def _is_explained(found: re.Match[str], before: str, vocabulary: Vocabulary) -> bool:
    word, after = found[0], found.string[found.end() : found.end() + 2]
    if after[:1] == "@":  # as in `bob:swordfish@host:`, which may pass for a file's name
        return False
    if _FILLER.fullmatch(word) or _names_a_file(word, vocabulary):
        return True
    if _VARIABLE.fullmatch(word):
        return not before.endswith("\\") and found.string.count("'", 0, found.start()) % 2 == 0
    if word.isdigit():
        return bool(_DESCRIPTOR.search(before[-2:] + word + after[:1]))
    if _NAME.fullmatch(word) and not before.rstrip("\"'").endswith("="):
        return bool(re.match(r"=[^=\s]", after))
    return before[-1:].isspace() and bool(_OPTION.fullmatch(word))


def _names_a_file(word: str, names: Iterable[str]) -> bool:
    return word in names or (has_magic(word) and bool(matching(names, word)))
