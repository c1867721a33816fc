"""Each command, as cmdguard.exe."""

import json
import os
import subprocess
import sys
import time

from tests.support.linting import jsonl, result, transcript
from tests.support.sample import CANARY
from tests.support.tokens import made_up
from tests.windows.conftest import SCRIPTS

SLOW_HOOK = """
import sys, time
from cmdguard.hook import calls, main
main.ALARM_SECONDS = 1
calls.judge = lambda *_: {}
sys.exit(main.main())
"""


def test_the_hook_denies_narrows_and_logs(computer):
    assert computer.answer("Bash", command="cat README.md") is None
    denied = computer.answer("Read", file_path=str(computer.project / ".env"))
    assert denied["permissionDecision"] == "deny"
    narrowed = computer.answer("Bash", command=f'grep -r API_KEY "{computer.project}"')
    assert "--exclude" in narrowed["updatedInput"]["command"]
    assert ".env" in computer.answer("Grep", path=str(computer.project))["updatedInput"]["glob"]
    assert "would read `.env`" in computer.run("log")
    assert "not JSON" in computer.run("hook", given="{", status=2)


def test_a_prompt_that_mentions_a_secret_is_stopped(computer):
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": r"see @services\api\.env"}
    said = computer.run("hook", given=json.dumps({**prompt, "cwd": str(computer.project)}))
    assert json.loads(said)["decision"] == "block"


def test_a_hook_that_overruns_blocks(computer):
    payload = computer.payload("Bash", command="ls")
    busy, stuck = "[0 for _ in iter(int, 1) if _]", "time.sleep(60)"
    done = computer.start([sys.executable, "-c", SLOW_HOOK.format(busy)], payload)
    assert (done.returncode, '"deny"' in done.stdout) == (0, True)
    done = computer.start([sys.executable, "-c", SLOW_HOOK.format(stuck)], payload)
    assert done.returncode == 2 or '"deny"' in done.stdout


def test_masking_knows_the_project_and_the_profile(computer):
    secrets = [made_up(seed=seed) for seed in range(4)]
    computer.write(".env", f"API_KEY={secrets[0]}\r\n")
    computer.write("~/AppData/Roaming/GitHub CLI/hosts.yml", f"a:\n  oauth_token: {secrets[1]}\n")
    history = "~/AppData/Roaming/Microsoft/Windows/PowerShell/PSReadLine/ConsoleHost_history.txt"
    computer.write(history, f'cd app\r\n$env:API_TOKEN = "{secrets[2]}"\r\n')
    user_secrets = "~/AppData/Roaming/Microsoft/UserSecrets/1/secrets.json"
    computer.write(user_secrets, json.dumps({"Db:Password": secrets[3]}))
    shown = computer.masked(" and ".join(secrets))
    assert [each for each in secrets if each in shown] == []
    assert shown.count(" and ") == 3


def test_caches_notice_changes(computer):
    old, new, added = (made_up(seed=seed) for seed in range(3))
    computer.write(".env", f"# abc\nAPI_KEY={old}\n")
    time.sleep(2.5)  # only what has settled is remembered
    assert old not in computer.masked(old)
    computer.write(".env", f"API_KEY={new}\n# abc\n")
    computer.write("src/.env", f"API_KEY={added}\n")
    shown = computer.masked(f"{new} {added}")
    assert (new in shown, added in shown) == (False, False)


def test_check(shared):
    assert "would read `.env`" in shared.run("check", "-v", "cat .e*", status=2)
    shared.run("check", "--powershell", "xcopy $PWD $env:TEMP /s; findstr /s a $PWD/*", status=2)
    assert shared.run("check", "echo *.json %USERPROFILE% 秘密").startswith("pass")
    assert "秘密.key" in shared.run("check", "--read", r"D:\秘密.key", status=2)
    assert json.loads(shared.run("check", "--json", "cat .env", status=2))["verdict"] == "deny"


def test_ls_and_rules(shared):
    assert "services/api/.env" in shared.run("ls")
    assert "api/.env" in shared.run("ls", r".\services")
    assert "config/credentials.json" in shared.run("rules")


def test_exempt_and_trust(computer):
    computer.run("exempt", r"SERVICES\api\.env")
    computer.run("check", "cat services/api/.env")
    computer.run("check", "cat .env", status=2)
    computer.run("exempt", "--list")
    computer.write("cmdguard.toml", 'except = ["server.pem"]\r\n')
    computer.run("check", "cat certs/server.pem", status=2)
    computer.run("trust", "--yes")
    computer.run("check", "cat certs/server.pem")
    computer.run("status", "--json", status=1)
    for command in ("log", "ls", "rules"):
        assert "C:/" in computer.run(command, "--json")


def test_test(computer):
    computer.write("cmdguard.test.toml", '[a]\ndeny = ["cat .env"]\npass = ["cat README.md"]\n')
    computer.run("test", "--junit", r"out\report.xml")
    assert 'failures="0"' in (computer.project / "out/report.xml").read_text("utf-8")
    computer.write("cmdguard.test.toml", '[a]\npass = ["cat secrets/a"]\n')
    assert "secrets/a" in computer.run("test", status=1)


def test_keys_show_set_and_unset(computer):
    before = f"API_KEY={made_up()}\r\nPORT=3000\r\n"
    file = computer.write(".env", before)
    assert "API_KEY" in computer.run("keys", str(file))
    shown = computer.run("show", r".\.ENV")
    assert ("PORT=3000" in shown, made_up() in shown) == (True, False)
    assert CANARY not in computer.run("show", r"config\credentials.json")
    computer.run("set", ".env", "LOGS=%TEMP%")
    assert file.read_bytes().startswith(before.encode())
    assert b"%TEMP%" in file.read_bytes()
    computer.run("unset", ".env", "LOGS")
    assert file.read_bytes() == before.encode()


def test_replace(computer):
    before = f"# old\r\nAPI_KEY={made_up()}\r\n"
    file = computer.write(".env", before)
    computer.run("replace", r".\.ENV", "# old", "# new")
    assert file.read_bytes() == before.replace("# old", "# new").encode()
    assert ".env" in os.listdir(computer.project)
    line = computer.run("show", ".env").splitlines()[-1]
    assert "only copy" in computer.run("replace", ".env", line, "", status=3)
    computer.write(".env.backup", before)
    computer.run("replace", ".env", line, "")
    assert b"API_KEY" not in file.read_bytes()


def test_a_file_of_secrets_may_go_once_it_has_a_backup(computer):
    text = f"API_KEY={made_up()}\r\n"
    computer.write(".env", text)
    assert computer.answer("Bash", command="rm .env")
    assert computer.answer("Bash", command="cmdguard unset .env API_KEY")
    assert computer.answer("Bash", command="cp .env .env.backup && rm .env") is None
    computer.write(".env.backup", text)
    assert computer.answer("Bash", command="rm .env") is None
    assert computer.answer("PowerShell", command=r"Remove-Item .\.env") is None
    assert computer.answer("Bash", command="cmdguard unset .env API_KEY") is None
    assert computer.answer("Bash", command="rm .ENV .Env.Backup")


def test_several_sets_at_once_lose_nothing(computer):
    names, before = [f"FLAG_{at}" for at in range(4)], set(computer.project.iterdir())
    options = {"cwd": computer.project, "env": computer.environ, "stdout": subprocess.PIPE}
    command = [SCRIPTS / "cmdguard.exe", "set", ".env"]
    running = [subprocess.Popen([*command, f"{name}=1"], **options) for name in names]
    assert [each.communicate() and each.returncode for each in running] == [0] * 4
    assert all(f"{name}=1" in (computer.project / ".env").read_text() for name in names)
    assert set(computer.project.iterdir()) == before


def test_run(computer):
    computer.write(".env", f"API_KEY={made_up()}\n")
    code = "import os, sys; key = os.environ['API_KEY']; print(input(), key)"
    code += "; print('oops', key, file=sys.stderr); sys.exit(7)"
    run = [SCRIPTS / "cmdguard.exe", "run", "--env-file", ".env", "--"]
    done = computer.start([*run, sys.executable, "-c", code], "typed\n")
    assert (done.returncode, done.stdout[:6], done.stderr[:5]) == (7, "typed ", "oops ")
    assert made_up() not in done.stdout + done.stderr
    tools = computer.write("~/tools/npm.cmd", "@echo key %API_KEY%\r\n").parent
    done = computer.start([*run, "npm"], PATH=str(tools))
    assert (done.returncode, "API_KEY" in done.stdout, made_up() in done.stdout) == (0, True, False)
    computer.run("run", "--", "absent", status=127)


def test_lint_finds_the_logs_and_uses_all_cores(computer):
    computer.write(".env", f"API_KEY={made_up()}\n")
    computer.write("multiprocessing.py", "raise SystemExit(1)\n")  # no worker may import it
    commands = [("ls", "cat .env", "grep -r x services")[at % 3] for at in range(450)]
    leak = jsonl(result("id0", f"it is {made_up()}", cwd=computer.project))
    computer.write(
        "~/.claude/projects/a/s.jsonl", transcript(*commands, cwd=computer.project) + leak
    )
    alone = computer.run("lint", "--format=json", "-j1", status=2)
    assert computer.run("lint", "--format=json", "-j2", status=2) == alone
    assert (alone.count('"type": "finding"'), "API_KEY" in alone) == (300, True)
    assert "API_KEY" in computer.run("lint", os.fspath(computer.home / ".claude"), status=2)


def test_lint_of_scripts(computer):
    report = json.loads(computer.run("lint", "--scripts", "--format=sarif", r".\scripts", status=2))
    (location,) = report["runs"][0]["results"][0]["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "scripts/show-config.sh"
