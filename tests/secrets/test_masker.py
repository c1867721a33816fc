import base64
import json
import random
import re
import shlex
from urllib.parse import quote, quote_plus

import pytest

from cmdguard.model.shipped import shipped_table
from cmdguard.secrets.marker import Label
from cmdguard.secrets.masker import MaskedStream, Masker, Suspect
from cmdguard.secrets.nature import Basis
from tests.support.tokens import jwt, made_up, pem

AWKWARD = "pä ss/\"w\\rd&+<~!'$"
TOKEN = made_up("{32}")
MARKER = r"\[masked by cmdguard: [^]]+\]"
PROVIDERS = shipped_table("tokens")["providers"]


def masker(*secrets, basis=Basis.BOTH):
    return Masker(Suspect(each, Label("KEY", ".env"), basis) for each in secrets)


def masked(text, *secrets, basis=Basis.BOTH):
    return re.sub(MARKER, "#", masker(*secrets, basis=basis).mask(text))


@pytest.mark.parametrize(
    "spelled",
    [
        AWKWARD,
        json.dumps(AWKWARD)[1:-1],
        json.dumps(AWKWARD, ensure_ascii=False)[1:-1],
        json.dumps(AWKWARD)[1:-1].replace("/", "\\/"),
        repr(AWKWARD)[1:-1],
        repr(AWKWARD.encode())[2:-1],
        shlex.quote(AWKWARD)[1:-1],
        quote(AWKWARD),
        quote(AWKWARD, safe=""),
        quote(AWKWARD, safe="!*'()"),
        quote_plus(AWKWARD),
        AWKWARD.encode().hex(),
    ],
)
def test_spellings(spelled):
    assert masked(f"é {spelled} \udcff", AWKWARD, basis=Basis.NAME) == "é # \udcff"


@pytest.mark.parametrize("before", ["", "a:", "ab:", "abc:"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("secret", [TOKEN, TOKEN[:8], "sun?shine>>and~rain"])
def test_base64_at_any_alignment(before, encode, secret):
    left = masked(encode(f"{before}{secret}".encode()).decode(), secret)
    assert re.fullmatch(r"[\w+/-]{0,6}#[\w+/-]?=*", left)


@pytest.mark.parametrize("start", range(20))
def test_twelve_characters_of_a_random_value_are_too_many(start):
    assert masked(f"{' ' * start}{TOKEN[start : start + 12]}...", TOKEN).strip() == "#..."
    assert "#" not in masked(TOKEN[start : start + 11], TOKEN)


def test_what_many_values_start_with_is_no_fragment():
    text = f"django-insecure- and {jwt(user=2)[:30]}"
    assert masked(text, f"django-insecure-{TOKEN}", jwt(user=1)) == text
    assert "#" not in masked("hooks.test/services/T0", f"hooks.test/services/T0{TOKEN}")
    assert masked("correct-horse", "correct-horse-battery", basis=Basis.NAME) == "correct-horse"


def test_the_public_half_of_a_key_stays():
    line = made_up("{64}")
    public = f"ssh-ed25519 AAAA{line[9:50]} me@host"
    assert masked(f"{public}\n{line[9:50]}", line, basis=Basis.SHAPE) == f"{public}\n#"


@pytest.mark.parametrize("secret", ["hunter2", "s3cr3t", "Xk9$pQ", "Tiger!"])
def test_a_short_password_is_masked_as_a_word_of_its_own(secret):
    text = f"('app', '{secret}') a\\n{secret} \x1b[31m{secret} x{secret} {secret}9"
    assert masked(text, secret) == f"('app', '#') a\\n# \x1b[31m# x{secret} {secret}9"


@pytest.mark.parametrize("secret", ["abc123", "test123", "python3", "482913", "v12345", "a1b2"])
def test_a_short_password_that_turns_up_by_chance_needs_its_name(secret):
    assert masked(f"at {secret} PASSWORD={secret}", secret) == f"at {secret} PASSWORD=#"


def test_a_short_word_is_masked_only_beside_a_name_or_in_a_url():
    text = "tiger DB_PASSWORD=tiger {'password': 'tiger'} mysql://app:tiger@db"
    assert masked(text, "tiger") == "tiger DB_PASSWORD=# {'password': '#'} mysql://app:#@db"


@pytest.mark.parametrize("shift", range(8))
def test_many_secrets_at_every_alignment(shift):
    secrets = [made_up(f"{{{8 + index % 18}}}", index) for index in range(200)]
    assert masked(" " * shift + " ".join(secrets), *secrets) == " " * shift + " ".join("#" * 200)


def test_there_are_at_least_sixty_providers():
    assert len(PROVIDERS) >= 60


@pytest.mark.parametrize(
    ("start", "format"), [(start, each) for each in PROVIDERS.values() for start in each["starts"]]
)
def test_a_provider_s_token_and_its_lookalikes(start, format):
    body = made_up(format["body"], start)
    assert masked(f"got {start}{body}.") == "got #."
    for other in (body[: format["least"] // 3], re.sub(r"\w", "x", body), "your_token_goes_here"):
        assert masked(f"got {start}{other}.") == f"got {start}{other}."


@pytest.mark.parametrize("before", ["\\n", "%3D", "\x1b[1;31m", " -p", "x-", "=", "/"])
def test_a_token_inside_a_word(before):
    assert masked(before + made_up("ghp_{36}")) == f"{before}#"


@pytest.mark.parametrize(
    "text",
    [
        "CATALOG_API_KEY=%s",
        "DATADOG_KEY=%s",
        '{"access_token": "%s"}',
        '"{\\"clientSecret\\":\\"%s\\"}"',
        "db_password = '%s'",
        ":secret => '%s'",
        "> Authorization: Bearer %s",
        "-H 'x-api-key: %s'",
        "https://example.test/?a=1&access_token=%s&b=2",
        "amqp://app:%s@queue:5672/",
        "https://%s@example.test/a.git",
        "Server=db;Password=%s;",
        "--api-key %s --verbose",
        "mysql -h db -uroot -p%s shop",
        "<apiKey>%s</apiKey>",
        "- name: DB_PASSWORD\n  value: %s",
        '{\n  "Name": "/shop/api_key",\n  "Value": "%s"\n}',
        "MAIL_PASSWORD      %s",
        "client-key-data: %s",
        'Settings { secret_key: Some("%s") }',
        'password=SecretStr("%s")',
        '  + name  = "SESSION_SECRET"\n  + value = "%s"',
        "  SIGNING_SECRET: >-\n    %s\n",
        '{"key":"REGISTRY_PASSWORD","value":"%s"}',
        "<key>ApiKey</key>\n<string>%s</string>",
        "Generated a password for the user ann: %s",
        "Your access token (expires in 1h) is %s.",
        'login(key="%s")',
        "-Dsonar.login=%s",
        "Invalid API key provided: %s",
        "Use this password to go on:\n\n%s\n",
        'auth=("admin", "%s")',
        '{"Name": "DB_PASSWORD", "Type": "SecureString", "ParameterValue": "%s"}',
        "> Cookie: theme=dark; sid=%s",
        '["rabbitmqctl", "add_user", "orders", "%s"]',
        "CREATE USER shop IDENTIFIED BY '%s';",
        "ledger:%s@tcp(db:3306)/ledger",
        "jdbc:oracle:thin:billing/%s@//db:1521/BILL",
        "id  client_secret  on\n--  -------------  --\n1   %s  1",
        "user,password\nann,%s\n",
        "beam.smp -noshell -setcookie %s -sname shop",
        "- variable_name: hubspot_api_key\n  variable_value: %s",
        '1) "requirepass"\n2) "%s"',
    ],
)
def test_a_random_value_after_a_secret_name(text):
    assert masked(text % TOKEN) == text % "#"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("REDIS_PASS=%s\n", "Winter2024x#prod"),
        ("postgres://app:%s@localhost/app", "p@ss/w0rd!"),
        ("postgres://app:%s@db/app", "sunshine"),
        ("5\t| User | Password |\n6\t|---|---|\n7\t| ann | %s |", "Otter-Tail24"),
        ("ALTER ROLE shop PASSWORD '%s';", "Winter2024x"),
        ("DB_PASSWORD=%s\n", "sunshine"),
        ('dsn: "api:%s@tcp(localhost:3306)/reports"', "otter-tail24"),
        ("command: redis-server --requirepass %s", "otter-tail24"),
        ('{"password": "%s"}', "ottertail24"),
        ('SECURITY_PASSWORD_SALT = "%s"', str(7**45)),
        ('MNEMONIC="%s"\n', "walk nut penalty hip pave soap entry language right filter"),
        ("ADMIN_PASSWORD:  %s\n", "Dash-Board24"),
        ("define( 'AUTH_KEY',  '%s' );", made_up("x|+ {20};}<~ {20}$-`")),
        ("cookie %s;", jwt(user=1)),
    ],
)
def test_other_shapes(text, secret):
    assert masked(text % secret) == text % "#"


@pytest.mark.parametrize(
    "between", ["\n", "\r\n", "\\n", "\n  12\t", "\nsrc/keys/a.txt:3:", '\\n" +\n"']
)
def test_a_private_key_keeps_its_frame(between):
    lines = ["-----BEGIN PRIVATE KEY-----", *"####", "-----END PRIVATE KEY-----", ""]
    assert masked(pem().replace("\n", between)) == between.join(lines)


@pytest.mark.parametrize(
    "text",
    [
        made_up("commit {40h}\nrequest_id={24}\n{8h}-{4h}-{4h}-{4h}-{12h}"),
        made_up('"js-tokens": "4.0.0", "integrity": "sha512-{86}=="'),
        made_up('"NextToken": "{40}", "Key": "{8h}-{4h}-{4h}-{4h}-{12h}", cache_key={32h}'),
        made_up("{7h} Fix the token {7h}"),
        'login(password="testpass123"), {"password": "admin123"}, --password wrongpassword1',
        made_up('{"token": null, "trace": "{20}"}\ntoken refresh failed, request id {20}'),
        made_up('arn:aws:secretsmanager:eu:1:secret:prod/db-{6} "token": "0x{40h}"'),
        made_up("NAME    TOKEN   ID\nweb     none    {20}"),
        made_up("STRIPE_KEY=pk_live_{24}"),
        "type ArrowToken = ArrowToken$1;",
        "![coverage](https://example.test/graph/badge.svg?token=bRzR3RyOXZ)",
        'password = request.form["password"]\nsecret = Base64Codec.decode(raw)',
        "const clientSecret = this.#settings.oauth2Secret;",
        'log("password=" + sha256Of(pw) + "&")',
        'headers = {"Authorization": f"Bearer {token}"}',
        "token = r'[^\\W\\d]\\w*'",
        "postgres://user:password@localhost/db redis://:${PASSWORD}@db pg://app:app@db",
        "http://localhost:3000/@vite/client http://host:8080/a?mail=ann@example.test",
        "git@example.test:a/b.git ssh://git@example.test:22/a",
        "AKIAIOSFODNN7" + "EXAMPLE " + jwt(name="John Doe"),
        'key = "-----BEGIN PRIVATE KEY-----" + body + "-----END PRIVATE KEY-----"',
        pem("CERTIFICATE"),
        "mkdir -p build/Release2024 && docker login -p $PASSWORD",
    ],
)
def test_ordinary_text_stays_whole(text):
    assert masked(text) == text


def test_masking_twice_changes_nothing():
    once = masker(TOKEN).mask(
        f'API_KEY={TOKEN} "password": "{made_up()}" a://b:{made_up("{20}")}@c'
    )
    assert masker(TOKEN).mask(once) == once


def test_find_counts_in_characters_and_prefers_a_known_name():
    text = f"é API_KEY={TOKEN} ü token={made_up()}"
    found = [(text[each.start : each.end], each.label.name) for each in masker(TOKEN).find(text)]
    assert found == [(TOKEN, "KEY"), (made_up(), "token")]


def test_a_pause_releases_all_but_the_start_of_a_secret():
    stream = MaskedStream(masker("topsecretvalue", basis=Basis.NAME))
    assert stream.feed(b"Continue? [y/n]") + stream.pause() == b"Continue? [y/n]"
    assert stream.feed(b" topsecretv") + stream.pause() == b" "
    assert stream.feed(b"ault to") + stream.pause() == b"topsecretvault to"
    assert stream.feed(b"psecretvalue") + stream.finish() == Label("KEY", ".env").marker().encode()


@pytest.mark.parametrize("seed", range(200))
def test_any_chunks_give_the_same_output(seed):
    generator = random.Random(seed)
    secrets = [TOKEN, "two words and more", *("".join(generator.choices("ab", k=9)) for _ in "12")]
    pieces = [
        *secrets,
        "a",
        "b",
        " ",
        "\n",
        pem(),
        TOKEN[5:25],
        f" token: {made_up()}\n",
        "x" * 700,
    ]
    text = "".join(generator.choices(pieces, k=30)).encode()
    cuts = sorted(generator.choices(range(len(text)), k=generator.randint(0, 80)))
    stream = MaskedStream(masker(*secrets))
    chunks = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    output = b"".join([*map(stream.feed, chunks), stream.finish()])
    assert output.decode() == masker(*secrets).mask(text.decode())


def test_a_text_with_very_many_secrets_has_each_masked():
    generator = random.Random(0)
    secrets = [base64.b64encode(generator.randbytes(18)).decode() for _ in range(300)]
    text = "".join(f"{each}, {each[4:20]}; " for each in secrets)
    assert masked(text, *secrets) == "#, #; " * 300
