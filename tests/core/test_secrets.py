"""Every credential here is made up, and is put together at run time to spare secret scanners."""

import subprocess
import sys

import pytest

from wellkept import SecretRefused, secrets

pytestmark = pytest.mark.remote

NOISE = "q7Zt2LmX9vB4nRk8Wc3Yd6Hf1Js5Pg0A" * 4
WORD = "hunter" + "2"
KEY_LINE = "PRIVATE " + "KEY-----"
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"
UUID = "123e4567-e89b-12d3-a456-426614174000"

TOKENS = [
    "sk-" + "ant-api03-" + NOISE[:95],
    "sk-" + "proj-" + NOISE[:20] + "_" + NOISE[:60],
    "sk-" + NOISE[:48],
    "AK" + "IA" + NOISE[:16].upper(),
    "gh" + "p_" + NOISE[:36],
    "github" + "_pat_" + NOISE[:22] + "_" + NOISE[:59],
    "gl" + "pat-" + NOISE[:20],
    "xo" + "xb-123456789012-1234567890123-" + NOISE[:24],
    "https://hooks.slack" + ".com/services/T0123/B0123/" + NOISE[:24],
    "AI" + "za" + NOISE[:35],
    "h" + "f_" + NOISE[:34],
    "gs" + "k_" + NOISE[:52],
    "sk" + "_live_" + NOISE[:24],
    "S" + "G." + NOISE[:22] + "." + NOISE[:43],
    "123456789" + ":" + NOISE[:35],
    "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxMjMifQ." + NOISE[:43],
    "w" + "k_" + "0a" * 6 + "_" + "1b" * 24,
]
STATED = [
    *(
        (sentence, WORD)
        for sentence in [
            "My password is {}",
            "The password for the staging database is {}.",
            "I changed my password to {} yesterday",
            "Log in as admin with password {}",
            "- **Password**: {}",
            "- **Wi-Fi password:** `{}`",
            "- **Router password** — {}",
            "| password | {} |",
            "Password (NAS): {}",
            "Passwords:\n- NAS: {}",
            "Password:\n  {}",
            "export DB_PASSWORD={}",
            "PGPASSWORD='{}' psql",
            '{{"dbPassword": "{}"}}',
            "Server=db;Uid=sa;Pwd={};",
            "Mein Passwort ist {}",
            "我的密码是{}",
            "postgresql://app:{}@db.example.com/main",
            "redis://:{}@localhost:6379",
            "curl -u admin:{} example.com",
            "curl -X POST --user 'admin:{}' example.com",
            "mysqldump -h db -u root -p{} shop",
            "sshpass -p {} ssh ana@host",
            "docker login -u ana -p {}",
            "redis-cli -h cache -a {}",
            "CREATE USER app IDENTIFIED BY '{}';",
            "pass: {}",
            "- **Pass**: {}",
            "user: admin, pass: {}",
            "username admin pass {}",
            "Login: admin / {}",
            "Login: admin / Pass: {}",
            "User: root / {}",
            "Username: deploy / {}.",
            "- **User**: `root` / `{}`",
            "The router is at 10.0.0.1, user admin/{}",
            "The NAS takes admin / {} for now",
            "Account: ana@example.com / {}",
            "SSH: pi / {}",
            "The login for the staging site is ana:{}",
            "Grafana credentials are admin/{}",
            "user/pass: ana/{}",
            "Log in as root with {}",
            "Benutzer: anna / {}",
            "The new password will be {}",
            "Reset password to {}",
        ]
    ),
    ("The wifi password is {}.", "sword" + "fish"),
    ("My password is {} and I like it", "Tr0ub4dor" + "&3"),
    ("User: Ana / {}", "Tr0ub4dor" + "&3"),
    ("User: root, {}", "Summer" + "2026!"),
    ("| user: deploy | {} |", "xK9m" + "P2vLq"),
    ("The box takes root:{}", "S3cret" + "#pw"),
    ("Login: ana / {}", "4821" + "93"),
    ("SMTP_PASS={}", "sword" + "fish"),
    ("Password: {}", "xK9(mP2" + "$vLq"),
    ("Mistral key: {}", NOISE[:32]),
    ("JWT_SECRET={}", "verySecret" + "Value123"),
    ("Passphrase: {}", "correct horse " + "battery staple"),
    ('The password is "{}"', "open the " + "pod bay"),
    ("mysql://root:{}@10.0.0.5/shop", "p@ss" + "#word"),
    ("The API key for the weather service is {}", "0a1b2c3d" * 4),
    ("aws_secret_access_key = {}", NOISE[:20] + "/" + NOISE[:19]),
    ("https://example.com/feed?access_token={}", NOISE[:24]),
    ("Authorization: Bearer {}", NOISE[:30]),
    ("session_token={}", NOISE * 6),
    (f"-----BEGIN RSA {KEY_LINE}\nProc-Type: 4,ENCRYPTED\n{{}}\n-----END RSA {KEY_LINE}", NOISE),
    (f"-----BEGIN OPENSSH {KEY_LINE}\n{{}}", NOISE),
]
HARMLESS = [
    "Uses a password manager",
    "Password manager: Bitwarden",
    "Her password manager is 1Password",
    "The password is stored in the vault",
    "The password is in 1Password",
    "The admin password was rotated on 2026-03-01",
    "My password is too weak.",
    "The password is wrong!",
    "Password: ask Dana",
    "Passwords must be 12+ characters",
    "The password is 16 characters long",
    "Forgot the password to the NAS again",
    "Fixed the password-reset flow in PR #4411",
    "Das Passwort ist abgelaufen",
    "password = os.environ['DB_PASSWORD']",
    "def login(user: str, password: str) -> None:",
    "DB_PASSWORD=${DB_PASSWORD}",
    "Password: ********",
    "The API key is in ANTHROPIC_API_KEY",
    "api_key=<your key>",
    "Anthropic keys start with sk-ant-",
    "The token limit is 200000",
    "The secret is patience",
    "Secret: prod-db-credentials-2",
    f"Fixed in commit {COMMIT}",
    f"Order {UUID} has shipped",
    "sha256:" + "9f86d081" * 8,
    "postgresql://app:${PASSWORD}@db/main",
    "ssh://git@example.com:2222/repo.git",
    "http://localhost:8080?to=ana@example.com",
    "https://example.com/blog/task-management-for-very-busy-people",
    "-----BEGIN PUBLIC KEY-----",
    "The codeword is marzipan",
    "Reset password OAuth2 flow",
    "Reset password JIRA-1234 is done",
    "Forgot password: flow needs redesign",
    "The reset password sendEmail call times out",
    "The password is PBKDF2-hashed",
    "My password was stolen last year",
    "Changed the password 10/12/2025",
    "Password: NordPass",
    "password: hashedPassword",
    "connect(user=user, password=password)",
    "POSTGRES_PASSWORD=$pg_password",
    "postgres://user:password@localhost:5432/db",
    'curl -u "$USER:$PASS" example.com',
    "mysql -u root -p shop",
    'mysql -u root -p"$MYSQL_PASSWORD"',
    "docker run --name mysql -p3306:3306 mysql:8",
    "fastcgi_pass 127.0.0.1:9000;",
    "render_pass: shadowMap",
    "Boarding pass: LH1234",
    "pass: 1432, fail: 0",
    "User: root / sudo needs no password",
    "User: Ana / iPhone15",
    "User: ana / ana@example.com",
    "User: root / Ubuntu24.04",
    "User: deploy / uid=1001",
    "User: ana / @ana_2024",
    "User: ana / 2026-03-01",
    "User: admin / JIRA-1234",
    "User: root / Host: db01",
    "User: root / <password>",
    "User: hello, python3 is missing",
    "Account: prod / us-east-1",
    "Account: savings / 12345678",
    "Login: Google / OAuth2",
    "Login with Google/Auth0",
    "The page is at admin/dashboard2",
    "Roles are admin / editor / viewer",
    "chown root:wheel2 /srv",
    "ssh root@10.0.0.5:2222",
    "ssh deploy@web01:/srv/app2",
    f"User: ana / {UUID}",
    "Design token: backgroundColorPrimaryHover",
    "Use credentials DefaultAzureCredential",
    "GPG signing key is 4AEE18F83AFDEB23",
    f"The cache key is {COMMIT}",
    f"dedupe_key: {COMMIT}",
]


@pytest.mark.parametrize(
    ("sentence", "secret"),
    [*STATED, *(("Deploy with {}, please", token) for token in TOKENS)],
    ids=range(len(STATED) + len(TOKENS)),
)
def test_a_credential_is_refused_without_an_echo_and_redacted_whole(sentence, secret):
    text = sentence.format(secret)
    with pytest.raises(SecretRefused) as refusal:
        secrets.refuse({"text": text})
    redacted = secrets.redact(text)
    for shown in (str(refusal.value), redacted):
        assert secret[:6] not in shown
        assert secret[-5:] not in shown
    assert redacted.startswith(sentence[:4].format())
    assert secrets.redact(redacted) == redacted


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_credentials_passes(text):
    assert secrets.redact(text) == text


def test_every_field_is_checked_on_every_write(user):
    fact, token = user.remember("Fine"), TOKENS[0]
    shared = [
        {"text": token},
        {"tags": ["a", token]},
        {"source": token},
        {"metadata": {"notes": [{"raw": "line\n" + token}]}},
        {"metadata": {token: None}},
        {"metadata": {"password": WORD}},
    ]
    of_facts = [{"key": token}, {"section": token}, {"key": "wifi_password", "text": WORD}]
    for fields, writes in [
        (shared, [lambda f: user.log(**f), lambda f: user.log_many([f])]),
        (shared + of_facts, [lambda f: user.remember(**f), lambda f: user.remember_many([f])]),
        (shared + of_facts, [lambda f: user.update(fact.id, **f)]),
    ]:
        for given in fields:
            for write in writes:
                with pytest.raises(SecretRefused):
                    write({"text": "Fine too"} | given)
    assert (user.facts(), user.logs()) == ([fact], [])


def test_a_refused_secret_never_reaches_the_embedder(user, embedder, monkeypatch):
    fact = user.remember("Fine")
    monkeypatch.setattr(type(embedder), "embed", lambda *_, **__: pytest.fail("It was embedded."))
    with pytest.raises(SecretRefused):
        user.update(fact.id, TOKENS[0])


def test_opting_out_for_a_call_or_a_store(open_memory, path):
    text = f"The password is {WORD}"
    user = open_memory(path).user("a")
    fact = user.remember(text, allow_secrets=True)
    assert user.update(fact.id, pinned=True).text == text
    assert open_memory(path, allow_secrets=True).user("a").log(text).text == text


def test_a_message_keeps_its_secret_out_of_the_index_and_the_prompt(user):
    text = f"The router password is {WORD}"
    thread = user.thread("t")
    thread.add("user", text)
    assert thread.messages()[0].text == text
    block = user.context("router password", kinds=["message"]).text
    assert "router password is [secret]" in block


@pytest.mark.parametrize(
    "piece",
    [
        *"a| |sk-|eyJ|eyJaaaaaaaa=|://a:|a:|xoxb-1-|password for |_|curl |mysql -|user ".split("|"),
        *("login for ", "root/"),
    ],
)
def test_long_repetitive_text_does_not_hang(piece):
    filler = piece * (200_000 // len(piece))
    assert secrets.redact(f"{filler}\n\n{TOKENS[0]}").endswith("\n[secret]")


def test_ordinary_text_does_not_import_the_rule_set():
    script = (
        "import sys; from wellkept import secrets\n"
        f"secrets.redact({COMMIT + ' ' + UUID!r})\n"
        "print('detect_secrets' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_labelled_key_is_found_though_slashes_cut_it_up():
    key = "/".join(["qZtLmXvBnRkWc", "Y6HF1JS", "pGaKdTwxEXAMPLEKEY"])
    assert secrets.redact(f"aws_secret_access_key = {key}") == "aws_secret_access_key = [secret]"
    place = "The token is src/components/settings/account/security/tokens"
    assert secrets.redact(place) == place


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("My card is 4111 1111 1111 1111, cvv 123", "My card is [secret], cvv [secret]"),
        ("Use 5555-5555-5555-4444 exp 04/29.", "Use [secret] exp [secret]."),
        ("Amex 3782 822463 10005, security code: 1234", "Amex [secret], security code: [secret]"),
        ("4242424242424242 12/2030 123", "[secret] [secret]"),
        ("pay with 4111 1111 1111 1111 123", "pay with [secret]"),
        ("card_number=6011111111111117", "card_number=[secret]"),
        ("Meine Kreditkarte: 2223003122003222.", "Meine Kreditkarte: [secret]."),
        ("4111111111111111", "[secret]"),
        ("The CVC is 987", "The CVC is [secret]"),
    ],
)
def test_a_payment_card_is_a_credential(open_memory, path, text, masked):
    assert secrets.redact(text) == masked
    with pytest.raises(SecretRefused, match="payment card"):
        open_memory(path).user("a").remember(text)


@pytest.mark.parametrize(
    "text",
    [
        "My card ends in 1111 and expires 04/29",
        "Card 4111 1111 1111 1112 has a wrong checksum",
        "Order number 4111111111111111 was paid by card",
        "Library card 4111 1111 1111 1111",
        "The job 4111111111111111 failed",
        "IMEI 490154203237518, SIM card 8944500102198304826",
        "Card charged at 1700000000004",
        "The card's share is 0.4111111111111111",
        "IBAN DE89 4111 1111 1111 1111 00",
        "The door's security code 1234 was changed",
        "The CVV has 3 digits",
    ],
)
def test_other_long_numbers_are_not_cards(text):
    assert secrets.redact(text) == text
