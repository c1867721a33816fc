"""Optional programs: a test skips without them, except in CI, which installs them all."""

import os
import shutil

import pytest


def unavailable(reason):
    if os.environ.get("CMDGUARD_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(*programs):
    """The path of the first program, once all are found."""
    found = [shutil.which(program) for program in programs]
    if not all(found):
        unavailable(f"{programs[found.index(None)]} is not installed")
    return found[0]
