"""What can be told of arguments that no record explains, from `rules/conventions.toml`."""

from __future__ import annotations

from cmdguard.model.storage import shipped_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.programs.effects import Call


def non_files(call: Call) -> set[str]:
    """Words and option values that stand only as a subcommand or as an exclusion."""
    table = shipped_table("conventions")
    names: set[str] = set()
    others: set[str] = set()
    words = [*call.argv, ""]
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        option, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
        may_be_subcommand = after in table["verbs"] and word.isalpha()
        is_subcommand = may_be_subcommand and call.files.is_folder(word, call.cwd)
        (names if is_subcommand or option in table["exclusions"] else others).add(value)
    return names - {value.removeprefix("@") for value in others}
