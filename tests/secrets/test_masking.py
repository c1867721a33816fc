import json
import os

import pytest

from cmdguard.engine import Guard, Setup
from cmdguard.engine.judge import judge
from cmdguard.model.findings import Request
from cmdguard.policy import folder_index
from cmdguard.policy.survey import notable_files
from cmdguard.secrets.masking import masker_for
from cmdguard.secrets.named import note_named
from cmdguard.secrets.reach import reach
from tests.support.machine import CANARY, machine  # noqa: F401
from tests.support.tokens import made_up, pem

WORDS = "correct-horse-battery"
TOKEN = made_up()


@pytest.fixture
def project(machine, monkeypatch):  # noqa: F811
    monkeypatch.setattr(folder_index, "SETTLED", 20_000_000)
    return machine


def commit(project, name):
    project.git("add", "-f", name)
    project.git("-c", "user.name=a", "-c", "user.email=a@example.test", "commit", "-m", "a")


def masked(project, text, **environ):
    return masker_for(Guard(Setup({**os.environ, **environ})).policy(str(project.project))).mask(
        text
    )


@pytest.mark.parametrize(
    ("name", "text", "label"),
    [
        ("services/api/.env", "DB_PASSWORD=%s", "DB_PASSWORD in services/api/.env"),
        ("secrets.yml", "db:\n  password: %s", "password in secrets.yml"),
        ("~/.aws/credentials", "[a]\nsecret_key=%s", "secret_key in ~/.aws/credentials"),
        ("~/.netrc", "machine a password %s", "password in ~/.netrc"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_new_file_is_noticed_and_named(project, name, text, label, encoding):
    assert masked(project, WORDS) == WORDS
    project.write(name, (text % WORDS).encode(encoding))
    assert masked(project, WORDS) == f"[masked by cmdguard: {label}]"


def test_only_secret_names_of_the_environment(project):
    output = masked(project, f"{WORDS} 7f3a9c1e5b2d", GH_TOKEN=WORDS, BUILD="7f3a9c1e5b2d")
    assert output == "[masked by cmdguard: GH_TOKEN in the environment] 7f3a9c1e5b2d"


def test_a_password_in_a_url_of_the_environment(project):
    assert WORDS not in masked(project, WORDS, DATABASE_URL=f"postgres://app:{WORDS}@db/app")


def test_a_short_password_is_masked_within_its_url(project):
    project.write(".env", "DB=mysql://app:owl@db/app\n")
    expected = "owl mysql://app:[masked by cmdguard: DB in .env]@db"
    assert masked(project, "owl mysql://app:owl@db") == expected


@pytest.mark.parametrize("template", [".env.example", ".env.local.sample"])
def test_what_the_committed_template_has_is_ordinary(project, template):
    for name in (".env.local", template):
        project.write(name, f"API_KEY={TOKEN}\n")
    assert TOKEN not in masked(project, TOKEN)
    commit(project, template)
    assert masked(project, TOKEN, API_KEY=TOKEN) == TOKEN


def test_a_provider_s_token_stays_secret_in_a_template(project):
    token = made_up("ghp_{36}")
    for name in (".env.local", ".env.example"):
        project.write(name, f"API_KEY={token}\n")
    commit(project, ".env.example")
    assert token not in masked(project, token)


def test_committed_code_clears_only_what_a_name_alone_made_suspect(project):
    fixture = made_up("{20}")
    project.write(".env.local", f"DB_PASSWORD={WORDS}\nAPI_KEY={TOKEN}\n")
    code = f'use("{WORDS}", "{TOKEN}")\ntoken = "{fixture}"\n'
    project.write("app.py", code)
    assert masked(project, code).count("[masked") == 3
    commit(project, "app.py")
    assert masked(project, code) == code.replace(
        TOKEN, "[masked by cmdguard: API_KEY in .env.local]"
    )


@pytest.mark.parametrize(
    ("name", "shape", "is_shown"),
    [
        ("config/dev.exs", "{40h}", False),
        ("shop/settings.py", "{32}", False),
        ("shop/settings_test.py", "{32}", True),
        ("app.py", "{32}", True),
        ("app.py", "ghp_{36}", False),
        ("tests/login.py", "SG.{22}.{43}", False),
    ],
)
def test_a_committed_token_is_shown_only_if_it_may_be_made_up(project, name, shape, is_shown):
    code = f'api_key = "{made_up(shape)}"\n'
    project.write(name, code)
    commit(project, name)
    assert (masked(project, code) == code) is is_shown


@pytest.mark.parametrize(("name", "is_shown"), [("weather.py", False), ("weather.spec.js", True)])
def test_a_committed_constant_is_a_real_key_outside_tests(project, name, is_shown):
    project.write(name, code := f'API_KEY = "{TOKEN}"\n')
    commit(project, name)
    assert (masked(project, code) == code) is is_shown


def test_a_short_key_in_hexadecimal_is_masked_beside_its_name(project):
    assert "masked" in masked(project, "define( 'AKISMET_API_KEY', '3fa9c107be52' );")


def test_a_marker_names_the_file_that_has_the_whole_value(project):
    values = [TOKEN + CANARY, TOKEN + CANARY[::-1]]
    for name, value in zip((".env.a", ".env.b"), values, strict=True):
        project.write(name, f"API_KEY={value}\n")
    assert [masked(project, each)[-7:] for each in values] == [".env.a]", ".env.b]"]


@pytest.mark.parametrize(("name", "is_shown"), [("tests/data/a.pem", True), ("src/key.py", False)])
def test_a_committed_key_is_shown_only_as_a_fixture(project, name, is_shown):
    project.write(name, pem())
    commit(project, name)
    assert (masked(project, pem()) == pem()) is is_shown


@pytest.mark.parametrize(
    "name",
    [
        ".envrc",
        "deploy/local.ini",
        "notes.txt",
        "~/.zshrc",
        "~/.config/tool/config.toml",
        "~/.tool/config",
        "../.env",
    ],
)
def test_a_mixed_file_needs_no_set_up(project, name):
    project.write(name, f"export API_TOKEN={TOKEN}\n")
    assert TOKEN not in masked(project, TOKEN)


def test_a_tracked_file_counts_once_a_call_names_it(project):
    project.write("config/app.yml", f"mail:\n  password: {TOKEN}\n")
    commit(project, "config/app.yml")
    policy = Guard(Setup(os.environ)).policy(str(project.project))
    assert masker_for(policy).mask(TOKEN) == TOKEN
    note_named(policy, judge(Request("cat config/*", str(project.project)), policy).accesses)
    assert TOKEN not in masker_for(policy).mask(TOKEN)


def test_json_in_a_variable(project):
    assert WORDS not in masked(
        project, WORDS, VCAP_SERVICES=json.dumps({"db": [{"password": WORDS}]})
    )


@pytest.mark.parametrize("folder", ["../worktree", "nested"])
def test_the_main_checkout_and_the_project_around_are_in_reach(project, folder):
    project.write("services/api/.env", f"API_KEY={TOKEN}\n")
    project.write("a.txt", "a")
    commit(project, "a.txt")
    project.git(*(("init", folder) if folder == "nested" else ("worktree", "add", folder)))
    policy = Guard(Setup(os.environ)).policy(str(project.path(folder)))
    assert TOKEN not in masker_for(policy).mask(TOKEN)


def test_data_crowds_out_no_secret_and_what_is_left_out_is_told(project):
    project.write(".cmdguardignore", "exports/\n")
    for number in range(10):
        project.write(f"exports/{number}.csv", "1,2\n" * 250_000)
    project.write("exports/z/.env", f"API_KEY={TOKEN}\n")
    project.write("z.tfstate", {"padding": "a" * 2_000_000, "password": WORDS})
    assert masked(project, f"{TOKEN} {WORDS}").count("[masked") == 2
    assert len(reach(Guard(Setup(os.environ)).policy(str(project.project))).unsearched) == 2


def test_a_link_is_no_template(project):
    project.path(".env.example").symlink_to(".env")
    assert CANARY not in masked(project, CANARY)


def test_an_exemption_holds_at_once_and_ends_at_once(project):
    project.write(".env.local", f"API_KEY={WORDS}\n")
    assert WORDS not in masked(project, WORDS)
    project.run("exempt", ".env.local")
    assert masked(project, WORDS) == WORDS
    project.run("exempt", "--clear")
    assert WORDS not in masked(project, WORDS)


def test_a_new_rule_holds_at_once(project):
    project.write("config/local.json", {"password": WORDS})
    commit(project, "config")
    assert masked(project, WORDS) == WORDS
    project.write(".cmdguardignore", "config/\n")
    assert WORDS not in masked(project, WORDS)


def test_a_committed_file_is_masked_once_it_is_edited(project):
    project.write(".env.test", f"API_KEY={WORDS}\n")
    commit(project, ".env.test")
    assert masked(project, WORDS) == WORDS
    project.write(".env.test", f"API_KEY={WORDS}2\n")
    assert WORDS not in masked(project, f"{WORDS}2")


def test_untracked_files_in_many_small_folders_count_as_data(project, monkeypatch):
    monkeypatch.setattr("cmdguard.secrets.reach._SCATTERED", 5)
    monkeypatch.setattr("cmdguard.secrets.reach._DATA_FILES", 5)
    for number in range(20):
        project.write(f"runs/{number}/result.json", json.dumps({"password": TOKEN}))
    project.write("runs/a/b/config.json", json.dumps({"password": TOKEN}))
    sources = reach(Guard(Setup(os.environ)).policy(str(project.project))).sources
    names = [os.path.basename(each.path) for each in sources]
    assert "config.json" in names
    assert 5 <= names.count("result.json") <= 10


def test_odd_files_are_passed_over(project):
    os.mkfifo(project.path("pipe"))
    project.path(".env.pipe").symlink_to("pipe")
    project.path(".env.loop").symlink_to(".env.loop")
    project.write("big.key", "x" * 2_000_000)
    project.write("store.p12", bytes(range(256)))
    assert CANARY not in masked(project, CANARY)


def test_a_large_tree_is_listed_once_and_no_value_is_stored(project, monkeypatch):
    monkeypatch.setattr(folder_index, "SETTLED", 0)
    project.write("a/b/c/d/.env", f"API_KEY={WORDS}\n")
    masked(project, "")
    masked(project, "")  # the cache's own folder has changed the home folder
    monkeypatch.setattr(folder_index.FolderIndex, "_list", None)
    assert WORDS not in masked(project, WORDS)
    stored = b"".join(path.read_bytes() for path in project.home.rglob("*") if path.is_file())
    assert b"/a/b/c/d" in stored
    assert WORDS.encode() not in stored
    assert CANARY.encode() not in stored


@pytest.mark.parametrize("text", ['{"license": "%s"}', "NOTE=--token=%s", "login -p %s"])
def test_a_long_text_in_another_script_does_not_stop_masking(project, text):
    project.write("notes.json", text % ("あ" * 2000))
    assert masked(project, f"ok {CANARY}") == "ok [masked by cmdguard: API_TOKEN in .env]"


def test_a_file_that_could_not_be_opened_is_read_next_time(project, monkeypatch):
    monkeypatch.setattr("cmdguard.secrets.reach.is_settled", lambda _: True)
    project.write(".env", f"DB_PASSWORD={WORDS}\n")
    with monkeypatch.context() as sandbox:
        sandbox.setattr("cmdguard.secrets.reach.content_of", lambda _: None)
        assert masked(project, WORDS) == WORDS
    assert masked(project, WORDS) != WORDS


def test_the_user_secrets_of_dotnet_are_known(project):
    project.write("~/.microsoft/usersecrets/1/secrets.json", '{"Mail:Password": "otter-tail"}')
    assert "otter" not in masked(project, "cannot log in with otter-tail")


@pytest.mark.parametrize("name", ["tests/test_login.py", "src/auth.test.ts"])
def test_a_new_test_s_own_password_is_shown(project, name):
    line = 'password = "Sup3r-Otter!"'
    project.write("notes.py", line)
    commit(project, project.write("a", ""))
    assert masked(project, line) != line
    project.write(name, f'{line}\ntoken = "{TOKEN}"\n')
    assert masked(project, line) == line
    assert TOKEN not in masked(project, f'token = "{TOKEN}"')
    project.write(".env", "DB_PASSWORD=Sup3r-Otter!\n")
    assert masked(project, line) != line


def test_the_built_in_list_makes_no_ordinary_file_worth_a_look(project):
    for ending in ("json", "yml", "yaml", "toml", "txt", "py"):
        project.write(f"src/orders.{ending}", "")
    policy = Guard(Setup(os.environ)).policy(str(project.project))
    assert not [each for each in notable_files(policy) if "orders" in each]
