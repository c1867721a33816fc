import json
import os
import random
import signal
import subprocess
import sys

import pytest

SECRET = "correct-horse-battery"
MARKER = "[masked by cmdguard: API_KEY in .env]"
RUN = [sys.executable, "-m", "cmdguard", "run"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(f"API_KEY={SECRET}\nDB_HOST=localhost\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def argv(script, env_file=".env"):
    return [*RUN, "--env-file", env_file, "--", "sh", "-c", script]


def run(script, env_file=".env", **options):
    return subprocess.run(
        argv(script, env_file), capture_output=True, text=True, timeout=60, **options
    )


def start(script):
    def heed_signals():  # tests that run in the background or under nohup ignore these
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(argv(script), **pipes, bufsize=0, preexec_fn=heed_signals)


def test_both_streams_are_masked_and_the_rest_passes_through():
    done = run('cat; echo "$DB_HOST $API_KEY"; echo "$API_KEY" >&2; exit 7', input="in\n")
    assert done.stdout == f"in\nlocalhost {MARKER}\n"
    assert done.stderr.startswith(f"{MARKER}\ncmdguard: secrets in this output were replaced")
    assert done.returncode == 7


def test_output_that_masking_leaves_alone_gets_no_notice():
    assert run("echo $DB_HOST; printf 'a\\0correct'").stderr == ""


def test_masked_output_that_goes_nowhere_gets_no_notice():
    done = subprocess.run(argv("echo $API_KEY"), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.stderr == b""


def test_an_archive_that_masking_broke_is_a_failure():
    done = run("tar cf - .env")
    assert (done.returncode, SECRET in done.stdout) == (3, False)
    assert "the markers have broken it" in done.stderr


@pytest.mark.parametrize(
    ("options", "expected"), [([], "scratch scratch/a\n"), (["--override"], "live live/a\n")]
)
def test_the_environment_wins_unless_overridden(project, monkeypatch, options, expected):
    (project / ".env").write_text("DB=first\n")
    (project / "b.env").write_text("DB=live\nURL=${DB}/a\n")
    monkeypatch.setenv("DB", "scratch")
    command = [*RUN, *options, "--env-file=.env", "--env-file=b.env", "sh", "-c", "echo $DB $URL"]
    assert subprocess.check_output(command, text=True) == expected


def test_two_streams_to_one_place_keep_their_order():
    script = "for i in 1 2 3; do echo $i; echo e$i >&2; done"
    output = subprocess.check_output(argv(script), stderr=subprocess.STDOUT, text=True)
    assert output.split() == ["1", "e1", "2", "e2", "3", "e3"]


def test_later_files_win_and_other_protected_files_are_masked(project):
    (project / "test.env").write_text("DB_HOST=${DB_HOST}.test\n")
    (project / "server.key").write_text("staple-staple-staple\n")
    command = [*RUN, "--env-file=.env", "--env-file=test.env", "sh", "-c", "echo $DB_HOST; cat s*"]
    output = subprocess.check_output(command, text=True)
    assert output == "localhost.test\n[masked by cmdguard: the secret in server.key]\n"


@pytest.mark.parametrize("scope", [[], ["--session", "s1"]])
def test_an_exempted_file_is_not_masked(scope, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    subprocess.run([*RUN[:-1], "exempt", ".env", *scope], capture_output=True, check=True)
    assert run('echo "$API_KEY"').stdout == f"{SECRET}\n"


def test_a_prompt_is_not_held_back_but_half_a_secret_is():
    with start(f"printf 'Go on? {SECRET[:9]}'; read _; echo {SECRET[9:]}") as process:
        assert process.stdout.read(100) == b"Go on? "
        assert process.communicate(b"\n")[0].decode() == f"{MARKER}\n"


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "USR1"])
def test_a_signal_reaches_the_command(name):
    script = f"trap 'echo caught; exit 9' {name}; echo ready; while :; do sleep 0.05; done"
    with start(script) as process:
        process.stdout.readline()
        process.send_signal(signal.Signals[f"SIG{name}"])
        assert (process.stdout.read(), process.wait()) == (b"caught\n", 9)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_death_by_a_signal_is_passed_back(number):
    assert run(f"kill -{number:d} $$").returncode == -number


def test_a_closed_pipe_ends_the_command():
    with start("exec yes") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == -signal.SIGPIPE


def test_a_background_job_is_not_waited_for_and_stays_masked():
    with start('exec 3<&0; (read _ <&3; echo "$API_KEY") &') as process:
        assert process.wait(60) == 0
        assert process.communicate(b"\n")[0].decode() == f"{MARKER}\n"


def test_a_terminal_stays_a_terminal():
    screen, terminal = os.openpty()
    subprocess.run(argv('test -t 1 && echo "$API_KEY"'), stdout=terminal, timeout=60, check=True)
    assert os.read(screen, 100).decode() == f"{MARKER}\r\n"
    os.close(screen)
    os.close(terminal)


def test_a_missing_program():
    done = subprocess.run([*RUN, "--", "no-such-program"], capture_output=True, text=True)
    assert done.returncode == 127
    assert done.stderr == "cmdguard: no-such-program: No such file or directory\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("id_rsa", "-----BEGIN KEY-----\nleak=\n-----END KEY-----\n", "not a dotenv file"),
        ("credentials", "[default]\nLEAK_A=1\n", "not a dotenv file"),
        ("password.txt", "leak=1\n", "not a dotenv file"),
        ("a.env", "leak\n", "not NAME=value, so not read: line 1"),
        ("a.env", 'A=1\nB="leak\n', "line 2 opens a value that has no clear end"),
    ],
)
def test_other_files_are_not_loaded(project, name, text, cause):
    (project / name).write_text(text)
    done = run("env", name)
    assert (done.returncode, done.stdout, done.stderr) == (3, "", f"cmdguard: {name}: {cause}\n")


def test_a_link_does_not_make_a_dotenv_file(project):
    (project / "server.key").write_text("LEAK_A=1\n")
    (project / "a.env").symlink_to("server.key")
    assert run("env", "a.env").stderr == "cmdguard: a.env: not a dotenv file\n"


PRINTER = """
import json, os, random, sys, time, urllib.parse
values = {name: value for name, value in os.environ.items() if name.startswith("TOKEN_")}
json.dump(values, open("received.json", "w"))
forms = [(each, json.dumps(each), urllib.parse.quote(each)) for each in values.values()]
data = ("\\n".join(sum(forms, ())) + "\\n" + open(".env").read()).encode()
generator = random.Random(0)
while data:
    data = data[os.write(1, data[: generator.randint(1, 40)]) :]
    time.sleep(0.0001)
"""


def any_line(generator):
    """Each has QQ in its middle, so any that gets through is seen."""
    left, right = ("".join(generator.choices("ab9 #=:/+%&'\"\\$é{}", k=6)) for _ in range(2))
    return f"x{left}QQ{right}x"


def any_quoting(value, generator):
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("$", "\\$")
    spellings = [f'"{escaped}"', '"' + escaped.replace("\n", "\\n") + '"']
    if "\\" not in value:
        spellings += [f"`{value}`", "'" + value.replace("'", "\\'") + "'"]
    if not any(each in value for each in ("\n", " #", "$")):
        spellings.append(value)
    return generator.choice(spellings)


@pytest.mark.parametrize("seed", range(4))
def test_no_value_escapes(project, seed):
    generator = random.Random(seed)
    values = {
        f"TOKEN_{index}": "\n".join(any_line(generator) for _ in range(generator.choice([1, 1, 3])))
        for index in range(60)
    }
    lines = [
        f"{generator.choice(['', 'export '])}{name}={any_quoting(value, generator)}"
        + generator.choice(["", " # why"])
        for name, value in values.items()
    ]
    (project / ".env").write_text("\n".join(lines), newline=generator.choice(["\n", "\r\n"]))
    (project / "printer.py").write_text(PRINTER)
    done = run(f"'{sys.executable}' printer.py")
    assert json.loads((project / "received.json").read_text()) == values
    assert [line for line in done.stdout.splitlines() if "QQ" in line] == []
    assert done.stdout.count("[masked") >= 4 * len(values)


def test_a_secret_saved_in_a_windows_code_page_is_masked(tmp_path):
    (tmp_path / ".env").write_bytes("DB_PASSWORD=geheimes-päßwort\n".encode("cp1252"))
    for reader in ("open('.env', 'rb').read()", "open('.env', errors='replace').read().encode()"):
        program = [sys.executable, "-c", f"import os; os.write(1, {reader})"]
        command = [sys.executable, "-m", "cmdguard", "run", "--", *program]
        output = subprocess.check_output(command, cwd=tmp_path)
        assert output == b"DB_PASSWORD=[masked by cmdguard: DB_PASSWORD in .env]\n"
