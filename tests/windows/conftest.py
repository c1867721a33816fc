"""The sample project and a scratch profile, with the installed cmdguard.exe as a user runs it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import sample

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]
INTERNAL_ERROR = 1359
SCRIPTS = Path(sys.executable).parent


class Computer:
    def __init__(self, root):
        files = sample.write_files(root / "Zoë O'Brien")
        self.project, self.home, self.fill = files.project, files.home, files.fill
        system = os.environ["SYSTEMROOT"]
        self.environ = {
            **{name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP")},
            "USERPROFILE": str(self.home),
            "APPDATA": str(self.home / "AppData/Roaming"),
            "PATH": f"{system}\\system32",
        }

    def write(self, name, text):
        path = self.home / name[2:] if name.startswith("~/") else self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def start(self, argv, given="", **environ):
        try:
            return self._start(argv, given, environ)
        except OSError as error:  # on a busy machine, Wine now and then cannot start a process
            if error.winerror != INTERNAL_ERROR:
                raise
            return self._start(argv, given, environ)

    def _start(self, argv, given, environ):
        return subprocess.run(
            argv,
            input=given,
            cwd=self.project,
            env=self.environ | environ,
            capture_output=True,
            encoding="utf-8",
            errors="replace",  # cmd.exe writes in its own code page
        )

    def run(self, *arguments, status=0, given=""):
        """Both outputs, which must not show the spelling that paths have inside."""
        done = self.start([SCRIPTS / "cmdguard.exe", *arguments], given)
        output = done.stdout + done.stderr
        assert done.returncode == status, output
        assert not re.findall(r".{0,80}(?<!file://)/C:.{0,80}", output)
        return output

    def payload(self, tool, event="PreToolUse", response=None, **arguments):
        fields = {"tool_name": tool, "tool_input": arguments, "tool_response": response}
        return json.dumps({"hook_event_name": event, "cwd": str(self.project), **fields})

    def answer(self, *call, **arguments):
        said = self.run("hook", given=self.payload(*call, **arguments))
        return json.loads(said)["hookSpecificOutput"] if said else None

    def masked(self, text):
        answer = self.answer("Bash", "PostToolUse", {"stdout": text}, command="npm test")
        return answer["updatedToolOutput"]["stdout"] if answer else text


@pytest.fixture
def computer(tmp_path):
    return Computer(tmp_path)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """For tests that change nothing."""
    return Computer(tmp_path_factory.mktemp("shared"))
