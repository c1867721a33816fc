import pytest

from cmdguard.secrets.masker import Masker
from cmdguard.secrets.values import named_values, secrets_in

WORDS = "correct-horse-battery"  # only its name or place can give this one away
TOKEN = "q7Zx2LmV9tRb4KwP0sYd8HcN"


def masked(name, text, output):
    secrets = [each for pair in named_values(f"/p/{name}", text) for each in secrets_in(*pair)]
    return Masker(dict.fromkeys(secrets, "#")).mask(output)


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
        ("a.json", '{"tokens": ["%s"]}'),
        ("a.json", '{\n// why\n"password": "%s",\n}'),
        ("a.tfstate", '{"outputs": {"db_password": {"value": "%s"}}}'),
        ("a.yaml", "db:\n  password: %s # why"),
        ("a.yaml", 'users:\n- token: "%s"'),
        ("a.yaml", "db: {user: app, password: %s}"),
        ("a.yaml", "password: |\n  first: line\n\n  %s\nport: 1"),
        ("a.yaml", "api_keys:\n- %s"),
        ("a.yaml", "password: &shared %s"),
        ("a.toml", '[db]\npassword = "%s" # why'),
        ("a.toml", 'password = """\nfirst\n%s"""'),
        ("a.toml", 'tokens = [\n  "%s",\n]'),
        ("a.toml", "tokens = ['%s', 'b']"),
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
def test_a_value_is_found(name, text, newline):
    text = (text % WORDS + "\n").replace("\n", newline)
    assert masked(name, text, f"<{WORDS}>") == "<#>"
    assert WORDS not in masked(name, text, text)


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
    assert masked(".env", f"PORT=1\n{line % TOKEN}\n", f"<{TOKEN}>") == "<#>"


@pytest.mark.parametrize(
    "line",
    [
        "DB_HOST=localhost",
        "PORT=3000",
        "DB_PASSWORD=postgres",
        "API_KEY=short",
        "APP_NAME=my-long-application",
        "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app_development",
        "TOKEN_URL=https://example.test/oauth/token",
        "GOOGLE_APPLICATION_CREDENTIALS=config/credentials.json",
        "API_KEY=${OTHER_KEY}",
        "# Set the API key: see the handbook",
    ],
)
def test_ordinary_values_are_kept(line):
    assert masked(".env", line + "\n", line) == line


@pytest.mark.parametrize(
    ("password", "secrets"),
    [
        ("abc", [":abc@"]),
        ("shopfront", [":shopfront@"]),
        ("hunter2", ["hunter2"]),
        ("p%40ss-word", ["p%40ss-word", "p@ss-word"]),
    ],
)
def test_url_passwords(password, secrets):
    assert list(secrets_in("URL", f"mysql://app:{password}@db/shopfront")) == secrets


def test_a_certificate_is_public():
    text = f"-----BEGIN CERTIFICATE-----\n{TOKEN}\n-----END CERTIFICATE-----\n"
    assert masked("server.pem", text, text) == text
