import base64

import pytest

from cmdguard.secrets.naming import is_secret_name
from cmdguard.secrets.nature import Nature, nature_of
from cmdguard.secrets.randomness import looks_random
from tests.support.tokens import jwt, made_up, pem

TOKEN = made_up()
UUID = made_up("{8h}-{4h}-{4h}-{4h}-{12h}")
SECRET_NAMES = """
    API_KEY apiKey DB_PASSWORD PGPASSWORD MYSQL_PWD _authToken GITHUB_TOKEN client-secret
    SECRET_KEY_BASE aws_secret_access_key Authorization X-Api-Key SMTP_PASS API_KEY_PROD
    client-key-data spring.datasource.password NEXT_PUBLIC_CLIENT_SECRET TOKEN_2
    K8S_TOKEN K3S_TOKEN CHROMATIC_PROJECT_TOKEN PAGERDUTY_ROUTING_KEY SYNC_TOKEN CSRF_KEY
"""
ORDINARY_NAMES = """
    PWD OLDPWD PATH GIT_AUTHOR_NAME SSH_AUTH_SOCK KEYBOARD TOKEN_URL PASSWORD_FILE DB_HOST
    TOKENIZERS_PARALLELISM JWT_EXPIRES_IN MONKEY COMPASS sort_key AUTH_STRATEGY NextToken
    VITE_MAPS_KEY public_key sonar.projectKey csrf_token render_pass RECAPTCHA_SITE_KEY S3Key
"""
WORDS = """
    us-east-1 gpt-4o-2024-08-06 x86_64-linux-gnu 2024-01-01T00:00:00Z myapp_development
    AbstractSingletonProxyFactoryBean K8S_S3_OAUTH2_URL s3AccessKeyId NEXT_PUBLIC_HTTPS_SMTP
    noreply@example.com 192.168.100.200 Europe/Amsterdam internationalization sk-learn
    0123456789abcdef0123456789abcdef a1b2c3d4e5f6g7h8 xxxxxxxxxxxxxxxxxxxx
"""


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_secret_names(name):
    assert is_secret_name(name)


@pytest.mark.parametrize("name", ORDINARY_NAMES.split())
def test_ordinary_names(name):
    assert not is_secret_name(name)


@pytest.mark.parametrize("word", WORDS.split())
def test_words_are_not_random(word):
    assert not looks_random(word)


@pytest.mark.parametrize("layout", ["{32}", "{32h}", "{32u}", "{32l}", "{8h}-{4h}-{4h}-{4h}-{12h}"])
def test_generated_tokens_are_random(layout):
    assert sum(looks_random(made_up(layout, seed)) for seed in range(1000)) >= 998


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ANYTHING", TOKEN),
        ("S3_KEY", TOKEN),
        ("FORUM_SESSION_ID", TOKEN),
        ("PASSWORD", "sunshine"),
        ("DB_PASSWORD_RO", "pistachio"),
        ("PASSWORD_ADMIN", "brazilnut"),
        ("PASSWORD", "1234"),
        ("PASSWORD", "[tiger]"),
        ("PASSWORD", "ABBBA"),
        ("MAIL_PASSWORD", "abcd efgh ijkl mnop"),
        ("REDIS_PASS", "Winter2024x#prod"),
        ("STRIPE_KEY", "hunter22"),
        ("DB_PASSWORD", "SWORD_FISH"),
        ("password", "OPEN_SESAME1"),
        ("DATABASE_URL", "postgres://app:p@ss/w0rd!@localhost/app"),
        ("DATABASE_URL", "${DATABASE_URL:-postgres://app:sunshine@db/app}"),
        ("API_KEY", f"${{API_KEY:-{TOKEN}}}"),
        ("DB", "Server=db;Password=sunshine;Pooling=true"),
        ("HOOK", f"https://hooks.example.test/in/{TOKEN}"),
        ("WEBHOOK", f"https://ping.example.test/{UUID}"),
        ("HEROKU_API_KEY", UUID),
        ("SETTINGS", '{"db": {"password": "sunshine"}}'),
        ("NEXT_PUBLIC_STRIPE", "sk_live_" + TOKEN),
        ("VITE_SERVICE", jwt(role="service_role")),
        ("CLIENT_ID", "ghp_" + made_up("{36}")),
        ("DATA", pem()),
        ("SECRET_KEY", "django-insecure-$(" + TOKEN + ")&{x}"),
        ("AWS_SECRET_ACCESS_KEY", made_up("/{18}/{20}")),
    ],
)
def test_secret_values(name, value):
    assert nature_of(name, value) is Nature.SECRET


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("API_KEY", ""),
        ("PORT", "3000"),
        ("DEBUG", "true"),
        ("TOKEN_TTL", "3600s"),
        ("DB_HOST", "db-1.eu-west-1.example.test"),
        ("APP_NAME", "My little shop"),
        ("MODEL", "gpt-4o-2024-08-06"),
        ("DB_CHARSET", "utf8mb4"),
        ("MAIL_FROM", "noreply@example.test"),
        ("AUTH_STRATEGY", "credentials"),
        ("AUTH_USER_MODEL", "accounts.User"),
        ("secretKey", "DATABASE_URL"),
        ("secretKey", "SENTRY_DSN"),
        ("SIDEKIQ_PASSWORD", "sidekiq-test-pass"),
        ("DATABASE_URL", "postgres://shop:shop_test_pw@db/shop"),
        ("REDIRECT_URI", "http://localhost:8501/oauth2callback"),
        ("OIDC_SECRET", base64.b64encode(b"dummy-secret").decode()),
        ("PasswordLastUsed", "2016-09-08T21:47:36Z"),
        ("password", "DB_PASSWORD"),
        ("API_TOKEN", "GITHUB_TOKEN"),
        ("SECRET_KEY", "changethis"),
        ("SECRET_KEY", "test-secret-key"),
        ("API_KEY", "your-key-here"),
        ("API_KEY", "<your key>"),
        ("API_KEY", "sk-..."),
        ("API_KEY", "sk_test_xxxxxxxxxxxxxxxxxxxxxxxx"),
        ("API_KEY", "${OTHER_KEY}"),
        ("API_KEY", "op://dev/shop/credential"),
        ("password", "{{ .Values.password | b64enc }}"),
        ("password", "<%= ENV['DB_PASSWORD'] %>"),
        ("password", f"ENC[AES256_GCM,data:{TOKEN},type:str]"),
        ("DB_PASSWORD", "postgres"),
        ("JWT_SECRET_KEY", "%kernel.project_dir%/config/jwt/private.pem"),
        ("SSH_PRIVATE_KEY", "${HOME}/.ssh/deploy"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "config/credentials.json"),
        ("PRIVATE_KEY", "/run/secrets/key"),
        ("DATABASE_URL", "postgres://postgres:postgres@localhost:5432/app_development"),
        ("DATABASE_URL", "mysql://app:!ChangeMe!@127.0.0.1/app?serverVersion=8.0&charset=utf8mb4"),
        ("SUPABASE_URL", made_up("https://{20l}.supabase.co")),
        ("NEXT_PUBLIC_MAPS_KEY", made_up("AIza{35}")),
        ("SUPABASE_ANON_KEY", jwt(role="anon")),
        ("STRIPE_KEY", "pk_live_" + TOKEN),
        ("CA", pem("CERTIFICATE")),
        ("certificate-authority-data", base64.b64encode(pem("CERTIFICATE").encode()).decode()),
        ("DEPLOY_KEY", made_up("ssh-ed25519 AAAA{64} me@host")),
    ],
)
def test_plain_values(name, value):
    assert nature_of(name, value) is Nature.PLAIN


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CLIENT_ID", UUID),
        ("WORD", "hunter2"),
        ("API_KEY", "my-secret"),
        ("STRIPE_KEY", "sunshine"),
        ("", "Pa$$word"),
    ],
)
def test_unsure_values(name, value):
    assert nature_of(name, value) is Nature.UNSURE
