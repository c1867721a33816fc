import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cmdguard.engine import Guard, Request, Setup, Tool, Verdict
from cmdguard.engine.explain import refusal
from tests.support.sample import CANARY, build

INSTALLED = str(Path(sys.executable).parent)
RUN = "cmdguard run --override --env-file .env --"
OFFERS = [
    ("cat .env", "cmdguard show .env"),
    ("grep -c API_KEY .env", "cmdguard show .env"),
    ("cd services/api && head .env", "cd services/api && cmdguard show .env | head"),
    ("jq . config/credentials.json", "cmdguard show config/credentials.json"),
    ("cat ~/.aws/credentials", "cmdguard show ~/.aws/credentials"),
    ("cat secrets/it*", """cmdguard show 'secrets/it'"'"'s $HOME.json'"""),
    ("cat links/settings.txt", "cmdguard show .env"),
    ("export ALL=$(cat .env); sh check.sh", "cmdguard show .env"),
    ("export API_KEY=$(grep API_KEY .env | cut -d= -f2); sh check.sh", f"{RUN} sh check.sh"),
    ("source .env && . ./check.sh", f"{RUN} bash -c '. ./check.sh'"),
    ("source .env && rm -r services", "cmdguard show .env"),
    ("source .env && cat certs/server.key", "cmdguard show .env"),
    ("source .env # first", "cmdguard show .env"),
    ("source .env && echo $API_KEY", "cmdguard show .env"),
    ("source .env && sh check.sh", f"{RUN} sh check.sh"),
    ("set -a; . ./.env; set +a; sh check.sh 'a b'", f"{RUN} sh check.sh 'a b'"),
    ("set -a\nsource .env\nset +a\nsh check.sh", f"{RUN} sh check.sh"),
    ("export $(grep -v '^#' .env | xargs) && sh check.sh", f"{RUN} sh check.sh"),
    ('eval "$(cat .env)"; sh check.sh', f"{RUN} sh check.sh"),
    ("env $(cat .env | xargs) sh check.sh", f"{RUN} sh check.sh"),
    ("bash -c 'source .env && sh check.sh'", f"{RUN} sh check.sh"),
    ("source .env && A=1 sh check.sh", f"{RUN} bash -c 'A=1 sh check.sh'"),
    ("source .env && sh check.sh 2>&1 | tail", f"{RUN} bash -c 'sh check.sh 2>&1 | tail'"),
    ('source .env; sh check.sh "$PORT"', f"""{RUN} bash -c 'sh check.sh "$PORT"'"""),
    (
        "if [ -f .env ]; then . ./.env; fi; sh check.sh",
        f"{RUN} bash -c 'if [ -f .env ]; then true; fi; sh check.sh'",
    ),
    (
        "source .env && source .env.local && sh check.sh",
        "cmdguard run --override --env-file .env --env-file .env.local -- sh check.sh",
    ),
    (
        "cd services/api && source .env && sh ../../check.sh",
        f"cd services/api && {RUN} sh ../../check.sh",
    ),
]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    sample = build(tmp_path_factory.mktemp("sample").resolve())
    (sample.project / "check.sh").write_text('test -n "$API_KEY" && echo loaded\n')
    (sample.project / "secrets/it's $HOME.json").write_text(f'{{"API_KEY": "{CANARY}"}}')
    return sample


def judged(sample, subject, path, tool=Tool.BASH):
    guard = Guard(Setup(sample.environ | {"PATH": path}))
    return guard.judge(Request(subject, str(sample.project), tool))


def offered(sample, subject, path=INSTALLED, tool=Tool.BASH):
    judgement = judged(sample, subject, path, tool)
    assert judgement.verdict is Verdict.DENY
    return refusal(judgement).partition(", use: ")[2].partition("\n")[0]


def assert_works(sample, offer, path):
    assert judged(sample, offer, path).verdict is Verdict.PASS
    environ = sample.environ | {"PATH": path}
    output = subprocess.check_output(["bash", "-c", offer], cwd=sample.project, env=environ)
    assert output == b"loaded\n" if " run " in offer else b"[masked by cmdguard: " in output
    assert CANARY.encode() not in output


@pytest.mark.parametrize(("command", "offer"), OFFERS)
def test_an_offer_passes_the_guard_and_works(sample, command, offer):
    assert offered(sample, command) == offer
    assert_works(sample, offer, f"{INSTALLED}:/usr/bin:/bin")


@pytest.mark.parametrize("command", ["cat .env", "source .env && sh check.sh"])
def test_an_offer_works_where_cmdguard_is_not_on_the_path(sample, command):
    assert_works(sample, offered(sample, command, "/usr/bin:/bin"), "/usr/bin:/bin")


def test_the_read_tool_is_offered_show(sample):
    assert offered(sample, str(sample.project / ".env"), tool=Tool.READ) == "cmdguard show .env"


@pytest.mark.parametrize(
    "command",
    ["cat certs/server.key", "cat absent/.env", "rm .env", "ssh host.invalid cat .env"],
)
def test_nothing_is_offered_that_would_not_help(sample, command):
    assert offered(sample, command) == ""


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("cat .env certs/server.key secrets/it*", "."),
        ("cp ~/.aws/credentials copy", "."),
        ("cat ./-x.pem './~.pem' 'a[1].pem'", "."),
        ('cat "$(tool)/.env"', "."),
        ("cat api/.env ../certs/server.key", "services"),
    ],
)
def test_the_quoted_exemption_lets_the_command_through(sample, tmp_path, command, folder):
    environ = sample.environ | {"PATH": INSTALLED, "XDG_STATE_HOME": str(tmp_path)}
    guard = Guard(Setup(environ, session="one"))
    request = Request(command, str(sample.project / folder))
    exempt = refusal(guard.judge(request)).partition("approve: ")[2]
    subprocess.run(shlex.split(exempt), cwd=sample.project, env=environ, check=True)
    assert guard.judge(request).verdict is Verdict.PASS


def test_staging_a_secret_is_told_how_to_leave_it_out(sample):
    assert "other files by name" in refusal(judged(sample, "git add -f .env", INSTALLED))


@pytest.mark.parametrize("command", ["wc -c certs/server.key", "wc -c < certs/server.key"])
def test_measuring_a_key_is_told_how_to_get_its_size(sample, command):
    assert "`ls -l certs/server.key`" in refusal(judged(sample, command, INSTALLED))


def test_a_program_s_list_of_secrets_is_pointed_to_their_file(sample):
    answer = refusal(judged(sample, "dotnet user-secrets list --project Api", INSTALLED))
    assert "cmdguard show ~/.microsoft/usersecrets/" in answer
