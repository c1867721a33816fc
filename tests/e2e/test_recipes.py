"""The commands that the manual gives for containers and for completion."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.machine import claude_call, command_in
from tests.support.tools import require, unavailable

REPOSITORY = Path(__file__).parents[2]


def test_the_container_recipe_in_a_clean_home_and_the_cure_for_a_moved_interpreter(machine):
    manual = (REPOSITORY / "docs/hosts.md").read_text()
    recipe = manual.partition("<!-- container recipe -->\n```sh\n")[2].partition("```")[0]
    environ = os.environ | {"CMDGUARD_SOURCE": str(REPOSITORY), "PIP_RETRIES": "1"}
    command = ["sh", "-ec", recipe]
    done = subprocess.run(command, cwd=machine.home, env=environ, capture_output=True, text=True)
    if "No matching distribution" in done.stderr:
        unavailable("pip cannot reach a package index")
    assert done.returncode == 0, done.stdout + done.stderr
    hook = command_in(machine.settings("~/.claude/settings.json"))
    read = claude_call("Bash", command="cat .env")
    assert '"deny"' in machine.shell(hook, read).stdout

    for link in machine.path("~/.cmdguard/bin").glob("python*"):
        link.unlink()
        link.symlink_to("/gone/python")
    blocked = machine.shell(hook, read)
    assert blocked.returncode == 2
    subprocess.run(["sh", "-c", blocked.stderr.partition("Run: ")[2]], check=True)
    assert '"deny"' in machine.shell(hook, read).stdout


def test_bash_completes_commands_and_their_options(machine):
    script = """
        eval "$(cmdguard completion bash)"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _cmdguard_completion cmdguard
        echo "${COMPREPLY[@]}"
    """
    environ = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def completed(*words):
        command = [require("bash"), "-c", script, "bash", "cmdguard", *words]
        return subprocess.check_output(command, env=environ, text=True).split()

    assert completed("unin") == ["uninstall"]
    assert completed("init", "--agent", "co") == ["codex", "copilot"]
