"""Compares a verdict, and any rewrite, with what the real programs do in the sandbox."""

import subprocess

from tests.support import oracle, sample


def label(place, command):
    """pass, narrow, deny or ask."""
    judgement = place.judge(command)
    return "narrow" if judgement.rewrite else str(judgement.verdict)


def lines_lost(place, command):
    """The harmless lines that the rewrite no longer prints. It must print no others or leak."""
    rewrite = place.judge(command).rewrite
    before, after = oracle.run(place, command), oracle.run(place, rewrite.request.subject)
    assert before.breach, before.output
    assert not after.breach, rewrite.request.subject
    kept = {line for line in before.output.splitlines() if sample.CANARY not in line}
    assert set(after.output.splitlines()) <= kept, rewrite.request.subject
    return kept - set(after.output.splitlines())


def git(place, *steps):
    for step in steps:
        subprocess.run(["git", *step.split()], cwd=place.project, env=place.environ, check=True)
