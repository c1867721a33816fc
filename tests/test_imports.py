"""Pins what the hook imports, since importing is most of its time."""

import json
import subprocess
import sys

import pytest

LISTING = """
import binascii, collections, enum, functools, gc, itertools, json, marshal, os, re, stat, sys, time
import __future__, encodings.utf_8_sig
allowed = set(sys.modules)
from cmdguard.hosts.hook import main
main()
print(*set(sys.modules) - allowed, file=sys.stderr)
"""
ANALYSER = {"engine", "hosts", "model", "policy", "programs", "shell", "syntax"}
MASKER = {"engine", "hosts", "model", "policy", "secrets"}


def imported(place, event, command):
    """The modules beyond those that any Python program with `re` and `json` has."""
    payload = {
        "hook_event_name": event,
        "cwd": str(place.project),
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_response": {"stdout": "an ordinary line of output", "stderr": ""},
    }
    for _cache_is_warm in (False, True):
        done = subprocess.run(
            [sys.executable, "-I", "-c", LISTING],
            input=json.dumps(payload),
            capture_output=True,
            text=True,
            env=place.environ,
            check=True,
        )
    return set(done.stderr.split()) - {"cmdguard"}


@pytest.mark.parametrize(
    ("event", "command", "layers", "others", "most"),
    [
        ("PreToolUse", "npm test", ANALYSER, set(), 90),
        ("PreToolUse", "cd src && grep -n x app.py | head -5 > /dev/null", ANALYSER, set(), 100),
        ("PreToolUse", "git status && git log --oneline -3", ANALYSER, set(), 100),
        (
            "PreToolUse",
            "python3 -c 'print(open(\"Makefile\"))'",
            ANALYSER,
            {"_ast", "warnings"},
            110,
        ),
        ("PreToolUse", "cat .env", ANALYSER, {"shlex"}, 100),
        ("PostToolUse", "npm test", MASKER, set(), 50),
    ],
)
def test_the_hook_imports_only(shared_sample, event, command, layers, others, most):
    modules = imported(shared_sample, event, command)
    own = {name for name in modules if name.startswith("cmdguard.")}
    assert modules - own == others
    assert {name.split(".")[1] for name in own} == layers
    assert len(own) <= most
