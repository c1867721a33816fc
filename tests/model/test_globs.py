import random
import re
import subprocess

import pytest

from cmdguard.model.globs import escape, has_magic, matches, translate
from tests.support.tools import require

PIECES = ["a", "b", ".", "/", "*", "*", "?", "[ab]", "[!a]", "[]a]", "[a-]", "\\*", "[[:alpha:]]"]
GROUPS = ["@(a|b)", "*(a|b.)", "+(ab|a)", "?(b)", "!(a)", "!(*b|.)", "+(a|@(b|.))"]


def test_patterns_match_as_in_bash():
    choose = random.Random(1)
    rows = [
        (
            "".join(choose.choices(PIECES + GROUPS * (row % 2), k=choose.randint(1, 4))),
            "".join(choose.choices("aabb./*]-", k=choose.randint(1, 4))),
        )
        for row in range(4000)
    ]
    # bash itself errs where a star comes just before a group that can be empty
    rows = [row for row in rows if not re.search(r"\*\?*[*?!]\(", row[0])]
    script = "while read -r p t; do [[ $t == $p ]]; echo $?; done"
    given = "".join(f"{pattern} {text}\n" for pattern, text in rows)
    answers = subprocess.check_output([require("bash"), "-c", script], input=given, text=True)
    for (pattern, text), status in zip(rows, answers.split(), strict=True):
        assert matches(pattern, text, extglob=True) == (status == "0"), (pattern, text)
        if "!(" not in pattern:
            found = re.fullmatch(translate(pattern, extglob=True), text)
            assert bool(found) == (status == "0"), (pattern, text)


@pytest.mark.parametrize(
    ("pattern", "text", "options", "expected"),
    [
        ("*.py", "a/b.py", {}, True),
        ("*.py", "a/b.py", {"pathname": True}, False),
        ("a?b", "a/b", {"pathname": True}, False),
        ("a[!x]b", "a/b", {"pathname": True}, False),
        ("*/*.py", "a/b.py", {"pathname": True}, True),
        ("a*a", "a", {}, False),
        (".ENV*", ".env.local", {"ignore_case": True}, True),
        ("[a", "[a", {}, True),
        ("[z-a]", "m", {}, False),
        ("@(a", "@(a", {"extglob": True}, True),
        ("@(a)", "@(a)", {}, True),
        ("*a" * 40 + "*b", "a" * 200, {}, False),
        ("+(+(a))b", "a" * 60, {"extglob": True}, False),
    ],
)
def test_matches(pattern, text, options, expected):
    assert matches(pattern, text, **options) == expected


@pytest.mark.parametrize("text", ["a*b", "[x]?", "back\\slash", "@(a|b)", "a.b"])
def test_escaped_text_matches_only_itself(text):
    assert matches(escape(text), text, extglob=True)
    assert not has_magic(escape(text), extglob=True)


def test_magic():
    assert all(map(has_magic, ["*", "a?", "[ab]"]))
    assert not any(map(has_magic, ["[", "a]", "\\*", "@(a)"]))
    assert has_magic("@(a)", extglob=True)
