import random
import subprocess

import pytest

from cmdguard.model.regex import compile_posix
from tests.support.tools import require

PIECES = r"a b . * ^ $ + ? | ( ) \+ \? \| \( \) \. [ab] [^a] [\] [[:digit:]] {2} \{1,2\} \< \w \1"
LINES = ["", "a", "b", "ab", "aab", "a.b", "a+", "a|b", "(a)", "*a", "a^", "$b", "\\", "1", "b a"]


@pytest.mark.parametrize("extended", [False, True])
def test_the_same_lines_match_as_in_grep(extended):
    choose = random.Random(2)
    translated = 0
    for _ in range(300):
        pattern = "".join(choose.choices(PIECES.split(), k=choose.randint(1, 4)))
        if regex := compile_posix(pattern, extended=extended):
            translated += 1
            argv = [require("grep"), "-E" if extended else "-G", "-e", pattern]
            real = subprocess.run(argv, input="\n".join(LINES), text=True, capture_output=True)
            assert list(filter(regex.search, LINES)) == real.stdout.splitlines(), pattern
    assert translated > 100


@pytest.mark.parametrize("pattern", ["(a*)*b", "a(", "[a", "a\\", r"\d", "a{x}", "(?i)a", "a*+"])
def test_what_cannot_be_translated(pattern):
    assert compile_posix(pattern, extended=True) is None
