import base64
import json

import pytest

from cmdguard.secrets.files import held_in, is_all_plain
from tests.support.tokens import made_up, pem

WORDS = "correct-horse-battery"  # only its name or place can give this one away
TOKEN = made_up()


def held(name, text, protected=True):
    return {each.text for each in held_in(f"/p/{name}", text.encode(), protected=protected)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "API_KEY=%s"),
        (".env", "export API_KEY='%s' # why"),
        (".env", "# OLD_API_KEY=%s"),
        (".env", 'BROKEN="never closed\nAPI_KEY=%s'),
        (".env", 'PRIVATE_KEY="first line\n%s\nlast line"'),
        (".env", r'PRIVATE_KEY="first line\n%s"'),
        (".env", "DATABASE_URL=postgres://app:%s@localhost/app"),
        (".env", "DB=Server=db;Password=%s;Pooling=true"),
        (".env", "HOOK=https://example.test/a?token=%s&b=1"),
        (".env", """SETTINGS='{"password": "%s"}'"""),
        ("a.json", '{"db": [{"password": "%s"}]}'),
        ("a.json", '{\n// why\n"password": "%s",\n}'),
        ("a.json", '[{"name": "DB_PASSWORD", "value": "%s"}]'),
        ("a.tfstate", '{"outputs": {"db": {"value": "%s", "sensitive": true}}}'),
        ("a.tfvars", 'region = "eu"\ndb = {\n  password = "%s"\n}'),
        (".env.local.php", "<?php\nreturn array (\n  'DB_PASSWORD' => '%s',\n);"),
        ("a.tfvars", "db_password = <<-EOT\n  %s\nEOT"),
        ("a.yaml", "db:\n  password: %s # why"),
        ("a.yaml", 'users:\n- token: "%s"'),
        ("a.yaml", "db: {user: app, password: %s}"),
        ("a.yaml", "password: |\n  first: line\n\n  %s\nport: 1"),
        ("a.yaml", "passwords:\n- %s"),
        ("a.yaml", "password: &shared %s"),
        ("a.yaml", "env:\n- name: DB_PASSWORD\n  value: %s"),
        ("a.yaml", "kind: Secret\nstringData:\n  smtp: %s\ntype: Opaque"),
        ("a.toml", '[db]\npassword = "%s" # why'),
        ("a.toml", 'password = """\nfirst\n%s"""'),
        ("a.toml", 'passwords = [\n  "%s",\n]'),
        ("a.toml", "passwords = ['%s', 'b']"),
        ("a.properties", "spring.datasource.password=%s"),
        (".aws/credentials", "[default]\naws_secret_access_key = %s"),
        (".npmrc", "//registry.test/:_authToken=%s"),
        (".netrc", "machine a login b password %s"),
        (".netrc", "machine a\n  login b\n  password %s"),
        (".pgpass", "localhost:5432:*:app:%s"),
        (".git-credentials", "https://ann:%s@example.test"),
        ("id_rsa", "-----BEGIN RSA PRIVATE KEY-----\nMIIEvQ\n%s\n-----END RSA PRIVATE KEY-----"),
        ("master.key", "%s"),
        ("db.txt", "%s"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_protected_file_gives_up_a_value_that_only_its_name_marks(name, text, newline):
    text = (text % WORDS + "\n").replace("\n", newline)
    assert WORDS in held(name, text)
    assert not is_all_plain(f"/p/{name}", text.encode())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".envrc", "use nix\nexport REGISTRY_TOKEN=%s"),
        (".zshrc", "alias l=ls\nexport NPM_TOKEN='%s'"),
        ("config.fish", "set -gx NPM_TOKEN %s"),
        (".zsh_history", ": 1700000000:0;mysql -uroot -p%s shop"),
        (".bash_history", "ls\ncurl -s -u ann:%s https://example.test"),
        (".git/config", '[remote "origin"]\n\turl = https://ann:%s@example.test/a.git'),
        (".mcp.json", '{"a": {"args": ["mcp", "--api-key=%s"]}}'),
        (".mcp.json", '{"a": {"args": ["mcp", "--token", "%s"]}}'),
        (".mcp.json", '{"a": {"headers": {"Authorization": "Bearer %s"}}}'),
        ("wp-config.php", "<?php\ndefine( 'DB_PASSWORD', '%s' );"),
        ("local_settings.py", "DATABASES = {'default': {'PASSWORD': '%s'}}"),
        ("config.js", 'module.exports = { apiKey: "%s" }'),
        (".m2/settings.xml", "<server>\n  <password>%s</password>\n</server>"),
        ("nuget.config", '<add key="ClearTextPassword" value="%s" />'),
        ("local.mk", "SCANNER := %s"),
        ("monitor.yml", "common:\n  key: %s"),
        ("notes.txt", "the staging token is %s"),
        ("broken.json", '{"a": [, "secret": "%s"'),
    ],
)
def test_any_other_file_gives_up_a_random_value(name, text):
    assert TOKEN in held(name, text % TOKEN + "\n", protected=False)


@pytest.mark.parametrize(
    "line",
    [
        "SEED=%s",
        "%s",
        "A=1 # was %s",
        "HEADER=Bearer %s",
        "URL=https://a.test/b/%s",
        "DSN=https://%s@a.test/1",
    ],
)
def test_a_random_word_needs_no_secret_name(line):
    assert TOKEN in held(".env", f"PORT=1\n{line % TOKEN}\n")


@pytest.mark.parametrize(
    ("line", "value"),
    [
        (f"MAIL_PASSWORD=abcd {TOKEN}", TOKEN),
        ("REDIS_PASS=Winter2024x#prod", "Winter2024x#prod"),
        ("URL=postgres://app:p@ss/w0rd!@localhost/app", "p@ss/w0rd!"),
        ("URL=postgres://app:p@ss/w0rd!@db/app", "p@ss/w0rd!"),
        ("URL=mysql://app:p%40ss-w0rd@db/app", "p@ss-w0rd"),
        ("""DB_PASSWORD=one\\x'"two4you""", """one\\x'"two4you"""),
    ],
)
def test_an_awkward_value_is_known_whole(line, value):
    assert value in held(".env", line)


def test_what_is_kept_in_base64_is_known_decoded_too():
    login = base64.b64encode(f"ann:{WORDS}".encode()).decode()
    assert {login, WORDS} <= held("config.json", json.dumps({"auths": {"a": {"auth": login}}}))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rows.json", json.dumps([{"code": made_up(seed=n)} for n in range(20)])),
        ("project.json", json.dumps({"projectId": TOKEN, "tree": made_up("{40h}")})),
        (
            "package.json",
            '{"jsonwebtoken": "^9.0.2", "js-tokens": "4.0.0", "csrf-token": "latest"}',
        ),
        ("ci.yml", "permissions:\n  id-token: write\nexistingSecret: shop-db\npassword: Passwort"),
        ("en.json", '{"password": "Enter your password"}'),
        ("settings.py", 'password = request.form["password"]\ntoken = make_token2'),
        ("build.log", f"commit {made_up('{40h}')}\nrequest {TOKEN}"),
    ],
)
def test_data_and_code_hold_nothing(name, text):
    assert not held(name, text, protected=False)


SYMFONY = """\
# In all environments, later files take precedence: see https://example.test/doc/secrets.html
###> framework ###
APP_ENV=dev
APP_SECRET=
# DATABASE_URL="mysql://app:!ChangeMe!@127.0.0.1:3306/app?serverVersion=8.0.32&charset=utf8mb4"
MESSENGER_TRANSPORT_DSN=doctrine://default?auto_setup=0
"""
HELM = """\
{{- if .Values.auth.enabled }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "shop.fullname" . }}
  labels:
    {{- include "shop.labels" . | nindent 4 }}
type: Opaque
data:
  password: {{ .Values.password | b64enc | quote }}
{{- end }}
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", ""),
        (".env", SYMFONY),
        (".env", "\ufeffVITE_API_URL=http://localhost:8000\r\nexport PORT='80' # why\r\n"),
        ("secrets.yaml", HELM),
        ("secrets.yml", "production:\n  secret_key_base: <%= ENV['SECRET_KEY_BASE'] %>\n"),
        ("ca.pem", pem("CERTIFICATE") * 2),
        ("vault.yml", made_up("$ANSIBLE_VAULT;1.1;AES256\n{80h}\n{80h}\n{12h}\n")),
        ("test.env", "SLACK_BOT_TOKEN=xoxb-test-token\nSTRIPE_KEY=sk_test_123\n"),
        ("a.tfvars", 'region = "eu-west-1"\nzones = ["a", "b"]\ntags = {\n  team = "shop"\n}\n'),
        (".npmrc", "save-exact=true\n//registry.test/:_authToken=${NPM_TOKEN}\n"),
        (".docker/config.json", '{"auths": {}, "credsStore": "desktop"}'),
    ],
)
def test_all_plain(name, text):
    assert is_all_plain(f"/p/{name}", text.encode())


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (".env", b"PORT=1\nsunshine\n"),
        (".env", b"PORT=1\nWORD=hunter2\n"),
        (".env", b"PORT=1\n# the password: sunshine\n"),
        (".env", b"A=1\n" * 300_000),
        ("a.p12", bytes(range(256))),
        ("a.pem", (pem("CERTIFICATE") + pem()).encode()),
        ("a.key", b"sunshine\n"),
        (".htpasswd", b"ann:sunshine\nbob:moonlight\n"),
        (".netrc", b"machine a login b\n"),
    ],
)
def test_not_known_to_be_plain(name, data):
    assert not is_all_plain(f"/p/{name}", data)


def test_the_tags_around_a_secret_are_no_part_of_it():
    assert held(".m2/settings.xml", f"<server>\n  <password>{TOKEN}</password>\n</server>") == {
        TOKEN
    }


@pytest.mark.parametrize(
    ("name", "is_held"), [("dev.secret.exs", True), ("config.py", True), ("test_config.py", False)]
)
def test_a_password_of_words_counts_in_settings_written_as_code(name, is_held):
    found = held(name, 'password: "otter-tail-lamp",\n', protected=False)
    assert found == ({"otter-tail-lamp"} if is_held else set())


@pytest.mark.parametrize("secret", ["otter-tail-lamp", "Otter!Tail", "otter_tail", "otter.tail.7"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("profiles.yml", "dev:\n  pass: %s\n"),
        ("config.yaml", 'dsn: "api:%s@tcp(localhost:3306)/reports"'),
        ("compose.override.yml", 'command: ["redis-server", "--requirepass", "%s"]'),
        ("appsettings.Development.json", '{"Default": "Server=db;Password=%s;"}'),
        ("application-local.yml", "jwt:\n  secret: %s\n"),
        ("airflow_settings.yaml", "- variable_name: api_key\n  variable_value: %s\n"),
        ("config.yaml", "secret_name: mail\nsecret_value: %s\n"),
        ("context.xml", '<Resource username="shop" password="%s"/>'),
        ("redis.conf", "port 1\nrequirepass %s\n"),
        ("run.sh", "mysql -uroot -p%s shop"),
    ],
)
def test_a_password_that_a_person_chose_counts_in_any_settings(name, text, secret):
    assert held(name, text % secret, protected=False) == {secret}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("schema.json", '{"required": ["password", "nickname"], "note": "password: incorrect"}'),
        ("nl.json", '{"password": "Wachtwoord", "token": "punctuation"}'),
        ("values-local.yaml", "existingSecret: shop-backend\nsecret: shop-credentials\n"),
        ("config.py", 'SECRET_KEY = "dev-only-fallback"'),
    ],
)
def test_labels_and_references_are_no_passwords(name, text):
    assert not held(name, text, protected=False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "tokens:\n  user_id: {id}\n  maps: {key}\nboard: {id}\n"),
        ("a.toml", '[keys]\nmaps = "{key}"\n[other]\nboard = "{id}"\n'),
        ("a.json", '{{"ApiKeys": {{"Maps": "{key}"}}, "board": "{id}"}}'),
        ("a.yaml", "notify: https://chat.example.test/hook/{key}\nboard: {id}\n"),
    ],
)
def test_its_place_tells_a_hexadecimal_key_from_an_id(name, text):
    key, other = made_up("{32h}"), made_up("{32h}", seed=1)
    assert held(name, text.format(key=key, id=other), protected=False) == {key}
