"""An ordinary day in four kinds of project: nothing is stopped, and few searches are rewritten."""

import subprocess
import tomllib
from pathlib import Path

import pytest

from cmdguard.engine import Verdict
from tests.support.sample import Sample
from tests.support.tools import require

DAYS = sorted((Path(__file__).parent / "fixtures/days").glob("*.toml"))


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        (root / name).chmod(0o755 if text.startswith("#!") else 0o644)


def build(root, day):
    """The project, with a worktree beside it that has copies of its secrets."""
    place = Sample(root)
    place.home.mkdir()
    write(place.project, day["tracked"])
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.com")
    for step in ("init -b main", "add -A", "commit -m first", "worktree add ../topic"):
        argv = ["git", *identity, *step.split()]
        subprocess.run(argv, cwd=place.project, env=place.environ, check=True, capture_output=True)
    write(place.project, day["secrets"] | day["generated"])
    write(root / "topic", day["secrets"])
    return place


@pytest.mark.parametrize("file", DAYS, ids=lambda file: file.stem)
def test_a_working_day(tmp_path, file):
    require("git")
    day = tomllib.loads(file.read_text())
    place = build(tmp_path.resolve(), day)
    judged = {command: place.judge(command) for command in day["untouched"] + day["narrowed"]}
    stopped = {
        command: judgement.findings[0].summary
        for command, judgement in judged.items()
        if judgement.verdict > Verdict.PASS and not judgement.rewrite
    }
    assert len(judged) >= 50
    assert stopped == {}
    assert [command for command in judged if judged[command].rewrite] == day["narrowed"]
    for secret in day["secrets"]:
        assert place.judge(f"cat {secret}").verdict is Verdict.DENY
