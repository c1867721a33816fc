import subprocess

import pytest

from cmdguard.model.escapes import unescape
from tests.support.tools import require

COMMANDS = {
    "ansi-c": "printf %s $'{}'",
    "echo": "echo -ne '{}'",
    "printf": "printf '{}'",
    "%b": "printf %b '{}'",
}
TEXTS = [
    r"plain é",
    r"\a\b\e\E\f\n\r\t\v\\n",
    r"\x2eenv \x2 \xg \x414",
    r"\56 \056 \0056 \1011 \8 \777",
    r"\xc3\xa9 \303\251 \xff \u00e9 \U0001F600 \u",
    r"\" \? \q \x{2e}",
    r"a\cAb\c?",
    r"a\0b",
]


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("dialect", COMMANDS)
def test_decodes_as_bash_does(dialect, text):
    printed = subprocess.run(
        [require("bash"), "-c", COMMANDS[dialect].format(text)], capture_output=True
    ).stdout
    assert unescape(text, dialect) == printed.decode(errors="surrogateescape")


def test_a_code_beyond_unicode_is_replaced():
    assert unescape(r"\UFFFFFFFF", "ansi-c") == "\ufffd"
