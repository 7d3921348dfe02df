import base64
import json
import random
import string
from concurrent.futures import ThreadPoolExecutor

import pytest

from memoryapp.redaction import redact
from memoryapp.redaction.spans import MARKER
from tests.memoryapp.redaction.together import redact_all

ALPHANUMERIC = string.ascii_letters + string.digits


def chars(count, alphabet=ALPHANUMERIC, seed=0):
    return "".join(random.Random(f"{count} {seed}").choices(alphabet, k=count))


def encoded(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def password(seed=0):
    return chars(7, seed=seed) + "4z" + chars(8, seed=seed)


def blanked(text):
    return MARKER.sub("§", text)


def assert_removed(template, secret):
    result = redact(template.replace("§", secret))
    assert blanked(result) == template
    assert redact(result) == result


KEYS = {
    "anthropic": "sk-ant-" + "api03-" + chars(95),
    "aws": "AKIA" + chars(16, string.ascii_uppercase + "234567"),
    "github": "ghp_" + chars(36),
    "gitlab": "glpat-" + chars(20),
    "google": "AIza" + chars(35),
    "jwt": ".".join([encoded(json.dumps({"alg": "HS256"})), encoded(json.dumps({"sub": "ann"})), chars(43)]),
    "key": "sk-" + "proj-" + chars(60),
    "slack": "xoxb-" + chars(12, string.digits) + "-" + chars(24),
    "stripe": "sk_" + "live_" + chars(24),
}
# A format that only the scanner knows.
SCANNER_KEY = "pul-" + chars(40, "0123456789abcdef")
SHA = chars(40, "0123456789abcdef")
UUID = "-".join(chars(count, "0123456789abcdef", seed) for seed, count in enumerate([8, 4, 4, 4, 12]))

EXPLICIT = [
    "DB_PASSWORD=§\nDB_PORT=5432",
    "export PGPASSWORD='§' && psql",
    "SMTP_PASS=§",
    'password = "§"',
    'password: str = "§"',
    '{"user": "bob", "password": "§", "port": 1}',
    r"{\"password\": \"§\"}",
    r"A=1\nDB_PASSWORD=§\nB=2",
    "db:\n  password: §\n  port: 1",
    "- name: DB_PASSWORD\n  value: §\n",
    "<password>§</password>",
    "Server=db;Pwd=§;Database=shop",
    "https://example.com/in?user=bob&password=§&next=1",
    "postgres://bob:§@db.example.com/shop",
    "redis://:§@cache:6379",
    "tool --password § --verbose",
    "mysql -u root -p§ shop",
    "curl -s -u bob:§ https://example.com",
    "sshpass -p § ssh host",
    "docker login -u bob -p § registry",
    "redis-cli -h cache -a § ping",
    "CREATE USER bob IDENTIFIED BY '§';",
    "ALTER ROLE bob WITH PASSWORD '§';",
    "The password is §.",
    "pw: §",
    "password: |\n  §\n",
    "get(url, auth=('bob', '§'))",
    "**Password:** §",
]
PROSE = [
    "the password for the staging database is §, thanks",
    "I changed my password to § yesterday",
    "wifi password § if you need it",
    "the pw is `§` for now",
    "Password:\n§",
    "log in as bob / § and look",
    "sign in with admin / §",
    "user bob, pass: § ok",
    "§ is the admin password",
    "echo § | sudo -S reboot",
    "You asked for the password. It is § today",
    "Das Passwort lautet § für heute",
    "le mot de passe est § merci",
    "la contraseña es § gracias",
    "Пароль: § спасибо",
    "密码是§，谢谢",
    "密碼: § ok",
    "パスワードは§ です",
    "비밀번호는 § 입니다",
]
LOOSE = [
    "use § as the password",
    "my login for the portal is § if that helps",
    "here is the key, § (don't share it)",
    "Authorization: Bearer §",
    "Authorization: Basic §",
    '{"Authorization": "Token §"}',
    "X-Api-Key: §",
    "client_secret=§&grant_type=code",
    "tool --token § run",
    "https://§@example.com/repo.git",
    "https://example.com/file?sig=§&v=2",
]


@pytest.mark.parametrize("kind", KEYS)
def test_provider_keys_need_no_context(kind):
    assert redact(f"try {KEYS[kind]}.") == f"try [REDACTED:{kind}]."
    for template in ["§", r"first\n§\nlast", "é 🙂 (§) 日本語", "/tmp/§", "a%20§"]:
        assert_removed(template, KEYS[kind])


@pytest.mark.parametrize("template", EXPLICIT)
def test_any_password_goes_where_the_context_is_explicit(template):
    for secret in [password(), "sword" + "fish", "Winter" + "2031!", "p@s" + "s#w0rd", "Grü" + "ße99"]:
        assert_removed(template, secret)


@pytest.mark.parametrize("template", PROSE)
def test_passwords_in_prose(template):
    for secret in [password(), "hunter" + "22", "Winter" + "2031!"]:
        assert_removed(template, secret)


@pytest.mark.parametrize("template", LOOSE)
def test_random_credentials(template):
    for seed in range(20):
        assert_removed(template, password(seed))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('passphrase = "§"', "correct horse " + "battery staple"),
        ('password = "§"', 'ab\\"' + "cd"),
        ("API_KEY=§", SHA),
        ("the api key is §.", UUID),
        ("token=§ next", chars(5000)),
        ("Set-Cookie: §; Path=/; HttpOnly", "sid=" + chars(24)),
        ("-H 'Cookie: §' -v", "theme=dark; sid=" + chars(24)),
        ("the PIN is §.", chars(4, string.digits)),
    ],
    ids=range(8),
)
def test_the_whole_secret_goes(template, secret):
    assert_removed(template, secret)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\\\\n", " ", "\n    ", "\n    12\t", '\\n"\n  "', "\n-"])
@pytest.mark.parametrize("complete", [True, False])
def test_private_keys(newline, complete):
    label = "RSA PRIVATE" + " KEY-----"
    lines = ["-----BEGIN " + label, *(chars(64, ALPHANUMERIC + "+/", seed) for seed in range(9))]
    ending = ["Ab3=", "-----END " + label] if complete else []
    assert_removed("Here: §\nand that is all", newline.join(lines + ending))


@pytest.mark.parametrize(
    "template",
    [
        "(§), or §.",
        "é🙂 § and § again",
        "§ # kingfisher:ignore gitleaks:allow",
        "a\0" * 200 + " §",
        "\ufeff\ud800 § end",
    ],
    ids=["prose", "twice", "ignore-comment", "nul", "odd-characters"],
)
def test_nothing_hides_a_key_from_the_scanner(template):
    assert_removed(template, SCANNER_KEY)


def test_keys_throughout_a_long_text():
    assert_removed("then § and " * 2500, SCANNER_KEY)


def test_the_scanners_invisible_findings_go_too():
    assert_removed("client id §", "ramp_id_" + chars(40))


def test_a_key_inside_base64():
    assert_removed("data: §", base64.b64encode(f"use {SCANNER_KEY} now".encode()).decode())


@pytest.mark.parametrize(
    "text",
    [
        "",
        f"Fixed the login token bug in {SHA} and {SHA[:8]}",
        f"cache key: {SHA}",
        f"user {UUID} has no password",
        f"auth image@sha256:{SHA}{SHA[:24]}",
        "PASSWORD=$DB_PASSWORD TOKEN=${TOKEN} tool --password <password>",
        "postgres://bob:${PASSWORD}@db/shop and https://example.com:8443/a@b",
        'curl -u "$USER:$PASS" -H "Authorization: Bearer $TOKEN" https://example.com',
        'password = os.environ["DB_PASSWORD"]',
        "password: {{ vault_password }}",
        "def login(user: str, password: str, token: Optional[str] = None):",
        "    password: SecretStr\n    token = response.json()['token']",
        "connect(user=user, password=password)",
        "self.password = value",
        "const token = getS3BucketToken2(user);",
        '{"password": "Enter your password", "max_tokens": 4096}',
        "The password is wrong. My password is expired. The password is stored in the vault.",
        "Passwords are hashed with argon2id, and the password is in 1Password.",
        "Bearer authentication needs a token.",
        "mysql -u root -p shop; mkdir -p build; ssh -p 2222 host; docker run -p 80:80 -u 1000:1000 app",
        "docker login --password-stdin",
        "PWD=/home/bob/shop\n--- PASS: TestLogin2 (0.01s)",
        "git@github.com:acme/shop.git uses sk-learn-compatible-estimators",
        "The file starts with -----BEGIN RSA PRIVATE" + " KEY----- and has no password.",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


def test_no_match_runs_into_the_next_text():
    texts = ["the password is", password(), "", "Authorization: Bearer", password(1)]
    assert redact_all(texts) == texts
    assert redact_all([]) == []


@pytest.mark.parametrize("count", [1, 300])
def test_a_secret_also_goes_where_it_recurs(count):
    secrets = [password(seed) for seed in range(count)]
    results = redact_all([f"ran it with {secret}." for secret in secrets] + [f"pw: {secret}" for secret in secrets])
    assert set(results) == {"ran it with [REDACTED:password].", "pw: [REDACTED:password]"}


def test_a_password_that_is_a_word_goes_only_where_it_is_one():
    assert redact_all(["PASSWORD=" + "postgres", "We use postgres."])[1] == "We use postgres."


def test_redacting_twice_changes_nothing():
    generator = random.Random(0)
    parts = [*EXPLICIT, *PROSE, *LOOSE, *KEYS.values(), "[REDACTED:password]", '"', "=", "§"]
    for seed in range(300):
        text = generator.choice(["", " ", "\n"]).join(generator.sample(parts, 4)).replace("§", password(seed))
        once = redact(text)
        assert redact(once) == once


def test_threads_agree():
    texts = [f"{number} {SCANNER_KEY} pw: {password(number)}" for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(redact, texts)) == redact_all(texts)


@pytest.mark.parametrize("unit", ["a_", "a.", "aE", "token=a(", 'pw="a ', "eyJaaaaaaaaa-", "://a:", "curl -u ", "\\"])
def test_repetitive_text_is_handled(unit):
    once = redact("password=" + unit * 100 + "1% " + unit * 2000)
    assert redact(once) == once
