"""Whether the part of an answer that a command asks for is a secret, going by its name.

A query is a name, or text in jq, JMESPath, JSONPath or a Go template. They differ little in how
they name fields, and whatever is not understood counts as selecting the secret.
"""

import re
from collections.abc import Iterator, Sequence

from cmdguard.model import limits
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import is_known

_PATH = r"[\w.$@*/\\-]+"
_LISTS_NAMES = r"(?:keys|keys_unsorted|length|has\( *\))(?!\w| *:)"
# Rewritten in this order, until only the paths that are printed are left.
_SIMPLIFICATIONS = (
    (r"""\[["']([\w.-]+)["']\]""", r".\1"),  # ["field"]
    (r""""[^"]*"|'[^']*'""", " "),  # text
    (r"\[(?:\?[^]]*|[\d*:-]*)\]\??", ""),  # [0], [*] and [?filter]
    (r"range (\$\w+), *\$\w+ *:= *[\w.]+ *-?\}\}(.*?)\{\{-? *\1\b", r"\2 name"),  # $key of a loop
    (r"\brange [\w.]+|\{-? *end *-?\}|\\[nt]", " "),
    (r"(?<![\w.])(?:keys|length)\([\w.@]*\)", "name"),  # keys(data)
    (rf"(?:(?<![^\s({{:,[]){_PATH} *\| *|(?<![\w.$])){_LISTS_NAMES}", "name"),  # .data | keys
    (r"(?<![\w.])(?:value|get|table|csv|map)\(", "("),  # these only lay out what they are given
)
_LABEL = r"^[\w-]+=|\w+ *:"
_ASSIGNS = r"\.[\w.]*[] )[]*[|+*/%-]*=(?!=)"  # `.name = "x"` and `.name |= f`
_BUILDS_VALUES = r"\{|\bas\b|_entries|(?<![=!<>])=(?!=)"


def selects_no_secret(query: str) -> bool:
    if not is_known(query) or len(query) > limits.QUERY or "\\(" in query:
        return False
    for pattern, replacement in _SIMPLIFICATIONS:
        query = re.sub(pattern, replacement, query)
    for stage in _stages(query):
        if re.search(_ASSIGNS, stage):  # it prints the whole document, not the field
            return False
        paths = re.findall(_PATH, re.sub(_LABEL, " ", stage))
        if paths and all(_is_plain(path.removesuffix(".value")) for path in paths):
            return True
        if re.search(_BUILDS_VALUES, stage):  # it could give the secret an innocent name
            return False
    return False


def is_secret_name(name: str) -> bool:
    """For a setting that stands among many harmless ones."""
    usual, words = shipped_table("words"), _words(name)
    parts = [*usual["secret_endings"], *shipped_table("fields")["secret"]]
    parts += [f"_{word}_" for word in (*usual["secret_words"], *usual["hinting_words"])]
    return not is_known(name) or (any(each in words for each in parts) and not _is_plain(name))


def secret_variables(command: Sequence[str]) -> list[str]:
    """Those that a command for another machine asks for. A bare value has nothing to mask by."""
    lists = re.findall(r"\$\{?(\w+)|\bprintenv((?: +\w+)+)", " ".join(command))
    names = [name for pair in lists for name in " ".join(pair).split()]
    describing = shipped_table("words")["describing_words"]  # a URL's password has a shape
    names = [name for name in names if name.rpartition("_")[2].lower() not in describing]
    return [name for name in names if name.isupper() and name != "PWD" and is_secret_name(name)]


def _is_plain(name: str) -> bool:
    table, words = shipped_table("fields"), _words(name)
    is_listed = any(words.endswith(f"_{ending}_") for ending in table["plain"])
    return is_listed and not any(words.endswith(f"_{ending}_") for ending in table["never_plain"])


def _words(name: str) -> str:
    """`dbPassword` and `db.password` are both `_db_password_`."""
    return "_".join(["", *re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name), ""]).lower()


def _stages(query: str) -> Iterator[str]:
    """The parts between bars, other than bars in brackets and in `|=`."""
    depth = start = 0
    for at, char in enumerate(query):
        depth += (char in "([{") - (char in ")]}")
        if char == "|" and not depth and not query.startswith("|=", at):
            yield query[start:at]
            start = at + 1
    yield query[start:]
