import base64
import random

import pytest

from cmdguard.secrets.shapes import hide_credentials, is_secret_name, looks_random

TOKEN = "q7Zx2LmV9tRb4KwP0sYd8HcN"


@pytest.mark.parametrize(
    "name",
    [
        "API_KEY",
        "apiKey",
        "DB_PASSWORD",
        "PGPASSWORD",
        "MYSQL_PWD",
        "_authToken",
        "GITHUB_TOKEN",
        "client-secret",
        "SECRET_KEY_BASE",
        "aws_secret_access_key",
        "Authorization",
        "X-Api-Key",
        "SMTP_PASS",
    ],
)
def test_secret_names(name):
    assert is_secret_name(name)


@pytest.mark.parametrize(
    "name",
    [
        "PWD",
        "OLDPWD",
        "PATH",
        "GIT_AUTHOR_NAME",
        "SSH_AUTH_SOCK",
        "KEYBOARD",
        "TOKEN_URL",
        "PASSWORD_FILE",
        "DB_HOST",
        "TOKENIZERS_PARALLELISM",
        "JWT_EXPIRES_IN",
        "MONKEY",
        "COMPASS",
        "sort_key",
    ],
)
def test_ordinary_names(name):
    assert not is_secret_name(name)


@pytest.mark.parametrize(
    "word",
    [
        "us-east-1",
        "gpt-4o-2024-08-06",
        "x86_64-linux-gnu",
        "2024-01-01T00:00:00Z",
        "myapp_development",
        "AbstractSingletonProxyFactoryBean",
        "K8S_S3_OAUTH2_URL",
        "s3AccessKeyId",
        "NEXT_PUBLIC_HTTPS_SMTP",
        "noreply@example.com",
        "192.168.100.200",
        "Europe/Amsterdam",
        "internationalization",
        "sk-learn",
    ],
)
def test_words_are_not_random(word):
    assert not looks_random(word)


@pytest.mark.parametrize(
    "encode", [bytes.hex, base64.b64encode, base64.urlsafe_b64encode, base64.b32encode]
)
def test_generated_tokens_are_random(encode):
    generator = random.Random(1)
    tokens = [encode(generator.randbytes(24)) for _ in range(1000)]
    assert all(looks_random(each if isinstance(each, str) else each.decode()) for each in tokens)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("API_KEY=hunter2 npm test", "API_KEY=*** npm test"),
        ("export DB_PASSWORD='two words'; ls", "export DB_PASSWORD=***; ls"),
        ("psql postgres://app:p@ss@db/app", "psql postgres://app:***@db/app"),
        ("curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: Bearer ***' x"),
        ('curl -H "X-Api-Key: abc" x', 'curl -H "X-Api-Key: ***" x'),
        ("""curl -d '{"password": "a b"}' x""", """curl -d '{"password": ***}' x"""),
        ("curl 'x/?a=1&token=abc&b=2'", "curl 'x/?a=1&token=***&b=2'"),
        ("curl -s -u ann:abc x", "curl -s -u *** x"),
        ("tool --password abc --token=def -v", "tool --password *** --token=*** -v"),
        ("docker run -e SECRET=abc app", "docker run -e SECRET=*** app"),
        ("mysql -u root -pabc app", "mysql -u root -p*** app"),
        ("sshpass -p abc ssh -p 22 x", "sshpass -p *** ssh -p 22 x"),
        (
            "aws configure set aws_secret_access_key a",
            "aws configure set aws_secret_access_key ***",
        ),
        (f"echo {TOKEN} >> .env", "echo *** >> .env"),
        (f"curl https://x.test/hook/{TOKEN}", "curl https://x.test/hook/***"),
        ("echo AKIAIOSFODNN7EXAMPLE", "echo ***"),
        (
            "echo '-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----'",
            "echo '-----BEGIN PRIVATE KEY-----***-----END PRIVATE KEY-----'",
        ),
    ],
)
def test_credentials_are_hidden(command, shown):
    assert hide_credentials(command) == shown


@pytest.mark.parametrize(
    "command",
    [
        "grep API_KEY .env",
        "grep AWS_SECRET_ACCESS_KEY config/prod.env",
        "grep '^API_KEY=' .env",
        'curl -H "Authorization: Bearer $TOKEN" http://localhost:3000/a@b',
        "API_KEY=$(cat secrets/token.txt) make",
        "curl --key certs/server.key x",
        "cat ~/.ssh/id_ed25519 services/api/.env.production",
        "mkdir -p build && docker login --password-stdin registry",
    ],
)
def test_the_rest_of_a_command_is_kept(command):
    assert hide_credentials(command) == command
