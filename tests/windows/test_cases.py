"""The labelled commands get the same verdicts as elsewhere."""

import os
import re
import tomllib
from pathlib import Path

import pytest

from cmdguard.engine import Guard, Request, Setup, Tool
from tests.support import sample

FIXTURES = Path(__file__).parents[1] / "fixtures"
FILES = dict.fromkeys(sorted(FIXTURES.glob("cases/*.toml")), Tool.BASH)
FILES[FIXTURES / "powershell.toml"] = Tool.POWERSHELL
# Wine makes no links, and has no git to say that a script is the project's own.
NEEDS_MORE = r"\bgit\b|\blinks\b|\| python3 src/"


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_verdicts_fit_the_labels(tmp_path, file):
    place, wrong = sample.write_files(tmp_path), []
    (place.project / ".git").mkdir()
    guard = Guard(Setup({"USERPROFILE": str(place.home), "TEMP": os.environ["TEMP"]}))
    for table in tomllib.loads(file.read_text("utf-8")).values():
        for label in ("block", "narrow", "pass"):
            for command in table.get(label, []):
                if re.search(NEEDS_MORE, command):
                    continue
                request = Request(place.fill(command), str(place.project), FILES[file])
                found = sample.label_of(guard.judge(request))
                if found != label and (label, found) != ("block", "narrow"):
                    wrong.append((label, found, command))
    assert not wrong, "\n".join(map(str, wrong))
