"""Finds credentials in text: by a provider's format, by their syntax, or by what they are called.

Every pattern runs in linear time: it is bounded, or starts only at the edge of what it consumes.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from wellkept.secrets import cards, labelled, logins
from wellkept.secrets.labelled import STAND_IN, Credential

# The rules of detect-secrets that describe a token by itself. Its others match ordinary words or
# take quadratic time, and are covered below.
DETECTORS = {
    "aws": "AWSKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
# Formats that it lacks.
FORMATS = (
    r"sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{16}",  # Anthropic, OpenAI, OpenRouter, Langfuse
    r"AIza[\w-]{30}|GOCSPX-[\w-]{20}|ya29\.[\w-]{20}",  # Google
    r"(?:github_pat|dckr_pat|sb_secret|lsv2_(?:pt|sk)|pcsk)_[\w-]{20}",
    r"(?:gh[pousr]|hf|gsk|r8|npm|ntn|sbp|whsec|shp(?:at|ss)|lin_api|do[opr]_v1)_[A-Za-z0-9]{20}",
    r"(?:sk|csk|xai|pplx|m0|tvly(?:-dev|-prod)?)-[A-Za-z0-9]{20}|[rs]k_(?:live|test)_\w{16}",
    r"nvapi-[\w-]{40}|xapp-\d-[\w-]{20}|tskey-[a-z]{3,8}-[\w-]{20}|hv[sb]\.[\w-]{24}",
    r"dapi[0-9a-f]{32}|AKCp\w{40}|ATATT[\w=-]{40}|AGE-SECRET-KEY-1\w{50}",
    r"https://discord(?:app)?\.com/api/webhooks/\d{1,24}/[\w-]{40}",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.",  # a JSON Web Token
    r"wk_[0-9a-f]{12}_[0-9a-f]{48}",  # our own
)
# Each format holds a long word that is not a hash or a UUID. Most texts hold none, and so are
# spared the import of detect-secrets, which takes longer than a whole write.
_LONG_WORD = re.compile(r"(?<![\w-])(?![0-9a-f-]++(?![\w-]))[\w-]{20}", re.ASCII)

_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|PuTTY-User-Key-File-\d)"
    r".*?(?:END [A-Z0-9 ]{0,30}PRIVATE KEY|\Z)",
    re.DOTALL,
)
_URL_LOGIN = re.compile(
    r"://[^\s/:@]{0,200}+:(?!\d{1,5}[?#,\"'])(?P<password>[^\s/]{1,300})(?=@[\w\[/])"
)
_COMMAND_LOGIN = re.compile(
    r"""\b(?: curl [ ][^\n|;&]{0,200}? (?<=[ ])(?:-u|--user)[ ][^\s/:]{0,200}+:
        | (?:mysql(?:dump|admin)?|mariadb) [ ][^\n|;&]{0,200}? (?<=[ ])-p(?!\d+:\d)
        | (?:sshpass|docker[ ]login) [ ][^\n|;&]{0,200}? (?<=[ ])-p[ ]?
        | redis-cli [ ][^\n|;&]{0,200}? (?<=[ ])-a[ ]
    ) ["']? (?P<password>[^\s"'`]{3,300})""",
    re.VERBOSE,
)


def find(text: str) -> Iterator[Credential]:
    """Every credential in a text, in no particular order. Two may overlap."""
    for match in _PRIVATE_KEY.finditer(text):
        yield Credential(*match.span(), "a private key")
    for login in (*_URL_LOGIN.finditer(text), *_COMMAND_LOGIN.finditer(text)):
        if not STAND_IN.fullmatch(login["password"]):
            yield Credential(*login.span("password"), "a login with its password")
    yield from labelled.find(text)
    yield from logins.find(text)
    yield from cards.find(text)
    if _LONG_WORD.search(text):
        for match in _formats().finditer(text):
            yield Credential(*match.span(), "an API key or token")


@cache
def _formats() -> re.Pattern[str]:
    rules = [
        f"(?i:{rule.pattern})" if rule.flags & re.IGNORECASE else rule.pattern
        for module, name in DETECTORS.items()
        for rule in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
    ]
    return re.compile(rf"(?<![\w-])_{{0,2}}(?:{'|'.join([*FORMATS, *rules])})[\w-]*+", re.ASCII)
