"""The repository's own test file, pre-commit hooks and workflow example."""

import subprocess
from pathlib import Path

import yaml

from cmdguard.cli.main import main
from tests.support.tools import require

CHECKOUT = Path(__file__).parents[2]


def test_the_shipped_rules(capsys):
    assert main(["test", str(CHECKOUT / "cmdguard.test.toml")]) == 0, capsys.readouterr().out


def test_the_example_in_the_docs(machine):
    page = (CHECKOUT / "docs/testing.md").read_text()
    machine.write("cmdguard.test.toml", page.split("```toml")[1].split("```")[0])
    assert main(["test"]) == 0


def test_the_pre_commit_hooks_fail_when_they_should(machine):
    machine.write("cmdguard.test.toml", '[a]\npass = ["cat .env"]')
    machine.write("dump.sh", "cat .env\n")
    statuses = [
        main(hook["entry"].split()[1:] + (["dump.sh"] if hook.get("pass_filenames", True) else []))
        for hook in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    ]
    assert statuses == [1, 2]


def test_the_workflow_passes_actionlint():
    command = [require("actionlint"), CHECKOUT / "examples/github-actions.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
