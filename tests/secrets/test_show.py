import json
import random
import re
import string

import pytest
import yaml
from click.testing import CliRunner

from cmdguard.cli.editing import show as command
from tests.secrets.test_keys import WRITERS, any_value

TOKEN = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=32))


@pytest.fixture
def show(machine):
    def show(name, text, **options):
        machine.write(name, text)
        output = machine.run("show", name, **options)
        return re.sub(r"\[masked by cmdguard: [^\]]+ in [^\]]+\]", "§", output)

    return show


# Each § is a secret in the file, and a marker in the output.
LAYOUTS = {
    ".env": """# Mail, see https://mail.example.com/docs
export PORT=3000 # the web server
  NAME = 'My shop'

API_KEY="§"
SEED=§
EMPTY=
URL=${HOST}/api
# OLD_KEY=§
# DEBUG=true
""",
    "a.json": """{
  // local only
  "db": {"host": "localhost", "port": 5432, "password": "§", "pool": null},
  "hosts": ["a.example.com", "§"], "none": [],
}
""",
    "a.yaml": """# shared
base: &base
  host: localhost  # or db
  password: "§"
test:
  <<: *base
  ports: [80, 443]
  empty:
---
- name: API_TOKEN
  value: "§"
""",
    "a.toml": """title = 'Shop' # shown
[db."main"]
login.password = "§"
since = 2024-01-02T03:04:05Z
[[users]]
names = [
  "ann", # first
  { token = "§" },
]
""",
    "a.ini": """; local
[default] # the only one
region = eu-west-1
secret_key: §
paths =
  /usr/bin
  /opt/bin
""",
    "a.properties": "! local\nserver.port=8080\nspring.datasource.password=§\n",
    ".env.local.php": """<?php

// Made by "composer dump-env prod"

return array (
  'APP_ENV' => 'prod',
  'APP_DEBUG' => false,
  'APP_SECRET' => '§',
  // 'OLD_SECRET' => §
  'DATABASE_URL' => 'mysql://app:§@db:3306/shop',
  'TITLE' => 'Ann\\'s shop',
);
""",
    "a.tfvars": """region = "eu-west-1" // near
/* the
   database */
db = {
  size     = 20
  password = "§"
}
note = <<-EOT
  hello there
  EOT
""",
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_the_layout_stays(show, name, encoding, newline):
    text = LAYOUTS[name].replace("§", TOKEN).replace("\n", newline)
    assert show(name, text.encode(encoding)) == LAYOUTS[name]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "DB_PASSWORD=tiger"),
        (".env", "DB_URL=postgres://app:tiger@db/app"),
        (".env", "DB_URL=postgres://app:a@tiger@db/app"),
        (".env", "DB_URL=postgres://app:a@tiger/b@db/app"),
        (".env", "DB_URL=postgres://app:a@tiger?b=c@db/app"),
        (".env", "DB_URL=https://tiger:@db/?token=one2024x"),
        (".env", "DB_URL=https://db?password=one2024x@tiger"),
        (".env", "DB_URL=https://db?password=one2024x&tiger"),
        (".env", "DB_URL=Server=db;PWD=tiger;Token=one2024x"),
        (".env", "DB_URL=Server=db;Password={one2024x;a=tiger}"),
        (".env", "DB_PASSWORD=a://b:one2024x@tiger"),
        (".env", "NOTE=tiger2024x"),
        (".env", "# DB_PASSWORD=tiger"),
        (".env", "#export DB_PASSWORD='tiger one' # old"),
        (".env", "A=1 # the password is tiger"),
        (".env", "# admin password: tiger lily"),
        (".env", "# log in as admin / Tiger2024!"),
        (".env", "# was postgres://app:tiger@db/app"),
        (".env", "DB_PASSWORD=one #tiger"),
        (".env", "DB_PASSWORD= #tiger"),
        (".env", "A=1\ntiger\n"),
        (".env", 'A B="one\n# tiger\nC=tiger"\n'),
        (".env", 'A="one\n# tiger\nB=tiger\n'),
        (".env", "A=`one\nB=tiger\n"),
        (".env", "PASSWORD=one\\\ntiger=two\n"),
        (".env", "DB_PASSWORD=tigerlily\nDB_NAME=tigerlily\n"),
        (".env.local.php", "<?php return ['PASSWORD' => 'tiger'];"),
        (".env.local.php", "<?php return ['PASSWORD' => 'one\\', \\'tiger\\' => \\'a'];"),
        (".env.local.php", "<?php return [\n'PASSWORD' => 'one\n// tiger',\n];"),
        (".env.local.php", "<?php return [\n'PASSWORD' => 'one'\n. 'tiger',\n];"),
        (".env.local.php", "<?php return [\n// 'PASSWORD' => 'tiger',\n];"),
        (".env.local.php", "<?php\ndefine('PASSWORD', 'tiger');"),
        ("a.json", '{"passwords": {"ann": "tiger"}}'),
        ("a.json", '{"passwords": {"tiger2024": "ann"}}'),
        ("a.json", '{"password": ["tiger"]}'),
        ("a.json", '{"x": {"value": "tiger", "sensitive": true}}'),
        ("a.json", '{"password": {"value": "tiger"}}'),
        ("a.json", '{"a": 1,\n"password": "one", "tiger"\n}'),
        ("a.json", '{"password": "one"tiger"}'),
        ("a.json", '"tiger"'),
        ("a.yaml", "a: &a tiger\npassword: *a\n"),
        ("a.yaml", "password: &tiger\n"),
        ("a.yaml", "password: !tiger\n"),
        ("a.yaml", "password: #tiger\n"),
        ("a.yaml", "password: {tiger}\n"),
        ("a.yaml", "password: |\n  a: tiger\n"),
        ("a.yaml", "a: | # password: tiger\n  b\n"),
        ("a.yaml", "kind: Secret\nstringData:\n  db: tiger\n"),
        ("a.yaml", "tiger\n"),
        ("a.toml", "password = tiger\n"),
        ("a.toml", 'password = """\na = "tiger"\n'),
        ("a.toml", "[passwords]\nann = 'tiger'\n"),
        ("a.ini", "[a]\npassword = one\n  b = tiger\n"),
        ("a.ini", "[a]\nb = one\n  ; password = tiger\n  two\n"),
        ("a.ini", "[a]\nb = one ; password = tiger\n"),
        ("a.properties", "db.password tiger\n"),
        ("a.tfvars", 'password = <<EOT\na = "tiger"\n'),
        ("a.tfvars", '/* password = "tiger" */\n'),
        ("server.key", "A_B=tiger\nC_D=tiger\n"),
    ],
)
def test_what_may_be_a_secret_is_hidden(show, name, text):
    output = show(name, text)
    assert output
    assert "tiger" not in output.lower()


@pytest.mark.parametrize(
    "value",
    [
        "redis://:§@localhost:6380",
        "postgres://app:§@db.example.com:5432/app?sslmode=require",
        "mongodb://app:§@a.example.com:1,b.example.com:2/app",
        "postgres://app:§@${HOST}:${PORT}/app",
        "https://§@o1.example.com/1",
        "https://hooks.example.com/§",
        "https://example.com/v1?token=§&page=2",
        "jdbc:sqlserver://db:1433;databaseName=app;password=§",
        "Server=db;Port=5432;User Id=app;Password=§;",
        "host=db port=5432 password=§",
    ],
)
def test_of_an_address_only_the_secret_is_hidden(show, value):
    for name, line in ((".env", 'URL="{}"\n'), ("a.json", '{{"url": "{}"}}\n')):
        assert show(name, line.format(value.replace("§", TOKEN))) == line.format(value)


def test_nothing_is_shown_from_a_fault_on(machine):
    machine.write("a.toml", "a = 1\nb = c\nd = 2\n")
    hidden = "[masked by cmdguard: unreadable text at line 2 in a.toml]"
    assert machine.run("show", "a.toml") == f"a = 1\n{hidden}\n"


def test_invalid_yaml_gives_only_the_line(show):
    assert (
        show("a.yaml", "a: 1\nb: c: d\n", status=3)
        == "cmdguard: a.yaml: not valid YAML at line 2\n"
    )


@pytest.mark.parametrize(("name", "load"), [("a.json", json.loads), ("a.yaml", yaml.safe_load)])
def test_the_output_is_still_of_its_format(machine, name, load):
    machine.write(name, '{"password": 12345678, "port": 1}')
    marker = f"[masked by cmdguard: password in {name}]"
    assert load(machine.run("show", name)) == {"password": marker, "port": 1}


@pytest.mark.parametrize("listing", [".cmdguardignore", ".cursorignore"])
@pytest.mark.parametrize("name", ["a.toml", "link.toml"])
def test_a_listed_file_gives_only_its_names(machine, show, listing, name):
    machine.write(listing, "a.toml\n")
    machine.path("link.toml").symlink_to("a.toml")
    assert show(name, "# a plan\n[a]\nb = 1\nc = ''\n") == "a.b=§\na.c=\n"


def test_only_a_committed_template_makes_a_value_plain(machine, show):
    machine.write(".env.example", "DB_PASSWORD=tiger\n")
    assert show(".env", "DB_PASSWORD=tiger\n") == "DB_PASSWORD=§\n"
    machine.git("add", ".env.example")
    machine.git("-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "a")
    assert show(".env", "DB_PASSWORD=tiger\n") == "DB_PASSWORD=tiger\n"


def test_a_file_cannot_steer_the_terminal(show):
    assert "\x1b" not in show(".env", "A=\x1b[2J\n# \x1b[2J\n")


@pytest.mark.parametrize("name", LAYOUTS)
def test_no_marker_can_be_written_back(machine, name):
    machine.write(name, LAYOUTS[name].replace("§", TOKEN) + f"a[0]={TOKEN}\n" * (name == ".env"))
    for line in machine.run("show", name).splitlines():
        if "masked by" in line:
            assert "marker" in machine.run("check", f"cat > b.txt <<'E'\n{line}\nE", status=2)


@pytest.mark.parametrize("name", WRITERS)
def test_no_value_escapes_from_a_file_that_is_cut_short(machine, name):
    for seed in range(60):
        generator = random.Random(seed)
        values = {f"password_{index}": "pecan\n" + any_value(generator) for index in range(4)}
        entries = [WRITERS[name](*entry, generator) for entry in values.items()]
        text = "{" + ",\n".join(entries) + "}" if name == "a.json" else "\n".join(entries)
        machine.write(name, text[: generator.randrange(len(text))] if seed % 2 else text)
        output = CliRunner().invoke(command, [name]).output
        lines = [line for line in output.splitlines() if name != "a.ini" or "#" not in line]
        assert not re.search("[QXZJ]{3}", "\n".join(lines)), seed


def test_spaces_and_joiners_are_printed_as_the_file_has_them(show):
    text = "TITLE=a\xa0b\u3000c\td \U0001f469\u200d\U0001f527\n"
    assert show(".env", text) == text


def test_a_test_key_can_be_told_from_a_live_one(machine):
    test, live = f"sk_test_{TOKEN}", f"sk_live_{TOKEN}"
    machine.write(".env", f"A={test}\n# A={live}\nB={test}\nB={live}\nC={test}\nC={TOKEN}\n")
    notes = CliRunner().invoke(command, [str(machine.path(".env"))]).stderr
    assert re.findall(r"\.env: (.*)", notes) == ["A starts with sk_test_", "B starts with sk_live_"]


def test_a_value_is_judged_by_the_name_beside_it(show):
    text = "- var_name: password\n  var_value: %s\n- var_name: colour\n  var_value: green\n"
    assert show("secrets.yaml", text % "sunshine") == text % '"§"'
