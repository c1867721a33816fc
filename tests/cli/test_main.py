"""Whatever is mistyped or missing, the message names the cause."""

import os
import subprocess
import sys

import pytest

from cmdguard.cli.main import main
from tests.support.machine import Machine


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    return Machine.build(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["stauts"], "Did you mean 'status'?"),
        (["check", "cat", "a b"], """cmdguard check 'cat '"'"'a b'"'"''"""),
        (["check", "--read", ""], "--read needs a file to read"),
        (["sync"], "unknown key `protekt`"),
        (["exempt", ".env"], "exemptions.json: is damaged"),
    ],
)
def test_a_users_error(machine, capsys, args, message):
    machine.write("cmdguard.toml", "protekt = []\n")
    machine.write("~/.local/state/cmdguard/exemptions.json", "{")
    assert main(args) == 3
    errors = capsys.readouterr().err
    assert message in errors
    assert "Traceback" not in errors


def test_a_deleted_folder(machine, capsys, monkeypatch):
    machine.path("gone").mkdir()
    monkeypatch.chdir("gone")
    machine.path("gone").rmdir()
    assert main(["status"]) == 3
    assert capsys.readouterr().err == "cmdguard: the current folder no longer exists\n"


@pytest.mark.parametrize(
    ("arguments", "status"), [("check 'cat .env' >&-", 2), ("check <&-", 0), ("run false >&-", 1)]
)
def test_a_closed_stream(arguments, status):
    script = f'"$0" -m cmdguard {arguments}'
    done = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize("arguments", [["check", "ls"], ["--help"]])
def test_a_full_disk(arguments):
    if not os.path.exists("/dev/full"):
        pytest.skip("only Linux has /dev/full")
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "cmdguard", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3
    assert done.stderr.count("No space left") == 1
