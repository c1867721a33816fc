import json
import os
import pty
import subprocess
import sys

import pytest

from cmdguard.cli.main import main


@pytest.fixture(autouse=True)
def in_project(shared_sample, monkeypatch):
    monkeypatch.chdir(shared_sample.project)
    monkeypatch.setenv("HOME", str(shared_sample.home))


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["cat README.md"], 0),
        (["echo 'open"], 1),
        (["cat .env"], 2),
        (["--no-defaults", "cat .env"], 0),
        (["--read", ".env"], 2),
        (["--write", ".env.test"], 0),
        (["--read", "--write", ".env"], 3),
        (["--config", "missing.toml", "ls"], 3),
        (["--frobnicate"], 3),
        (["cat", ".env"], 3),
    ],
)
def test_exit_status(args, status):
    assert main(["check", *args]) == status


def test_carets_stand_under_the_word(capsys):
    main(["check", "ls\necho 日本 && cat .e* | wc"])
    lines = capsys.readouterr().out.splitlines()
    at = lines.index("    echo 日本 && cat .e* | wc")
    assert lines[at + 1] == "                     ^^^"


def test_verbose_lists_every_access(capsys):
    main(["check", "-v", "cd src && cat app.py > ../out.txt"])
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert rows == [["pass"], ["write", "out.txt"], ["read", "src/app.py"]]


def test_json(capsys, shared_sample):
    main(["check", "--json", "cat secrets/db_password.txt"])
    answer = json.loads(capsys.readouterr().out)
    (finding,) = answer["findings"]
    assert (answer["verdict"], finding["code"], finding["span"]) == ("deny", "read", [4, 27])
    assert finding["path"] == str(shared_sample.project / "secrets/db_password.txt")
    assert (finding["rule"]["text"], finding["rule"]["line"]) == ("secrets/", 1)


def test_the_command_may_come_on_standard_input():
    argv = [sys.executable, "-m", "cmdguard", "check"]
    assert (
        subprocess.run(argv, input=b"\xef\xbb\xbfcat .env\n", capture_output=True).returncode == 2
    )


@pytest.mark.parametrize(("environ", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(environ, coloured):
    ours, theirs = pty.openpty()
    argv = [sys.executable, "-m", "cmdguard", "check", "cat .env"]
    subprocess.run(argv, stdout=theirs, env=os.environ | environ)
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
