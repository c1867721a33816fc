"""`init` and `uninstall`."""

import json
import os
import pty
import subprocess
import sys

import pytest

from cmdguard.agents.common.registration import all_agents
from cmdguard.agents.common.settings import InstallError
from cmdguard.install.ledger import Ledger
from cmdguard.model.places import state_folder
from tests.support.machine import command_in

EVERY_AGENT = [f"--agent={name}" for name in all_agents()]
LOCAL = ".claude/settings.local.json"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo cmdguard é"}]}
CROWDED = {"model": "x", "hooks": {"PreToolUse": [THEIRS], "PostToolUse": [], "Stop": [THEIRS]}}
SAVED = {
    LOCAL: "\ufeff" + json.dumps(CROWDED, indent="\t").replace("\n", "\r\n"),
    ".claude/settings.json": '{"hooks":{},"permissions":{"deny":["Read(x)"]}}',
    ".codex/hooks.json": json.dumps(CROWDED, indent=4, ensure_ascii=False) + "\n",
    ".gemini/settings.json": '// Ours\n{\n  "theme": "dark" // for now\n}\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {"preToolUse": [{"command": "x"}]}\n}',
    ".github/hooks/other.json": "{}",
    ".factory/settings.json": json.dumps(CROWDED),
    "~/.factory/hooks.json": json.dumps(CROWDED["hooks"]),
    ".qwen/settings.json": "// Ours\n{}",
    "~/.claude/settings.json": json.dumps(CROWDED),
    "~/.gemini/settings.json": "{}\n",
    "~/.codex/hooks.json": "",
    ".git/info/exclude": "no-last-newline",
    "cmdguard.toml": '\ufeffprotect = ["a"]\r\n[verdicts]\r\nload = "deny"',
}
SCOPES = [[], ["--team"], ["--user"]]


@pytest.mark.parametrize("files", [{}, SAVED], ids=["fresh", "crowded"])
@pytest.mark.parametrize("scope", SCOPES, ids=str)
def test_init_is_idempotent_and_uninstall_restores_every_byte(machine, files, scope):
    for name, text in files.items():
        machine.write(name, text)
    before = machine.files()
    machine.run("init", *EVERY_AGENT, *scope, "--mode=gitignore")
    after = machine.files()
    assert after != before
    assert "Already set up" in machine.run("init", *EVERY_AGENT, *scope, "--mode=gitignore")
    assert machine.files() == after
    machine.run("uninstall", *(scope if "--user" in scope else ()))
    assert machine.files() == before
    assert not [path for path in machine.path("~/.local").rglob("*") if path.is_file()]


def test_other_hooks_stay_also_when_they_came_later(machine):
    machine.write(LOCAL, CROWDED)
    machine.run("init")
    settings = machine.settings()
    assert settings["hooks"]["PreToolUse"][0] == THEIRS
    settings["hooks"]["UserPromptSubmit"][0]["hooks"] += THEIRS["hooks"]
    machine.write(LOCAL, settings)
    machine.write(".cmdguardignore", "mine\n")
    machine.run("uninstall")
    later = {"UserPromptSubmit": [{"hooks": THEIRS["hooks"]}]}
    assert machine.settings() == CROWDED | {"hooks": CROWDED["hooks"] | later}
    assert machine.path(".cmdguardignore").read_text() == "mine\n"


def test_the_mod_leaves_with_the_last_project(machine, monkeypatch):
    mod, other = machine.path("~/.claude/skills/cmdguard-mask"), machine.path("~/other")
    other.mkdir()
    steps = [(machine.project, "init"), (other, "init"), (other, "init --user")]
    steps += [(other, "uninstall"), (machine.project, "uninstall"), (other, "uninstall --user")]
    for folder, command in steps:
        monkeypatch.chdir(folder)
        machine.run(*command.split())
        assert mod.exists() == (command != "uninstall --user")


@pytest.mark.parametrize("record", ["of today", "of 0.1.0", "of a renamed project"])
def test_another_projects_launcher_stays(machine, monkeypatch, record):
    machine.run("init", "--agent=cursor")
    ledger = machine.settings("~/.local/state/cmdguard/installed.json")
    if record == "of 0.1.0":  # it lists no commands for a file that it made
        for addition in ledger["files"].values():
            addition["commands"] = []
        machine.write("~/.local/state/cmdguard/installed.json", ledger)
    monkeypatch.chdir(machine.write("~/other/README.md", "").parent)
    if record == "of a renamed project":
        machine.project.rename(machine.home / "renamed")
    machine.run("init", "--agent=cursor")
    machine.run("uninstall")
    assert machine.path("~/.local/state/cmdguard/bin/cmdguard").exists()


def test_an_old_entry_is_replaced(machine):
    machine.run("init")
    current = machine.settings()
    machine.write(LOCAL, machine.path(LOCAL).read_text().replace(sys.executable, "/gone/python"))
    machine.run("init")
    assert machine.settings() == current


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (LOCAL, '{"a": 1,}', "not valid JSON"),
        (LOCAL, "[]", "JSON object"),
        (LOCAL, '{"hooks": []}', "`hooks` that is not an object"),
        (LOCAL, '{"hooks": {"PreToolUse": null}}', "not an array"),
        (LOCAL, "// no\n{}", "comments"),
        (LOCAL, "{}".encode("utf-16"), "UTF-8"),
        (".codex/hooks.json", "\ufeff{}", "byte order mark"),
        (".pi/extensions/cmdguard.js", "// mine", "in the way"),
        (".codex", "", "needs a folder"),
        ("~/.local/state/cmdguard/installed.json", '{"format": 2}', "newer"),
    ],
)
def test_a_bad_file_stops_everything(machine, name, content, cause):
    path = machine.write(name, content)
    before = machine.files()
    message = machine.run("init", *EVERY_AGENT, status="error")
    assert str(path) in message
    assert cause in message
    assert machine.files() == before


@pytest.mark.parametrize("name", [".codex", ".codex/hooks.json"])
def test_a_read_only_place_stops_everything(machine, monkeypatch, name):
    machine.write(".codex/hooks.json", "{}")
    before, access = machine.files(), os.access

    def access_as_a_user(path, mode, **options):  # root may write anywhere
        return (path, mode) != (machine.path(name), os.W_OK) and access(path, mode, **options)

    monkeypatch.setattr("cmdguard.model.native.access", access_as_a_user)
    assert f"{name} is read-only" in machine.run("init", *EVERY_AGENT, status="error")
    assert machine.files() == before


def test_a_file_keeps_its_owner(machine):
    path = machine.write(LOCAL, "{}")
    owner = os.geteuid() or 1234  # only root can write for another user
    os.chown(path, owner, -1)
    machine.run("init")
    assert path.stat().st_uid == owner


def test_init_tells_of_a_broken_policy(machine):
    machine.write("cmdguard.toml", "protekt = []\n")
    assert "did you mean `protect`? Repair" in machine.run("init")


@pytest.mark.parametrize("name", [".cmdguardignore", "cmdguard.toml", "~/.gemini/settings.json"])
def test_uninstall_is_not_stopped_by_a_file_that_it_leaves_alone(machine, name):
    machine.run("init", "--agent=claude")
    path = machine.write(name, "saved by PowerShell".encode("utf-16"))
    machine.run("uninstall")
    assert path.exists()
    assert not machine.path(LOCAL).exists()


def test_a_link_and_its_mode_are_kept(machine):
    target = machine.write("~/dotfiles/claude.json", "{}\n")
    target.chmod(0o600)
    machine.path("~/.claude").mkdir()
    machine.path("~/.claude/settings.json").symlink_to(target)
    machine.run("init", "--user")
    assert "hooks" in machine.settings("~/dotfiles/claude.json")
    machine.run("uninstall", "--user")
    assert machine.path("~/.claude/settings.json").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("{}\n", 0o600)


@pytest.mark.parametrize("scope", [[], ["--team"]], ids=str)
@pytest.mark.parametrize("local_is_tracked", [False, True])
def test_nothing_that_git_would_commit_names_this_machine(machine, scope, local_is_tracked):
    if local_is_tracked:
        machine.git("add", machine.write(LOCAL, "{}"))
    machine.run("init", *EVERY_AGENT, *scope)
    machine.git("add", ".")
    staged = machine.git("diff", "--cached")
    assert "cmdguard hook" in staged
    assert not any(str(path) in staged for path in (sys.prefix, machine.home, machine.project))


def test_the_personal_policy_stays_out_of_git(machine):
    machine.run("init", "--agent=cursor")
    machine.write("cmdguard.local.toml", "")
    assert "cmdguard.local.toml" not in machine.git("status", "--short")
    machine.run("uninstall")
    assert "cmdguard.local.toml" not in machine.git("status", "--short")


def test_with_no_temporary_folder(machine, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(machine.home / "gone"))
    assert "TMPDIR" in machine.run("init", status="error")


def test_an_interpreter_whose_path_is_not_utf8_locks_nobody_out(machine, monkeypatch):
    monkeypatch.setattr(sys, "executable", os.fsdecode(b"/caf\xe9/python"))
    before = machine.files()
    assert "not UTF-8" in machine.run("init", status="error")
    assert machine.files() == before


def test_agents_are_found_by_their_traces(machine):
    machine.write("GEMINI.md", "")
    machine.path("~/.codex").mkdir()
    output = machine.run("init")
    assert "Agents: Codex, Gemini CLI\n" in output
    assert "/hooks" in output
    assert not machine.path(".claude").exists()


def test_from_a_subfolder_the_project_is_set_up(machine, monkeypatch):
    monkeypatch.chdir("src")
    machine.run("init")
    handler = machine.settings()["hooks"]["PreToolUse"][0]["hooks"][0]
    assert (handler["onFailure"], handler["timeout"]) == ("block", 30)


def test_the_home_folder_is_no_project(machine, monkeypatch):
    monkeypatch.chdir(machine.home)
    assert "--user" in machine.run("init", status="error")


def test_a_dry_run_shows_what_the_mode_would_protect(machine):
    machine.write(".gitignore", "notes.txt\n")
    machine.write("notes.txt", "")
    before = machine.files()
    assert "notes.txt" not in machine.run("init", "--dry-run")
    output = machine.run("init", "--dry-run", "--mode=gitignore")
    assert all(text in output for text in (".env", "notes.txt", f"create  {LOCAL}"))
    assert machine.files() == before


@pytest.mark.parametrize("mode", ["standard", "manual"])
def test_the_mode_can_be_changed_back(machine, mode):
    machine.run("init", "--mode=gitignore")
    machine.run("init", f"--mode={mode}")
    assert not machine.path("cmdguard.toml").exists()
    machine.write("cmdguard.toml", "gitignore = true\n")
    assert "gitignore = false" in machine.run("init", "--mode=manual", status="error")


def test_manual_mode_against_the_users_own_needs_trust(machine):
    machine.run("init", "--user", "--mode=gitignore")
    assert "cmdguard trust" in machine.run("init", "--mode=manual")
    assert machine.path("cmdguard.toml").read_text() == "gitignore = false\n"


def test_the_starter_tests_pass(machine):
    machine.run("init")
    machine.run("test", status=0)


def test_on_a_terminal_it_asks(machine):
    machine.write(".aiignore", "notes.txt\n")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"gitignore\ny\ny\n")
    command = [sys.executable, "-m", "cmdguard", "init", "--agent=claude"]
    subprocess.run(command, stdin=terminal, stdout=terminal, check=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    lines = set(machine.path("cmdguard.toml").read_text().splitlines())
    assert lines == {"gitignore = true", 'ignore_files = [".aiignore"]'}
    assert command_in(machine.settings())


@pytest.mark.parametrize("command", [["uninstall"], ["init", "--mode=gitignore"]], ids=str)
def test_a_line_that_was_commented_out_is_left_whole(machine, command):
    machine.write("cmdguard.toml", 'protect = ["notes.txt"]\n')
    machine.run("init", "--mode=gitignore")
    edited = "# " + machine.path("cmdguard.toml").read_text()
    machine.write("cmdguard.toml", edited)
    machine.run(*command)
    assert machine.path("cmdguard.toml").read_text().endswith(edited)


def test_settings_that_change_while_it_asks_are_not_overwritten(machine, monkeypatch):
    approved = {"permissions": {"allow": ["Bash(ls)"]}}
    monkeypatch.setattr(
        "cmdguard.cli.setup.show_changes", lambda *_: bool(machine.write(LOCAL, approved))
    )
    assert "changed in the meantime" in machine.run("init", status="error")
    assert machine.settings() == approved


def test_runs_in_many_projects_at_once_lose_no_record(machine):
    projects = [machine.write(f"../app{at}/.git/HEAD", "").resolve().parents[1] for at in range(4)]
    command = [sys.executable, "-m", "cmdguard", "init", "--agent=claude"]
    pipe = subprocess.PIPE
    runs = [subprocess.Popen(command, cwd=each, stdout=pipe, stderr=pipe) for each in projects]
    assert [run.communicate()[1] for run in runs] == [b""] * len(runs)
    ledger = Ledger(state_folder(os.environ))
    assert {str(each / LOCAL) for each in projects} <= ledger.additions.keys()


def test_a_plan_keeps_the_records_that_were_made_since(machine):
    first, second, third = (Ledger(machine.home) for _ in range(3))
    first.add_file(machine.path("a"), "a")
    second.add_file(machine.path("b"), "b")
    third.drop_file(machine.path("README.md"))
    first.apply()
    second.apply()
    with pytest.raises(InstallError, match="changed in the meantime"):
        third.apply()  # the others may need what it would delete
    assert Ledger(machine.home).additions.keys() == {str(machine.path(name)) for name in "ab"}


def test_uninstall_in_the_home_folder_leaves_the_users_hooks(machine, monkeypatch):
    machine.run("init", "--user", *EVERY_AGENT)
    before = machine.files()
    monkeypatch.chdir(machine.home)
    assert "uninstall --user" in machine.run("uninstall")
    assert machine.files() == before


def test_a_team_gets_the_mode_that_its_lead_already_has(machine):
    machine.run("init", "--user", "--mode=gitignore")
    machine.run("init", "--team", "--mode=gitignore")
    assert machine.path("cmdguard.toml").read_text() == "gitignore = true\n"
