"""Each offer is run in a sandbox, and must leave what the refused command would have left."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cmdguard.engine import Guard, Request, Setup, Tool, Verdict
from cmdguard.engine.explain import refusal
from cmdguard.secrets.assignments import Dotenv
from cmdguard.secrets.marker import marker
from tests.support.machine import CANARY
from tests.support.oracle import require_sandbox

PATH = f"{Path(sys.executable).parent}:/usr/bin:/bin"
SETTINGS = f"""# mail
SITE=https://shop.example.com
PORT=3000
# DEBUG=true
export HOST="localhost"
DATABASE_URL=postgres://app:{CANARY}@db.example.com/app
API_TOKEN={CANARY}
"""
OTHER_FORMATS = {
    "a.tfvars": f'size = "t3.small"\ndb_size = "t3.small"\npassword = "{CANARY}"\n',
    "secrets.yaml": f"a:\n  token: {CANARY}\n  port: 1\nb:\n  token: {CANARY}\n  port: 1\n",
    "service-account.json": f'{{\n  "project": "shop",\n  "private_key": "{CANARY}"\n}}\n',
    ".npmrc": f"//npm.example.com/:_authToken={CANARY}\nfund=true\n",
}
REPLACE = "cmdguard replace"
RUN = "cmdguard run --env-file .env --"
SET = "cmdguard set .env"


@pytest.fixture(autouse=True)
def project(machine):
    machine.write(".env", SETTINGS)
    machine.write(".env.local", SETTINGS)
    machine.write(".env.example", "PORT=1\n")
    for name, text in OTHER_FORMATS.items():
        machine.write(name, text)
    machine.write("~/bin/client", '#!/bin/sh\necho "$@" | cksum\n').chmod(0o755)
    machine.write("dump.py", 'import os; print("row", os.environ["API_TOKEN"])')
    machine.write("~/bin/dump", '#!/bin/sh\necho "row $API_TOKEN"\n').chmod(0o755)
    machine.write("~/.gitconfig", "[user]\nname = a\nemail = a@b\n")
    machine.git("add", "dump.py")
    machine.git("commit", "-m", "a")


def judged(machine, subject, tool=Tool.BASH, **request):
    guard = Guard(Setup({**os.environ, "PATH": PATH}))
    return guard.judge(Request(subject, str(machine.project), tool, **request))


def offered(machine, subject, tool=Tool.BASH, **request):
    judgement = judged(machine, subject, tool, **request)
    assert judgement.verdict is Verdict.DENY
    text = refusal(judgement)
    assert CANARY not in text
    found = re.search(r"\buse: (.+)", text)
    return found and found[1], "cmdguard exempt" in text


def outcome(machine, command):
    """The output and the files, after the command has run on a copy of the project."""
    require_sandbox()
    copy = shutil.copytree(machine.project, machine.home / "copy")
    argv = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    argv += ["--bind", machine.home, machine.home, "--chdir", copy, "bash", "-c", command]
    environ = {
        "HOME": str(machine.home),
        "PATH": f"{PATH}:{machine.home}/bin",
        "TMPDIR": str(machine.home),
        "V": "a b",
    }
    done = subprocess.run(argv, env=environ, capture_output=True, text=True, check=True)
    files = {each.name: each.read_bytes() for each in copy.iterdir() if each.is_file()}
    shutil.rmtree(copy)
    for name in filter(lambda name: name.startswith(".env"), files):
        files[name] = Dotenv(files[name].decode()).variables({})
    return re.sub(r"(?m)^(?:Added|Changed|Removed) .*\n", "", done.stdout), files


@pytest.mark.parametrize(
    ("command", "offer"),
    [
        ("echo 'A=true' >> .env", f"{SET} A=true"),
        ("echo PORT=3000 >> .env", f"{SET} PORT=3000"),
        ("echo -e \"\\nA=1\\nB='a#b'\" >> .env", f"{SET} A=1 B='a#b'"),
        ('printf \'\\nA="%s"\\n\' "$V" >> .env', f'{SET} A="$V"'),
        ("echo >> .env && echo '# a' >> .env && echo A=1 >> .env && ls", f"{SET} A=1 && ls"),
        ("cat >> .env <<EOF\n# a\nA=1\nB=$(echo 2)\nEOF\nls", f'{SET} A=1 B="$(echo 2)"; ls'),
        ("cat <<'E' >> .env\nA=$HOST/a\nB=\"a\nb\"\nE", f"{SET} A='${{HOST}}/a' B=$'a\\nb'"),
        ("echo 'A=a;id' | tee -a .env > /dev/null", f"{SET} A='a;id'"),
        ("echo A=1 | tee -a .env .env.example", None),
        ("grep ^PORT= .env.example >> .env", f"{SET} PORT=1"),
        ("{ echo A=1; echo B=2; } >> .env", f"{SET} A=1 B=2"),
        ("bash -c 'echo A=1 >> .env'", f"bash -c '{SET} A=1'"),
        ("cd src && echo A=1 >> ../.env", "cd src && cmdguard set ../.env A=1"),
        ("grep -q ^A= .env || echo A=1 >> .env", f"cmdguard show .env | grep -q ^A= || {SET} A=1"),
        ("grep -q ^PORT= .env || echo PORT=1 >> .env", None),
        ("if grep -q ^A= .env; then\n  echo there\nelse\n  echo A=1 >> .env\nfi", None),
        ("sed -i 's/^PORT=.*/PORT=3001/' .env", f"{SET} PORT=3001"),
        ("sed -i 's|shop.example.com|a/?b\\&c|' .env", f"{SET} SITE='https://a/?b&c'"),
        ("sed -i 's/^PORT=.*/PORT=1/' .env && grep PORT .env", None),
        ("sed -i.bak 's/3000/3001/' .env && rm .env.bak", None),
        ("sed -i -e 's/^\\(PORT=\\).*/\\14/' -e '/^SITE/d' .env; ls", None),
        ("sed -i '/^PORT=/c\\PORT=1' .env", f"{SET} PORT=1"),
        ("sed -i '$a A=1' .env", f"{SET} A=1"),
        ("sed -i 's/^PORT=.*/PORT=2/' .env .env.local .env.example", None),
        ("for f in .env .env.local; do sed -i 's/^PORT=.*/PORT=2/' \"$f\"; done", None),
        ("perl -pi -e 's/^(PORT=)\\d+/${1}1/' .env", f"{SET} PORT=1"),
        ("sed -i '/^PORT=/d' .env", "cmdguard unset .env PORT"),
        ("perl -i -ne 'print unless /^PORT=/' .env", "cmdguard unset .env PORT"),
        ("grep -v ^PORT= .env > .env.new && mv .env.new .env", "cmdguard unset .env PORT"),
        ("sed -i 's/^API_TOKEN=/#API_TOKEN=/' .env", f"{REPLACE} .env API_TOKEN= '#API_TOKEN='"),
        ("sed -i 's/\\bAPI_TOKEN\\b/SHOP_TOKEN/g' .env .env.local README.md", None),
        ("sed -i 's/^DATABASE_URL=postgres:/DATABASE_URL=mysql:/' .env", None),
        ("sed -i 's|com/app|com:5433/test?ssl=true|' .env", None),
        ("sed -i 's/db.example.com/localhost/; s/3000/1/' .env", None),
        ("sed -i '/^size/s/small/medium/' a.tfvars", None),
        ("sed -i 's/small/medium/' a.tfvars", None),
        ('sed -i "s/t3.small/$V/" a.tfvars', None),
        ("echo 'count = 2' >> a.tfvars", f"{REPLACE} a.tfvars '' 'count = 2'"),
        ("sed -i '6s/port: 1/port: 2/' secrets.yaml", None),
        ("sed -i '/port/d' secrets.yaml", None),
        ("sed -i s/shop/store/ service-account.json", None),
        ("sed -i s/fund=true/fund=false/ .npmrc", f"{REPLACE} .npmrc fund=true fund=false"),
        (
            "sed -i '/SITE/d' README.md .env .env.local && sed -i 's/^PORT=.*/PORT=2/' .env",
            "cmdguard unset .env SITE && cmdguard unset .env.local SITE"
            f" && sed -i '/SITE/d' README.md && {SET} PORT=2",
        ),
        ("grep -q API README.md || sed -i 's/^PORT=.*/PORT=2/' .env .env.local", None),
        (
            "sed -e 's/^PORT=.*/PORT=2/' .env > .env.testing",
            "cp .env .env.testing && cmdguard set .env.testing PORT=2",
        ),
        ("echo A=1 | tee -a .env >> .env.example", None),
        ("echo A=1 | tee -a .env.example >> .env", None),
        ("grep -v TOKEN .env | sed s/3000/2/ > .env.testing", None),
        ("sed 's|com/app|com/test|' .env > .env.testing", None),
        ("cat .env > .env.backup", "cp .env .env.backup"),
        ("sed s/small/large/ a.tfvars > b.tfvars", None),
        ("grep -E '^(API|DATABASE)' .env >> .env.testing", None),
        ("diff <(sort .env | grep PORT) <(sort .env.example); true", None),
        ("ls && grep PORT .env", "ls && cmdguard show .env | grep PORT"),
        ("grep -h PORT .env .env.example", "grep -h PORT <(cmdguard show .env) .env.example"),
        (
            'client "$(grep ^DATABASE_URL .env | cut -d= -f2-)"',
            """cmdguard run --override --env-file .env -- bash -c 'client "${DATABASE_URL}"'""",
        ),
        ('client "$(grep DATABASE .env | cut -d= -f2-)"', None),
        ('client "$(grep DATABASE .env | cut -d= -f2- | sed s/app$/test/)"', None),
        ("KEY=$(grep API_TOKEN .env | cut -d= -f2); client -H \"A: $KEY\" 'b c'", None),
        ("export TOKEN=`sed -n 's/^API_TOKEN=//p' .env`\nclient \"$TOKEN\"", None),
        ("client $(awk -F= '/^PORT=/{print $2}' .env) $(grep -oP '^SITE=\\K.*' .env)", None),
        ("echo PORT=1 >> .env && source .env && client $PORT", None),
        ("export PORT=1; source .env; client $API_TOKEN", None),
    ],
)
def test_an_offer_does_the_same_job(machine, command, offer):
    found, offers_exemption = offered(machine, command)
    assert (found, offers_exemption) == (offer or found, False)
    assert judged(machine, found).verdict is Verdict.PASS
    assert outcome(machine, found) == outcome(machine, command)


TAKE = '"$(grep ^SITE= %s | cut -d= -f2-)"'
LIVE, OURS = TAKE % ".env.live", TAKE % ".env"


@pytest.mark.parametrize(
    "command",
    [
        f"client {LIVE} > a.txt && site",
        f"client {LIVE} && client {OURS}",
        f"A={LIVE}; client $A; site",
        f"SITE={LIVE} site; site",
        f"PORT=1; client {OURS} $PORT",
        f"cd src && client {TAKE % '../.env.live'} && ls",
        f"client {LIVE} <<E\na\nE\nsite",
        "site && set -a && source .env.live && set +a && site",
        "(cd src; set -a; source ../.env.live; site) 2>&1; site",
        f"client {LIVE} > a.txt & wait; site",
        f"SITE={LIVE}; export SITE; site",
        "[ ! -f .env ] || source .env; client $PORT",
        "env $(grep SITE .env.live | xargs) site && site",
        "PORT=1; A=2; source .env; client $PORT $A",
        "set -o pipefail; source .env; false | true || ls; client $PORT",
    ],
)
def test_only_the_programs_that_had_the_values_get_them(machine, command):
    machine.write(".env.live", f"SITE=https://live.example.com\nLIVE_TOKEN={CANARY}\n")
    machine.write("~/bin/site", '#!/bin/sh\necho "site $SITE"\n').chmod(0o755)
    offer, _ = offered(machine, command)
    assert judged(machine, offer).verdict is Verdict.PASS
    assert outcome(machine, offer) == outcome(machine, command)


@pytest.mark.parametrize(
    "command",
    [
        f"dump {OURS} | restore {LIVE}",
        "source .env; pytest; source .env.live; deploy",
        "if true; then pytest; source .env.live; deploy; fi",
        "for f in .env .env.live; do source $f; deploy; done",
    ],
)
def test_two_environments_are_never_offered_as_one(machine, command):
    machine.write(".env.live", f"SITE=https://live.example.com\nLIVE_TOKEN={CANARY}\n")
    assert offered(machine, command)[0].startswith("cmdguard show")
    assert "gives a command its variables" in refusal(judged(machine, command))


@pytest.mark.parametrize(
    ("maker", "offer"),
    [
        ("openssl rand -hex 32", f"{SET} A_KEY --generate"),
        ("python3 -c 'import secrets; print(secrets.token_hex(32))'", f"{SET} A_KEY --generate"),
        ("openssl rand -base64 16", f'{SET} A_KEY="$(openssl rand -base64 16)"'),
    ],
)
def test_a_random_value_keeps_its_format(machine, maker, offer):
    assert offered(machine, f'echo "A_KEY=$({maker})" >> .env') == (offer, False)


@pytest.mark.parametrize(
    ("command", "offer"),
    [
        ("echo API_TOKEN=new >> .env", f"{SET} API_TOKEN=new"),
        ("sed -i '/^API_TOKEN=/d' .env", "cmdguard unset .env API_TOKEN"),
        (
            "sed -i s/db.example.com/db.example.org/ .env",
            f"{REPLACE} --force .env @db.example.com/app @db.example.org/app",
        ),
    ],
)
def test_an_offer_that_risks_a_secret_needs_approval_and_says_so(machine, command, offer):
    machine.write(".env", SETTINGS.replace(f"={CANARY}", f"={CANARY[::-1]}"))
    assert offered(machine, command) == (offer, False)
    assert judged(machine, offer).verdict is Verdict.ASK
    assert "The user will be asked" in refusal(judged(machine, command))


@pytest.mark.parametrize(
    ("ignored", "command", "copy"),
    [
        (".env*", "sed -i '/^API_TOKEN=/d' .env", ".env.backup"),
        ("*.local", "cd src; sed -i 's/^API_TOKEN=.*/API_TOKEN=a/' ../.env", ".env.backup.local"),
        (".env", "sed -i '/^API_TOKEN=/d' .env", None),
        (".env*", "echo API_TOKEN=a >> .env", None),
    ],
)
def test_a_secret_is_replaced_unasked_if_that_is_meant_and_its_copy_stays_private(
    machine, ignored, command, copy
):
    machine.write(".gitignore", ignored)
    machine.write(".env", f"API_TOKEN={CANARY[::-1]}\n")
    offer, _ = offered(machine, command)
    assert judged(machine, offer).verdict is (Verdict.PASS if copy else Verdict.ASK)
    kept = {copy: {"API_TOKEN": CANARY[::-1]}} if copy else {}
    assert outcome(machine, offer)[1] == outcome(machine, command)[1] | kept


@pytest.mark.parametrize(
    "command",
    [
        "sed -i 's/^API_TOKEN=/VITE_TOKEN=/' .env",
        "sed -i 's/^API_TOKEN=/API_TOKEN=a/' .env",
        'sed -i \'s/"t3.small"/"t3.small/\' a.tfvars',
        "echo 'size = 1' > a.tfvars",
        f"sed -i 's/^API_TOKEN={CANARY[:3]}.*/GUESS=right/' .env",
        "sed -i 's/^PORT=.*/PORT=1/' .env*",
        "echo not a setting >> .env",
        "tool >> .env",
        "> .env",
    ],
)
def test_no_offer_is_better_than_a_wrong_one(machine, command):
    machine.path(".env.local").unlink()
    assert offered(machine, command) == (None, True)


@pytest.mark.parametrize(
    "command",
    [
        'client "$(grep DATABASE_URL .env | cut -d: -f3)"',
        "client \"$(grep DATABASE .env | sed 's/^DATABASE_URL=//; s/app$/test/')\"",
        "cat .env > copy.txt",
    ],
)
def test_where_show_is_not_the_job_an_exemption_is_offered_too(machine, command):
    assert offered(machine, command) == ("cmdguard show .env", True)


def test_nothing_is_offered_that_set_would_refuse(machine):
    machine.write(".env", SETTINGS + 'B="open\n')
    assert offered(machine, "echo A=1 >> .env") == (None, True)


def test_a_listed_file_is_not_served_by_its_names(machine):
    machine.write(".cmdguardignore", ".env\n")
    assert offered(machine, "cat .env") == ("cmdguard show .env", True)
    assert offered(machine, "sed -i 's/^PORT=.*/PORT=1/' .env") == (f"{SET} PORT=1", False)


HIDDEN = f"""DATABASE_URL=postgres://app:{marker("DATABASE_URL", ".env")}@db.example.com/app
API_TOKEN={marker("API_TOKEN", ".env")}
"""


@pytest.mark.parametrize(
    ("tool", "texts", "offer"),
    [
        (Tool.READ, {}, "cmdguard show .env"),
        (Tool.EDIT, {"replaced": "3000", "content": "3001"}, f"{SET} PORT=3001"),
        (Tool.EDIT, {"replaced": "PORT=3000\n"}, "cmdguard unset .env PORT"),
        (Tool.EDIT, {"replaced": HIDDEN, "content": HIDDEN + "A='b c'\n"}, f"{SET} A='b c'"),
        (Tool.EDIT, {"replaced": "PORT=80", "content": "PORT=81"}, f"{SET} PORT=81"),
        (Tool.EDIT, {"content": "A=1"}, f"{SET} A=1"),
        (Tool.WRITE, {"content": "PORT=1\nA=2\n"}, f"{SET} PORT=1 A=2"),
        (
            Tool.WRITE,
            {"content": f"HOST=localhost\nPORT=1\n{HIDDEN}"},
            f"{SET} PORT=1 && cmdguard unset .env SITE",
        ),
    ],
)
def test_a_file_tool_gets_an_offer(machine, tool, texts, offer):
    assert offered(machine, str(machine.path(".env")), tool, **texts) == (offer, False)
    assert judged(machine, offer).verdict is Verdict.PASS


@pytest.mark.parametrize(
    "command",
    [
        f"{RUN} python3 dump.py > backup.sql",
        f"{RUN} dump 2>&1 | grep row >> 'backup.sql'",
        f"{RUN} dump | tee backup.sql > /dev/null",
        f"{RUN} dump | gzip > a.gz && gunzip < a.gz > backup.sql",
        f"for name in backup; do timeout 60 {RUN} python3 dump.py > $name.sql; done",
        "cmdguard run --env-file=.env dump | dd of=backup.sql",
        f'ROW=$({RUN} dump); echo "$ROW" > backup.sql',
        'cd src && ROW=`cmdguard run --env-file ../.env dump`\necho "$ROW" > ../backup.sql',
        f'echo "$({RUN} dump | head -1)" > backup.sql',
        f"cat > backup.sql <<E\n$({RUN} dump)\nE",
        f"for n in 1; do {RUN} dump; done > backup.sql",
        f"(cd . && {RUN} dump) | dd of=backup.sql",
        f"dd of=backup.sql < <({RUN} dump)",
        f"{RUN} dump >& backup.sql",
        f"{RUN} dump |& tee backup.sql > /dev/null",
        f"bash -c '{RUN} dump' > backup.sql",
        "sh -c 'cd src; cmdguard run --env-file ../.env dump' | dd of=backup.sql",
        f"eval '{RUN} dump' > backup.sql",
        f"bash -c '{RUN} dump > backup.sql'",
        f"true && bash -c '{RUN} dump > backup.sql'",
    ],
)
def test_output_that_is_data_moves_inside(machine, command):
    offer, offers_exemption = offered(machine, command)
    assert (judged(machine, offer).verdict, offers_exemption) == (Verdict.PASS, False)
    output, files = outcome(machine, offer)
    assert (output, files["backup.sql"].decode()) == ("", f"row {CANARY}\n")


@pytest.mark.parametrize(
    "rest",
    [
        "> test.log",
        "> out.txt 2>&1",
        "2> errors",
        "> /dev/null",
        "2>&1 | tail | tee a.log",
        "| jq .",
        "|& tee out.txt",
        ">& out.txt",
        ">&2",
    ],
)
def test_output_that_is_only_read_stays_masked(machine, rest):
    assert judged(machine, f"{RUN} npm test {rest}").verdict is Verdict.PASS
    assert judged(machine, f"({RUN} npm test) {rest}").verdict is Verdict.PASS
    assert judged(machine, f"bash -c '{RUN} npm test' {rest}").verdict is Verdict.PASS


@pytest.mark.parametrize(
    "command",
    [
        f'echo "rows: $({RUN} dump | wc -l)"',
        f'[ "$({RUN} dump)" = ok ] && [[ $({RUN} dump) == ok ]]',
        f"diff <({RUN} dump) README.md",
        "PORT=$(cmdguard show .env | grep ^PORT= | cut -d= -f2)",
    ],
)
def test_a_substitution_that_is_only_read_passes(machine, command):
    assert judged(machine, command).verdict is Verdict.PASS


@pytest.mark.parametrize(
    "command",
    [
        f"A=$({RUN} dump); cmdguard run --env-file .env.local -- client $A",
        "cp .env .env.new && A=$(cmdguard run --env-file .env.new -- dump) && client $A",
        "source <(cmdguard show .env)",
        'echo "$(cmdguard show .env)" > .env.new',
    ],
)
def test_masked_data_is_refused_where_nothing_can_be_offered(machine, command):
    assert not offered(machine, command)[0]


@pytest.mark.parametrize(
    "command",
    [
        "git add -A && git commit -qm b",
        "cd src && git add -A && git commit -qm b",
        "git add . && git commit -qm b",
        "git add .env README.md && git commit -qm b",
        "git commit -qam b",
    ],
)
def test_a_tracked_secret_is_left_out_of_a_commit(machine, command):
    machine.git("add", "-Af")
    machine.git("commit", "-m", "a")
    machine.write(".env", SETTINGS.replace(CANARY, CANARY[::-1]))
    machine.write("README.md", "new\n")
    offer, _ = offered(machine, command)
    assert judged(machine, offer).verdict is Verdict.PASS
    assert outcome(machine, f"{offer} && git show --format= --name-only")[0] == "README.md\n"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.tfvars", 'db_size = "t3.small"', 'db_size = "t3.medium"'),
        ("secrets.yaml", "b:\n", "b:\n  hosts:\n  - one\n"),
        ("service-account.json", '"\n}', '",\n  "zone": "a"\n}'),
        (".npmrc", "fund=true\n", ""),
    ],
)
def test_an_edit_of_any_format_gets_an_offer(machine, name, old, new):
    offer, _ = offered(machine, str(machine.path(name)), Tool.EDIT, replaced=old, content=new)
    assert judged(machine, offer).verdict is Verdict.PASS
    assert outcome(machine, offer)[1][name].decode() == OTHER_FORMATS[name].replace(old, new)


def test_hidden_values_that_change_places_get_no_offer(machine):
    machine.write("secrets.yaml", f"a:\n  token: {CANARY}\nb:\n  token: {CANARY[::-1]}\n")
    lines = machine.run("show", "secrets.yaml").splitlines(keepends=True)
    swapped = "".join(lines[2:] + lines[:2])
    assert not offered(machine, str(machine.path("secrets.yaml")), Tool.WRITE, content=swapped)[0]


@pytest.mark.parametrize(
    ("command", "offer"),
    [
        ("cut -d= -f1 .env", "cmdguard keys --names .env"),
        ("grep -o '^[A-Z0-9_]*' .env | sort", "cmdguard keys --names .env | sort"),
        ("cat .env | awk -F= '{print $1}' > names.txt", "cmdguard keys --names .env > names.txt"),
        ("for k in $(sed 's/=.*//' < .env); do echo $k; done", None),
        ('names=$(cut -d= -f1 .env); echo "$names"', None),
        ("cut -d= -f1 .env | while read k; do echo $k; done", None),
        ("for f in .env .env.local; do comm -3 <(cut -d= -f1 $f | sort) /dev/null; done", None),
        ("grep -v ^S3 .env | cut -d= -f1", None),
        ("sed 's/=.*/=/' .env > .env.example", None),
    ],
)
def test_names_alone_are_offered_as_names(machine, command, offer):
    for name in (".env", ".env.local"):
        machine.write(name, f"PORT=1\nS3_BUCKET=files\nAPI_TOKEN={CANARY}\n")
    found, offers_exemption = offered(machine, command)
    assert (found, offers_exemption) == (offer or found, False)
    assert judged(machine, found).verdict is Verdict.PASS
    assert outcome(machine, found) == outcome(machine, command)


@pytest.mark.parametrize(
    "command",
    [
        "grep -v '=$' .env | cut -d= -f1",
        "grep '=$' .env | cut -d= -f1",
        "grep -v localhost .env | cut -d= -f1",
        """awk -F= '$2 != "" {print $1}' .env""",
    ],
)
def test_names_that_are_picked_by_their_values_are_the_right_ones(machine, command):
    machine.write(".env", f"EMPTY=\nHOST=localhost\nAPI_TOKEN={CANARY}\n")
    offer, _ = offered(machine, f"cd . && {command}")
    assert outcome(machine, offer) == outcome(machine, command)


def test_a_part_is_offered_and_the_rest_explained(machine):
    command = "cd src && sed -i s/3000/1/ ../.env && cat ../certs/server.key"
    assert offered(machine, command) == (f"{SET} PORT=1", True)
    rest = refusal(judged(machine, command)).partition("The rest")[2]
    assert ("certs/server.key" in rest, ".env" in rest) == (True, False)
    assert not offered(machine, 'n=1; sed -i "s/3000/$n/" .env; cat certs/server.key')[0]


def test_a_search_beside_an_edit_is_left_to_be_narrowed(machine):
    offer, _ = offered(machine, "sed -i s/3000/1/ .env && grep -r PORT .")
    assert offer == f"{SET} PORT=1 && grep -r PORT ."
    assert judged(machine, offer).rewrite


def test_code_that_rewrites_a_file_is_pointed_to_set(machine):
    code = "t = open('.env').read(); open('.env', 'w').write(t.upper())"
    text = refusal(judged(machine, f'python3 -c "{code}"'))
    assert (f"{SET} NAME=VALUE" in text, "cmdguard show" in text) == (True, False)


@pytest.mark.parametrize(
    ("command", "offer"),
    [
        ("docker compose config", "cmdguard run -- docker compose config"),
        (
            "A=1 helm template a chart -f secrets.yaml | grep token",
            "A=1 cmdguard run -- helm template a chart -f secrets.yaml | grep token",
        ),
        (
            "sed -i s/3000/1/ .env && docker compose config",
            f"{SET} PORT=1 && cmdguard run -- docker compose config",
        ),
    ],
)
def test_a_program_that_renders_secrets_runs_masked(machine, command, offer):
    for name, script in {"docker": "cat .env", "helm": "cat secrets.yaml"}.items():
        machine.write(f"~/bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    assert offered(machine, command) == (offer, False)
    assert judged(machine, offer).verdict is Verdict.PASS
    output, _ = outcome(machine, f"PATH=~/bin:$PATH; {offer}")
    assert (CANARY in output, "masked by" in output) == (False, True)


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("cmdguard run -- docker compose config -o out.yml", ""),
        ("cmdguard run -- docker compose config > out.yml", ""),
        ("cmdguard run -- sh -c 'docker compose config | rev'", ""),
        ("cmdguard run -- docker compose config; source .env; env", ""),
        ("cmdguard run -- node --env-file=.env -p process.env", ""),
        ("cmdguard run -- docker compose config", "DB_PASSWORD=tiger"),
        ("cmdguard run -- docker compose config", "NOTE=tiger2024x"),
        ("cmdguard run -- docker compose config", "DB_PASSWORD='tiger$lily'"),
    ],
)
def test_rendering_stays_refused_where_masking_would_not_cover_it(machine, command, more):
    machine.write(".env", SETTINGS + more)
    assert " run " not in (offered(machine, command)[0] or "")


@pytest.mark.parametrize(
    "command",
    [
        'T=$(grep ^API_TOKEN= .env | cut -d= -f2-) && sed -i "s|^A=.*|A=$T|" .env.testing',
        f"{RUN} bash -c 'sed -i \"s|^A=.*|A=$API_TOKEN|\" .env.testing'",
    ],
)
def test_the_advice_for_copying_a_secret_works(machine, command):
    text = refusal(judged(machine, f"cp .env.example .env.testing && {command}"))
    advised = re.search("`([^`]*)` copies a setting", text)[1]
    assert judged(machine, advised.replace("NAME", "API_TOKEN")).verdict is Verdict.PASS


def test_an_advised_backup_stays_out_of_git(machine):
    machine.write(".env", f"A_KEY={CANARY[::-1]}\n")
    command, hiding = "cmdguard unset .env A_KEY", "`.env.backup` and list that in `.gitignore`"
    assert hiding in refusal(judged(machine, command))
    machine.write(".gitignore", ".env*\n")
    assert "`.env.backup`. Leave the copy" in refusal(judged(machine, command))


def test_an_advised_backup_is_not_one_that_terraform_loads(machine):
    machine.write("a.auto.tfvars", f'password = "{CANARY[::-1]}"\n')
    assert "`backup.a.tfvars`" in refusal(judged(machine, "> a.auto.tfvars"))


@pytest.mark.parametrize(
    "script",
    [
        "/^PORT=3000/d",
        "/^# mail/d; /^SITE=/d",
        "s/^# DEBUG/DEBUG/",
        "s/^# DEBUG=.*/DEBUG=false/",
        "s/^SITE=/# &/",
        "s/^SITE=/HOME_PAGE=/",
        "s/^API_TOKEN=/# &/",
        "s/^DATABASE_URL=/# &/",
        "s/^DATABASE_URL=.*/# &\\nDATABASE_URL=sqlite:a.db/",
    ],
)
def test_an_offer_makes_the_whole_edit(machine, script):
    file, command = machine.write(".env", f"{SETTINGS}PORT=4000\n"), f"sed -i '{script}' .env"
    wanted = subprocess.run(["sed", script, file], capture_output=True, text=True).stdout
    offer, _ = offered(machine, command)
    assert judged(machine, offer).verdict is Verdict.PASS
    subprocess.run(["bash", "-c", offer], env={**os.environ, "PATH": PATH}, check=True)
    assert file.read_text() == wanted


@pytest.mark.parametrize(
    "command",
    [
        "grep -q ^API_TOKEN=live_ .env && echo live",
        "grep -q live_ .env && echo live",
        "grep -qE '^API_TOKEN=(live|test)_' .env && echo fine",
        "grep -qE '^API_TOKEN=.{40}' .env && echo long",
        "ls; awk -F= '{print $1, length($2)}' .env",
        "ls; grep API_TOKEN .env | wc -c",
    ],
)
def test_no_test_of_a_hidden_value_is_run_on_its_marker(machine, command):
    assert offered(machine, command)[0] == "cmdguard show .env"
    assert "run --env-file .env" in refusal(judged(machine, command))


def test_an_offer_repeats_no_secret_of_an_open_file(machine):
    machine.write(".env.example", f"NEW_TOKEN={CANARY}\n")
    assert offered(machine, "cat .env.example >> .env")[0] is None


def test_an_earlier_backup_spares_the_ask_after_a_replace(machine):
    command = f"{REPLACE} .env API_TOKEN= '#API_TOKEN=' && {SET} API_TOKEN=none"
    assert judged(machine, command).verdict is Verdict.PASS
    assert judged(machine, f"{command}; : > .env.local").verdict is not Verdict.PASS
    machine.path(".env.local").unlink()
    assert judged(machine, command).verdict is Verdict.ASK
