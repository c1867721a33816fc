"""A value that only its name makes suspect is no secret if committed code has it."""

from collections.abc import Collection

from cmdguard.model.late import load
from cmdguard.model.limits import Budget, OutOfTime
from cmdguard.model.paths import join, name_of
from cmdguard.model.shipped import shipped_table
from cmdguard.policy.folder_index import has_ending, is_telling
from cmdguard.policy.policy import Policy
from cmdguard.secrets.naming import listed, words_of
from cmdguard.secrets.reading import format_by_name, is_well_known
from cmdguard.secrets.spellings import encoded

_SECONDS = 2.0  # after which the values stay masked
_MOST = 200  # values in one question; git's time grows with their number


def in_committed_source(texts: Collection[str], policy: Policy) -> set[tuple[str, str]]:
    """Each text with a file that has it. Merely writing a secret down must not unmask it."""
    return {each for each in _found(texts, policy, "HEAD") if _is_source(each[1], policy)}


def in_new_tests(texts: Collection[str], policy: Policy) -> set[str]:
    """Those that a test's code has, committed or not, unless git ignores it."""
    found = _found(texts, policy, "--untracked", "--", "*test*", "*spec*", "*Test*")
    return {text for text, path in found if is_test_code(path)}


def is_test_code(path: str) -> bool:
    is_test = not {"conftest", "spec", "test", "tests"}.isdisjoint(words_of(path))
    return is_test and has_ending(path, "code")


def _found(texts: Collection[str], policy: Policy, *where: str) -> set[tuple[str, str]]:
    given = b"\n".join(encoded(each) for each in sorted(texts)[:_MOST] if "\n" not in each)
    query = ("grep", "-zIowF", "--no-color", "--no-line-number", "--no-column", "-f", "-", *where)
    try:
        ask = load("model.git:ask_git")
        lines = given and ask(policy.root, query, policy.context.environ, Budget(_SECONDS), given)
    except OutOfTime:
        return set()
    found = {line.removeprefix("HEAD:").partition("\0")[::2] for line in (lines or "").split("\n")}
    return {(text, path) for path, text in found if text}


def is_fixture(path: str) -> bool:
    """For a path from the project's root."""
    return not set(path.split("/")[:-1]).isdisjoint(shipped_table("folders")["fixture"])


def is_setting(name: str, path: str) -> bool:
    """A constant, or a name in settings written as code, outside the tests and examples."""
    return (name.isupper() or is_telling(path)) and listed("sample_words").isdisjoint(
        words_of(path)
    )


def _is_source(path: str, policy: Policy) -> bool:
    name, whole = name_of(path), join(policy.root, path)
    if policy.listing(whole) or is_well_known(whole):
        return False
    return (
        not (format_by_name(whole) or has_ending(name, "data"))
        or is_fixture(path)
        or name in shipped_table("secrets")["except_tracked"]
        or any(each in name for each in shipped_table("masking")["template_endings"])
    )
