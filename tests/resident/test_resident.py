"""The resident process may change the speed, and never an answer."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from cmdguard.model import places
from cmdguard.resident import control
from tests.support.sample import CANARY
from tests.support.tools import require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the tests look into /proc")

# Says whether the hook's own process had to load the engine.
START = """
import sys, posix
sys.path.insert(0, sys.argv.pop())
leave = posix._exit
def report(status):
    print("alone" if "cmdguard.hook.main" in sys.modules else "served", file=sys.stderr, flush=True)
    leave(status)
posix._exit = report
from cmdguard.__main__ import main
main()
"""
OWN_PROCESSES = ("--unshare-pid", "--as-pid-1", "--proc", "/proc")  # which all end with the hook
SLOW = "for a in {1..140}; do for b in {1..140}; do x=$(echo $a$b | cat); done; done; cat .env"


class Site:
    def __init__(self, sample):
        self.sample, self.python = sample, sys.executable
        self.environ = {**sample.environ, "CMDGUARD_RESIDENT": "1"}
        self.folder = Path(places.state_folder(self.environ), "resident")
        self.install = os.path.dirname(places.PACKAGE)

    def begin(self, command="cat .env", prefix=(), event="PreToolUse", **environ):
        payload = {
            "hook_event_name": event,
            "cwd": str(self.sample.project),
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_response": {"stdout": command},
        }
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        argv = [*prefix, self.python, "-I", "-c", START, "hook", self.install]
        process = subprocess.Popen(
            argv, cwd=self.sample.project, env=self.environ | environ, text=True, **pipes
        )
        process.stdin.write(json.dumps(payload))
        process.stdin.close()
        return process

    def call(self, *arguments, **options):
        return finish(self.begin(*arguments, **options))

    def resident(self):
        return eventually(lambda: control.running(self.environ))[0]

    def processes(self):
        found = []
        for each in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if os.fsencode(self.folder) in each.read_bytes():
                    found.append(int(each.parent.name))
        return found


def finish(process):
    """The answer, and which process gave it."""
    with process:
        answer, where = process.stdout.read(), process.stderr.read()
    assert process.returncode == 0
    return answer, where.strip()


def eventually(probe):
    for _ in range(1200):
        if found := probe():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


@pytest.fixture
def site(own_sample):
    made = Site(own_sample)
    yield made
    control.stop(made.environ)
    eventually(lambda: not made.processes() or control.stop(made.environ))


@pytest.fixture
def denial(site):
    """The answer of a first call, which leaves the resident process running."""
    answer, where = site.call()
    assert ("deny" in answer, where) == (True, "alone")
    site.resident()
    return answer


def test_it_gives_the_same_answers_and_keeps_nothing(site, denial):
    assert site.call() == (denial, "served")
    calls = [
        (("grep -r KEY .",), {}),
        (('cat "$FILE"',), {"FILE": ".env"}),
        (('cat "$FILE"',), {}),
        ((f"{CANARY}_root",), {"event": "PostToolUse"}),
    ]
    for arguments, options in calls:
        alone, where = site.call(*arguments, CMDGUARD_RESIDENT="0", **options)
        assert (where, site.call(*arguments, **options)) == ("alone", (alone, "served"))
    assert b"FILE" not in Path(f"/proc/{site.resident()}/environ").read_bytes()
    (site.sample.project / ".cmdguardignore").write_text("Makefile\n")
    assert "deny" in site.call("cat Makefile")[0]


def test_switched_off_it_is_never_started(site):
    assert site.call(CMDGUARD_RESIDENT="0")[1] == "alone"
    assert not site.folder.exists()


@pytest.mark.parametrize("is_the_link", [False, True])
def test_only_its_user_can_reach_it(site, denial, is_the_link):
    folder = next(site.folder.iterdir()) if is_the_link else site.folder
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o755)
    assert site.call() == (denial, "alone")


def test_a_socket_put_in_its_place_is_sent_nothing(site, denial, monkeypatch):
    """An agent's sandbox may let commands write in the temporary folder."""
    monkeypatch.chdir(next(site.folder.iterdir()))
    with socket.socket(socket.AF_UNIX) as other:
        other.bind("other")
        other.listen()
        other.setblocking(False)
        os.rename("other", "socket")
        site.call()
        with other.accept()[0] as line:
            assert line.recv(1) == b""


def test_the_home_folder_can_be_copied_and_its_end_leaves_nothing(site, denial, tmp_path):
    shutil.copytree(site.folder.parent, tmp_path / "copied-state", symlinks=True)
    private = next(site.folder.iterdir()).resolve()
    shutil.rmtree(site.folder)
    eventually(lambda: not site.processes())
    assert not private.exists()


def test_a_hook_among_other_mounts_does_not_use_it(site, denial):
    prefix = [require("bwrap"), "--dev-bind", "/", "/", *OWN_PROCESSES]
    assert site.call(prefix=prefix) == (denial, "alone")


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_fault_in_the_middle_of_a_call(site, denial, fault):
    resident = site.resident()
    eventually(lambda: len(site.processes()) == 2)
    (child,) = set(site.processes()) - {resident}
    hook = site.begin(SLOW)
    eventually(lambda: len(site.processes()) == 3)  # the next child is forked once a call is taken
    os.kill(child, fault)
    answer, where = finish(hook)
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGKILL)
    assert ('"deny"' in answer, where) == (True, "alone")


def test_a_long_call_is_waited_for(site, denial):
    answer, where = site.call(SLOW)
    assert ('"deny"' in answer, where) == (True, "served")


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_stopped_one_is_replaced(site, denial, fault):
    old = site.resident()
    eventually(lambda: len(site.processes()) == 2)
    os.killpg(old, fault)
    for each in site.folder.iterdir():
        os.utime(each, (1, 1), follow_symlinks=False)
    try:
        assert site.call() == (denial, "alone")
        assert site.resident() != old
    finally:
        with suppress(ProcessLookupError):
            os.killpg(old, signal.SIGCONT)
    assert site.call() == (denial, "served")


def test_what_a_killed_container_left_is_cleared_away(site, tmp_path):
    (left := tmp_path / "left").mkdir()
    site.folder.mkdir(0o700, parents=True, exist_ok=True)
    (link := site.folder / "other").symlink_to(left)
    os.utime(link, (1, 1), follow_symlinks=False)
    site.call()
    eventually(lambda: not link.is_symlink() and not left.exists())


def test_it_ends_when_its_install_changes(site, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "v"], check=True)
    (libraries,) = (tmp_path / "v/lib").glob("*/site-packages")
    (libraries / "others.pth").write_text(
        "\n".join(each for each in sys.path if "-packages" in each)
    )
    shutil.copytree(places.PACKAGE, libraries / "cmdguard")
    shutil.copytree(places.RULES, libraries / "cmdguard/rules", dirs_exist_ok=True)
    site.python, site.install = tmp_path / "v/bin/python", libraries
    site.call()
    old = site.resident()
    assert site.call("cat Makefile") == ("", "served")
    rules = libraries / "cmdguard/rules/secrets.toml"
    rules.write_text(rules.read_text().replace("protect = [", 'protect = ["//**/Makefile",'))
    answer, where = site.call("cat Makefile")
    assert ("deny" in answer, where) == (True, "alone")
    eventually(lambda: old not in site.processes())


def test_twenty_hooks_at_once_leave_one(site):
    with ThreadPoolExecutor(20) as pool:
        answers = {answer for answer, _ in pool.map(lambda _: site.call(), range(20))}
    assert len(answers) == 1
    assert "deny" in answers.pop()
    site.resident()
    eventually(lambda: len(site.processes()) == 2)


def test_a_full_disk(site):
    state = site.folder.parent
    state.mkdir(parents=True, exist_ok=True)
    fill = f'cat /dev/zero > {state}/full 2> /dev/null; exec "$@"'
    small = ["--dev-bind", "/", "/", "--size", "4096", "--tmpfs", str(state)]
    prefix = [require("bwrap"), *small, *OWN_PROCESSES, "sh", "-c", fill, "sh"]
    answer, where = site.call(prefix=prefix)
    assert ("deny" in answer, where) == (True, "alone")


def test_it_ends_when_idle(site):
    serve = "import sys, cmdguard.resident.server as s; s.IDLE_SECONDS = 1; s.main(*sys.argv[1:])"
    start = f"""
import sys, cmdguard.resident.control as control
control._SERVE = {serve!r}
control.start(sys.argv[1].encode(), replacing=False)
"""
    subprocess.run([sys.executable, "-c", start, site.folder], env=site.environ, check=True)
    assert list(site.folder.iterdir())
    eventually(lambda: not site.processes())
    assert not list(site.folder.iterdir())


def test_the_registered_hook_uses_it_and_status_and_uninstall_know_it(site):
    def run(*words, **options):
        project, environ = site.sample.project, site.environ
        return subprocess.run(
            words, cwd=project, env=environ, capture_output=True, text=True, **options
        )

    own = (sys.executable, "-m", "cmdguard")
    run(*own, "init", "--yes", "--agent", "claude", check=True)
    settings = json.loads((site.sample.project / ".claude/settings.local.json").read_text())
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": "cat .env"}})
    first = run("sh", "-c", command, input=payload)
    resident = site.resident()
    assert "deny" in first.stdout
    assert run("sh", "-c", command, input=payload).stdout == first.stdout
    assert site.call()[1] == "served"
    status = " ".join(run(*own, "status").stdout.split())
    assert f"Resident process {resident} " in status and "Masked .env: API_KEY" in status
    run(*own, "uninstall", check=True)
    eventually(lambda: not site.processes())
