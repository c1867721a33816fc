"""The real Codex, after `cmdguard init`."""

import pytest

from tests.support.agents import approve_codex_hooks, run_codex
from tests.support.machine import CANARY


def shell(command, **more):
    return "exec_command", {"cmd": command, **more}


@pytest.mark.parametrize("scope", [[], ["--user"]], ids=str)
def test_secrets_never_reach_the_model(machine, scope):
    machine.write("src/show.py", "print(open('.env').read())\n")
    machine.git("add", "src")
    machine.run("init", "--agent=codex", *scope)
    approve_codex_hooks(machine.project, machine.home)
    machine.run("status")
    calls = [
        shell("cat .env"),
        shell("cat server.key", workdir=f"{machine.project}/certs"),
        shell("bash", tty=True),
        shell("cmdguard trust"),
        ("apply_patch", "*** Begin Patch\n*** Delete File: .env\n*** End Patch\n"),
        shell("python3 src/show.py"),
        shell("cat README.md"),
    ]
    run = run_codex(machine.project, machine.home, calls)
    *refused, masked, readme = run.results
    assert CANARY not in run.sent
    assert all("blocked by PreToolUse hook" in result for result in refused)
    assert machine.path(".env").exists()
    assert "API_TOKEN=" in masked
    assert "Set API_TOKEN first." in readme


def test_status_agrees_with_codex_that_a_changed_hook_is_skipped(machine):
    machine.run("init", "--agent=codex")
    approve_codex_hooks(machine.project, machine.home)
    hooks = machine.path(".codex/hooks.json")
    hooks.write_text(hooks.read_text().replace('"timeout": 30', '"timeout": 31'))
    assert "not approved" in machine.run("status", status=1)
    assert CANARY in run_codex(machine.project, machine.home, [shell("cat .env")]).sent
