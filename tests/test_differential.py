"""Composed commands run in real bash: the guard stops those that touch a secret, and no others.

CMDGUARD_TEST_SEEDS=200 runs 20,000 of them.
"""

import os
import random

import pytest

from cmdguard.engine import Verdict
from tests.support import oracle
from tests.support.compose import compose

COMMANDS_PER_SEED = 100
PROGRAMS = ("column", "gawk", "jq", "less", "node", "openssl", "perl", "python3", "rg", "rsync")
PROGRAMS += ("ruby", "strings", "xxd", "zip")


def disagreements(place, seed):
    rng = random.Random(seed)
    with oracle.sandbox(place) as run_in_shared_copy:
        for command in (compose(rng) for _ in range(COMMANDS_PER_SEED)):
            text = command.text
            real = oracle.run(place, text) if command.changes_files else run_in_shared_copy(text)
            verdict = place.judge(text).verdict
            if verdict is not (Verdict.DENY if real.breach else Verdict.PASS):
                yield "miss" if real.breach else "false alarm", text


@pytest.mark.parametrize("seed", range(int(os.environ.get("CMDGUARD_TEST_SEEDS", 4))))
def test_verdicts_agree_with_bash(shared_sample, seed):
    oracle.require_sandbox(*PROGRAMS)
    assert list(disagreements(shared_sample, seed)) == []
