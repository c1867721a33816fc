"""Verdicts that rest on what a file holds."""

import os

import pytest

from cmdguard.engine import Guard, Request, Setup, Tool, Verdict
from cmdguard.engine.explain import refusal
from tests.support.policies import Workspace
from tests.support.tokens import made_up, pem

TOKEN, OTHER = made_up(), made_up(seed=1)
PLAIN, SECRET = "PORT=3000\n", f"PORT=3000\nAPI_KEY={TOKEN}\n"
SOPS = f"""\
API_KEY=ENC[AES256_GCM,data:{TOKEN},iv:{OTHER},type:str]
sops_age__list_0__map_enc=-----BEGIN AGE ENCRYPTED FILE-----\\n{TOKEN}\\n-----END AGE ENCRYPTED FILE-----\\n
sops_age__list_0__map_recipient=age1{made_up("{58l}")}
sops_lastmodified=2024-05-01T10:00:00Z
sops_unencrypted_suffix=_unencrypted
sops_version=3.8.1
"""  # noqa: E501


@pytest.fixture
def work(tmp_path):
    made = Workspace(tmp_path, {"app.py": "print()\n", ".gitignore": "*.local\nconfig/\nbuild/\n"})
    made.commit()
    return made


def judge(work, subject, masks=True, **fields):
    return Guard(Setup(work.environ, masks=masks)).judge(
        Request(subject, str(work.project), **fields)
    )


def passes(work, command, **options):
    return judge(work, command, **options).verdict is Verdict.PASS


@pytest.mark.parametrize(
    "command",
    [
        "cat a/.env",
        "source a/.env; env",
        "sed -i s/0/1/ a/.env",
        "rm -rf a",
        "grep -r x .",
        "git add a",
    ],
)
def test_a_file_is_protected_while_a_secret_is_in_it(work, command):
    for text, is_free in ((PLAIN, True), (SECRET, False), (SOPS, True), ("sunshine", False)):
        work.write({"a/.env": text})
        assert passes(work, command) is is_free


def test_a_user_s_list_protects_whatever_the_file_holds(work):
    work.write({".env": PLAIN, "notes.yml": "a: b\n", ".cmdguardignore": ".env\nnotes.yml\n"})
    assert not passes(work, "cat .env")
    assert not passes(work, "cp notes.yml .env.copy")


@pytest.mark.parametrize(
    ("command", "is_free"),
    [
        ("cat .env; echo A=1 >> .env; echo B=2 >> .env", True),
        ("cp .env.local .env && cat .env", False),
        ("vercel env pull .env && cat .env", False),
        ("openssl rand -hex 9 >> .env; grep -r . .env", False),
        ("cat .env.absent", False),
        ("ssh host cat $PWD/.env", False),
    ],
)
def test_only_the_content_that_is_there_now_spares_a_file(work, command, is_free):
    work.write({".env": PLAIN, ".env.local": SECRET})
    assert passes(work, command) is is_free


@pytest.mark.parametrize(
    "command",
    [
        "git log -p .env",
        "git show HEAD~:.env",
        "git diff HEAD~",
        "git log -p",
        "cat .env; git show HEAD~:.env",
    ],
)
@pytest.mark.parametrize(("earlier", "is_free"), [("PORT=1\n", True), (SECRET, False)])
def test_git_may_show_a_file_only_if_no_version_held_a_secret(work, command, earlier, is_free):
    for text in (earlier, PLAIN):
        work.write({".env": text})
        work.commit()
    assert passes(work, command) is is_free


def test_a_fresh_copy_of_the_committed_template_is_free(work):
    work.write({".env.example": SECRET, ".env.local": SECRET})
    assert not passes(work, "cat .env.local")
    work.commit()
    assert passes(work, "cat .env.local")


@pytest.mark.parametrize("name", [".envrc", "config/database.yml", "deploy.key.json"])
def test_a_mixed_file_is_read_and_edited_only_where_output_is_masked(work, name):
    work.write({name: f'{{"password": "{TOKEN}"}}\n'})
    for command in (f"cat {name}", f"sed -i s/a/b/ {name}", "grep -r password ."):
        assert passes(work, command)
        assert not passes(work, command, masks=False)
    assert not passes(work, f"xxd {name}")
    assert passes(work, "xxd app.py; cat app.py .gitignore", masks=False)


@pytest.mark.parametrize("command", ["git commit -am a", "git commit -m a .env"])
def test_a_tracked_file_is_committed_only_without_new_secrets(work, command):
    work.write({".env": SECRET})
    work.commit()
    work.write({".env": SECRET.replace("3000", "3001")})
    assert passes(work, command)
    work.write({".env": f"{SECRET}MAIL_KEY={OTHER}\n"})
    (finding,) = judge(work, command).findings
    assert finding.summary == "`git commit` would put `.env` into git, and it holds MAIL_KEY"


def test_a_file_that_is_untracked_first_is_not_committed(work):
    work.write({".env": SECRET})
    work.commit()
    work.write({".env": f"{SECRET}MAIL_KEY={OTHER}\n"})
    untrack, ignore = "git rm --cached .env", "echo .env >> .gitignore"
    assert passes(work, f"{untrack} && {ignore} && git add -A && git commit -m a")
    assert passes(work, f"{untrack} && git commit -am a")
    assert not passes(work, f"{untrack} && git add -A")
    assert not passes(work, f"{ignore} && git add -A")
    assert not passes(work, f"git commit -am a && {untrack}")
    work.git("rm", "--cached", ".env")
    assert passes(work, "git commit -m a")


def test_what_is_staged_already_counts(work):
    work.write({"a.pem": pem(), "app.py": "print(1)\n"})
    work.git("add", "-A")
    assert not passes(work, "git commit -m a")
    assert passes(work, "git commit -m a app.py")
    assert passes(work, "git restore --staged a.pem")


@pytest.mark.parametrize(
    "command", ["git add -f config/mail.yml", "git add -f config", "git add -Af"]
)
def test_a_mixed_file_is_not_staged(work, command):
    work.write({"config/mail.yml": "port: 25\n"})
    assert passes(work, command)
    work.write({"config/mail.yml": f"password: {TOKEN}\n"})
    assert not passes(work, command)


def test_fixtures_and_public_keys_are_staged(work):
    work.write(
        {
            "tests/login.json": f'{{"password": "{TOKEN}"}}',
            "tests/test_login.py": f'password = "{TOKEN}"\n',
            "login.py": f'token = "{OTHER}"\n',
            "compose.yml": "environment:\n  POSTGRES_PASSWORD: shopdb\n",
            "ci.yml": "POSTGRES_PASSWORD: Shop_ci_2024\ncommand: redis --requirepass r3disLocal\n",
            "google-services.json": made_up('{"current_key": "AIza{35}"}'),
        }
    )
    assert passes(work, "git add -A && git commit -m a")


def test_a_known_value_stays_out_of_tracked_files(work):
    work.write({".env.local": SECRET, "scratch.txt": ""})
    content = f'KEY = "{TOKEN}"\n'
    (finding,) = judge(work, "app.py", tool=Tool.WRITE, content=content).findings
    assert "API_KEY from .env.local" in finding.summary
    assert TOKEN not in finding.summary + finding.remedy
    assert not passes(work, f"echo '{content}' >> app.py")
    assert passes(work, f"echo '{content}' >> scratch.txt; echo {OTHER} >> app.py")
    work.write({"app.py": content})
    assert not passes(work, "git commit -am a")


def age(path):
    os.utime(path, (1, 1))


def test_a_build_folder_goes_unless_it_has_the_only_key(work):
    work.write({"build/app/release.keystore": bytes(range(99)), "tmp/a.pem": pem()})
    assert not passes(work, "rm -rf build")
    assert passes(work, "rm -rf tmp")
    work.write({"keys/upload.keystore": bytes(range(99))})
    assert passes(work, "rm -rf build")


@pytest.mark.parametrize(
    ("text", "is_older", "may_go"),
    [
        (SECRET, False, True),
        (SECRET.replace(TOKEN, OTHER), False, False),
        (SECRET.replace(TOKEN, OTHER), True, True),
        (f"{SECRET}MAIL_KEY={OTHER}\n", True, False),
    ],
)
def test_a_worktree_goes_if_its_copy_is_the_same_or_stale(work, text, is_older, may_go):
    work.git("worktree", "add", "-q", "../w")
    work.write({".env.local": SECRET, "../w/.env.local": text})
    age(work.path("../w/.env.local" if is_older else ".env.local"))
    assert passes(work, "git worktree remove --force ../w") is may_go


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".streamlit/secrets.toml", '[passwords]\nann = "%s"\n[theme]\ncolor = "blue"\n'),
        ("secrets.yaml", "passwords:\n  ann: %s\ncolor: blue\n"),
        ("service-account.json", '{"passwords": {"ann": "%s"}, "color": "blue"}'),
    ],
)
def test_a_password_under_its_user_s_name_is_no_plain_value(work, name, text):
    for value, is_free in (("sunflower", False), ("changeme", True)):
        work.write({name: text % value})
        assert passes(work, f"cat {name}") is is_free


def test_a_key_that_is_a_list_of_bytes_is_used_but_not_read(work):
    wallet = ".config/solana/id.json"
    work.write({wallet: str(list(TOKEN.encode() * 3)[:64])})
    assert not passes(work, f"cat {wallet}")
    for use in ("solana balance --keypair", "solana balance -k", "solana-keygen pubkey"):
        assert passes(work, f"{use} {wallet}")


def test_no_offer_stages_nothing(work):
    work.write({"ci/ci.yml": f"password: {TOKEN}\n"})
    assert "use: " not in refusal(judge(work, "git add ci && git commit -m a"))
    work.write({"ci/other.yml": "port: 1\n"})
    assert "use: git add ci ':!ci/ci.yml'" in refusal(judge(work, "git add ci && git commit -m a"))
