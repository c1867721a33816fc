import random
import shlex
import subprocess

import pytest

from cmdguard.model.values import Arg
from cmdguard.programs.options import parse
from cmdguard.programs.program import program_from
from tests.support.tools import require

TABLE = {
    "flags": "-r --recursive, -v, --force, -print",
    "options": {
        "text": "-n --lines -NUM, -e, +TEXT, -name, --force-file",
        "text?": "-i --in-place",
        "text read": "--rawfile",
        "text...": "-x",
        "read": "-f --file, if=",
    },
    "stops": "-e",
}


def parsed(words, syntax="", last_operand=None):
    grammar = program_from("tool", TABLE | {"syntax": syntax}).grammar
    return parse(grammar, [Arg(word) for word in shlex.split(words)], last_operand)


def spelled(result):
    options = [name if value is None else f"{name}={value}" for name, value in result.options]
    return " ".join([*options, "|", *result.operands])


@pytest.mark.parametrize(
    ("syntax", "words", "expected"),
    [
        ("", "-rv a", "-r -v | a"),
        ("", "-rn5 a", "-r -n=5 | a"),
        ("", "-rn 5 a", "-r -n=5 | a"),
        ("", "-n -r", "-n=-r |"),
        ("", "-n", "-n |"),
        ("", "--lines=5 --lines 6", "-n=5 -n=6 |"),
        ("", "--lines= a", "-n= | a"),
        ("", "a -r b", "-r | a b"),
        ("", "-r -- -v --", "-r | -v --"),
        ("", "- ''", "| - "),
        ("", "-20 +G", "-n=20 +TEXT=G |"),
        ("", "-i a -i.bak --in-place b --in-place=x", "-i -i=.bak -i -i=x | a b"),
        ("", "--rawfile v a b", "--rawfile=v --rawfile=a | b"),
        ("", "-x cat -n ';' a", "-x=cat -x=-n | a"),
        ("", "if=a of=b", "if==a | of=b"),
        ("", "-name a -print", "-name=a -print |"),
        ("", "-e code -r a", "-e=code | -r a"),
        ("", "-f=a", "-f=a |"),
        ("", "-z --new a --other=b", "-z --new --other=b | a"),
        ("", "--rec", "--rec |"),
        ("gnu", "-f=a", "-f==a |"),
        ("gnu", "--rec --li 5 --fi=a", "-r -n=5 -f=a |"),
        ("gnu", "--force a", "--force | a"),
        ("gnu", "--f a", "--f | a"),
        ("single-dash", "-lines 5 --name=a -rv", "-n=5 -name=a -rv |"),
        ("old-style", "rfn a 5 b", "-r -f=a -n=5 | b"),
        ("old-style", "-f a rv", "-f=a | rv"),
    ],
)
def test_words_are_read(syntax, words, expected):
    assert spelled(parsed(words, syntax)) == expected


def test_options_end_at_the_last_operand():
    assert spelled(parsed("-r host -v cat -n", last_operand=1)) == "-r -v | host cat -n"


def test_values_have_roles():
    assert parsed("--rawfile v a --other=b").roles == [("text", "v"), ("read", "a"), ("give", "b")]


def test_positions_are_kept():
    result = parsed("a -r b -v -- c")
    assert (result.places, result.separator, result.before_separator) == ([1, 2], "--", 2)


def test_agrees_with_gnu_getopt():
    getopt = require("getopt")
    if subprocess.run([getopt, "--test"], capture_output=True).returncode != 4:
        pytest.skip("getopt is not GNU's")
    spec = ["-o", "rvn:f:", "-l", "recursive,lines:,file:", "--"]
    long_names = {"--recursive": "-r", "--lines": "-n", "--file": "-f"}
    table = {"syntax": "gnu", "flags": "-r --recursive, -v"}
    table["options"] = {"text": "-n --lines, -f --file"}
    grammar = program_from("tool", table).grammar
    pieces = shlex.split("a b - -- -r -rv -vn -n5 -rf=x -f --rec --li --lines=3 --file --fi=")
    chance = random.Random(1)
    for _ in range(150):
        words = [*chance.choices(pieces, k=5), "last"]
        said = subprocess.run([getopt, *spec, *words], capture_output=True, text=True, check=True)
        theirs = iter(shlex.split(said.stdout))
        options = []
        while (word := next(theirs)) != "--":
            name = long_names.get(word, word)
            options.append((name, next(theirs) if name in ("-n", "-f") else None))
        ours = parse(grammar, [Arg(word) for word in words])
        assert (ours.options, ours.operands) == (options, list(theirs)), words
