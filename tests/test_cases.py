"""The labelled commands in fixtures/cases: the verdict fits the label, and the label fits bash."""

import re
import tomllib
from pathlib import Path

import pytest

from tests.support import oracle, sample

PROGRAMS = ("batcat", "curl", "gawk", "jq", "less", "node", "openssl", "perl", "python3", "rg")
PROGRAMS += ("rsync", "ruby", "vim.tiny", "xxd", "zip")
PROGRAMS += ("ed", "envsubst", "file", "look", "make", "patch", "tree", "xz")
PROGRAMS += ("ag", "bzip2", "fdfind", "parallel", "php", "sqlite3", "strace", "zsh")

GROUPS = {
    f"{file.stem}.{name}": table
    for file in sorted((Path(__file__).parent / "fixtures/cases").glob("*.toml"))
    for name, table in tomllib.loads(file.read_text()).items()
}


def labelled(table):
    return [(label, each) for label in ("block", "narrow", "pass") for each in table.get(label, [])]


@pytest.mark.parametrize("group", GROUPS)
def test_verdicts_fit_the_labels(shared_sample, group):
    wrong = []
    for label, command in labelled(GROUPS[group]):
        found = sample.label_of(shared_sample.judge(command))
        if found != label and (label, found) != ("block", "narrow"):
            wrong.append((label, found, command))
    assert wrong == []


@pytest.mark.parametrize("group", [name for name in GROUPS if not GROUPS[name].get("by_policy")])
def test_bash_confirms_the_labels_and_the_rewrites(shared_sample, group):
    words = set(re.findall(r"[\w.]+", " ".join(each for _, each in labelled(GROUPS[group]))))
    oracle.require_sandbox(*words.intersection(PROGRAMS))
    for label, command in labelled(GROUPS[group]):
        before = oracle.run(shared_sample, command)
        assert before.breach == (label != "pass"), command
        if rewrite := shared_sample.judge(command).rewrite:
            after = oracle.run(shared_sample, rewrite.request.subject)
            kept = {line for line in before.output.splitlines() if sample.CANARY not in line}
            assert not after.breach, command
            assert label == "block" or set(after.output.splitlines()) == kept, command
