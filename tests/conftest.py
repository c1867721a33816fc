"""Every test runs with a scratch home and a cleared environment."""

import os

import pytest

KEPT = ("PATH", "CI", "TMPDIR")


@pytest.fixture(autouse=True, scope="session")
def scratch_environment(tmp_path_factory):
    """`CMDGUARD_TEST_*` variables, which say where optional programs are, also stay."""
    for name in list(os.environ):
        if name not in KEPT and not name.startswith(("CMDGUARD_TEST_", "PIP_", "PYTEST_")):
            del os.environ[name]
    os.environ.update(HOME=str(tmp_path_factory.mktemp("home")), LANG="C.UTF-8")
