"""Credentials that have no format, and are known by what they are called: "the password is …".

A label is judged by the next few hundred characters at most, so the time is linear.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Credential(NamedTuple):
    start: int
    end: int
    kind: str


_TRANSLATIONS = (
    "passwort|kennwort|wachtwoord|mot[ ]de[ ]passe|contraseña|senha|пароль|密码|パスワード|비밀번호"
)
# Each label holds one of these. They are far quicker to find, so labels are sought only near them.
_STEM = re.compile(f"pass|pw|key|token|secret|cred|bearer|basic|identified|{_TRANSLATIONS}")
_BEFORE_STEM, _AFTER_STEM = 80, 20
_LABEL = re.compile(
    rf"""(?:
        (?P<password> (?<!\d) pass(?:[ ]?word|[ ]?phrase|code|wd) | (?-i:_PASS)(?==) )
        # These name a password too, but what follows them cannot be told from prose by its words.
      | (?P<hint> passwords | (?:reset|forgot|change)[ ]password | (?<![a-z])pwd?
          | {_TRANSLATIONS} | identified[ ]by(?=[ ]')
          # Not the pass of a test, a ski lift or nginx.
          | (?: _ | \b(?:wi-?fi|db|root|admin)[ ] ) pass (?=[*"]{{0,2}}[ ]?[:=]|[ ]is[ ])
          | (?: ^ | [*"] | [,;/|-][ ] ) pass (?=[*"]{{0,2}}[ ]?[:=]) (?!\W{{1,5}}\d{{1,5}}\b)
          | \b(?:user(?:name)?|login):?[ ]\S{{1,60}}+[ ]pass )
      | token | secret | credentials? | bearer | authorization:[ ]basic
      | (?:api|access|secret|private|account|auth|encryption|signing|master|license)[ _-]?key
      | (?P<harmless> (?:cache|idempotency|partition|primary|public|sort)[ _-]?key )
      | (?<=_)key(?==) | (?P<key> (?: (?<=[ ])key | (?-i:(?<=_)KEY) ) (?=\W?\W?:|[ ]is[ ]) )
    )(?![a-z0-9_])""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_VALUE = re.compile(
    r"""
    [*_`"'\]]{0,3}
    (?P<link>
        [ \t]{0,20} (?: :=|=>|->|[:=：|→—–是为は] | -(?=[ ]) )
      | (?: [ ](?:is|was|will[ ]be|ist|lautet|est|es|é) | ['’]s
          | (?:[ ]has[ ]been)?[ ](?:changed|set|reset)[ ]to )
        (?:[ ](?:now|still|just|set[ ]to))? (?=[\s:]) :?
      | (?P<loose> [ ]to(?=[ ]) | (?=[ ]) )
    )
    (?:[*_]{2})? [ \t]{0,20} (?:\r?\n[ \t]{0,20}(?=\S{1,200}+[ \t\r]{0,20}$))? (?:\*\*)?
    (?: [`"'“‘„«](?P<quoted>[^`"'”’“»\n]{1,200}+)[`"'”’“»] | (?P<bare>[^\s`"“，。]{1,200}+) )
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
# "The password for the router is …", "Password (NAS): …" or "Passwords: - NAS: …"
_ABOUT = re.compile(
    r" (?:for|of|to|on|at|für|de|du)(?: [^\s:=]{1,40}+){1,4}?(?=:| (?:is|was|ist|est|es) )"
    r"| \([^()\n]{1,40}\)|(?<=words):\s[^:]{1,40}(?=: )"
)

# What stands in for a credential, or says where it is kept.
STAND_IN = re.compile(
    r"""[<\[{(][^!@\#%^&*]* | \$[{(].* | %\w+% | %s | (?i:your|my)[_-][A-Za-z_-]+  # placeholders
    | (?i:!?(?:pass(?:word|wd)?|secret|token|vault))
    | [*x•.…_\#-]+ | .*(?:\.\.\.|…|\*\*\*|xxxx).*  # masked
    | \$[A-Z_]+ | \$[a-z]+_[a-z_]+ | [A-Z]+(?:_[A-Z0-9]+)+ | [a-z_]+(?:\.[A-Za-z_]+)+  # variables
    | [a-z_]+(?:_pass|[_P]p?assword) | password[A-Z_][A-Za-z]+ | SecretStr
    | [A-Za-z_.]{3,}[(\[].* | [a-z-]+=  # other code
    # algorithms
    | (?i:(?:sha|aes|argon|pbkdf|oauth|base|secp)-?\d+(?:id|url|k1)?|[bs]crypt)(?:-[a-z]+)*
    | \w+://.* | [~.]{0,2}/[\w./-]+ | \.env\S*  # places
    | (?i:1password|keepass\w*|(?:last|nord|proton)pass|dashlane|doppler|macos|icloud)
    | [\w.+-]+@[a-z-]+\.[a-z.]+ | \d{1,3}\+?(?:-[a-z]+)*  # logins and sizes
    | \d{4}-\d\d-\d\d(?:T[\d:]+Z?)? | \d\d?/\d\d?/\d{2,4} | v?\d+(?:\.\d+)+  # dates and versions
    """,
    re.VERBOSE,
)
_NOT_A_WORD = re.compile(r"[\d!@#$%^&*+=?~]")
_MIXED_CASE = re.compile(r"[a-z][A-Z]")
TICKET = re.compile(r"[A-Z]{2,10}[-#]\d{1,6}")
NAME_IN_CODE = re.compile(r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})+\d{0,4}")
_FINGERPRINT = re.compile(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})")
_REST = re.compile(r"[\w+/=-]+", re.ASCII)
_UNBROKEN = re.compile(r"[A-Za-z0-9]{8,}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{40,}=*")
_CLAUSE_END = re.compile(r" (?:and|but|so|if|for|now)\b| ?[\r\n.,;!?|()—]")
# Words that talk about a password, as opposed to being one.
_PROSE = re.compile(
    r"""\b(?:\w{2,}(?:ed|ing|ly|able)|a|an|the|in|on|at|to|of|by|with|from|as|is|are|it|its|my|your
    |his|her|their|our|i|we|you|they|this|that|what|which|where|how|no|not|never|always|too|very|same
    |different|new|old|long|short|weak|strong|easy|hard|simple|complex|good|bad|fine|ok|okay|safe
    |secure|insecure|wrong|right|incorrect|invalid|valid|empty|blank|unknown|optional|mandatory
    |necessary|important|private|sensitive|unique|random|temporary|hidden|forgotten|lost|kept|known
    |set|unset|reset|sent|done|due|gone|here|there|ask|see|use|uses|check|must|should|none|null|true
    |false|yes|str|string|text|todo|tbd|n/a|notes?|value|description|url|username|email|characters
    |vault|bitwarden|keychain|manager|sso|stale|broken|stolen|written|varchar|correct(?!\s\w))\b""",
    re.IGNORECASE | re.VERBOSE,
)


def find(text: str) -> Iterator[Credential]:
    done, lowered = 0, text.replace("İ", "I").lower()  # or its length would change
    while label := _next_label(text, lowered, done):
        done = label.end()
        about = _ABOUT.match(text, label.end())
        for position in (label.end(), about.end()) if about else (label.end(),):
            if (stated := _VALUE.match(text, position)) and (found := _judge(label, stated)):
                # A token may run on past what was looked at.
                rest = _REST.match(text, found.end)
                done = rest.end() if rest else found.end
                yield found._replace(end=done)
                break


def _next_label(text: str, lowered: str, start: int) -> re.Match[str] | None:
    for stem in _STEM.finditer(lowered, start):
        near = max(start, stem.start() - _BEFORE_STEM)
        if _LABEL.search(text, near, stem.end() + _AFTER_STEM):
            return _LABEL.search(text, near)
    return None


def _judge(label: re.Match[str], stated: re.Match[str]) -> Credential | None:
    start = stated.start("quoted" if stated["quoted"] else "bare")
    value = stated["quoted"] or stated["bare"].rstrip(".,;:)'").removesuffix("**")
    word = value.rstrip("!?")
    if len(word) < 4 or label["harmless"] or STAND_IN.fullmatch(word):
        return None
    if not (label["password"] or label["hint"]):
        token = Credential(start, start + len(value), "an API key or token")
        return token if _is_token(label, word) else None

    linked = stated["loose"] is None
    if " " not in word and _NOT_A_WORD.search(word):
        secret = linked or (len(word) >= 6 and not TICKET.fullmatch(word))
    elif " " not in word and _MIXED_CASE.search(word):
        odd = len(word) >= 6 and not NAME_IN_CODE.fullmatch(word)
        secret = odd or (linked and bool(label["password"]))
    elif not label["password"]:
        secret = False
    elif stated["quoted"] or stated["link"] == "=":
        secret = not (_PROSE.fullmatch if linked else _PROSE.search)(word)
    else:
        value = _CLAUSE_END.split(stated.string[start : start + 100], 1)[0]
        secret = linked and bool(value) and not _PROSE.search(value)
    return Credential(start, start + len(value), "a password") if secret else None


def _is_token(label: re.Match[str], word: str) -> bool:
    """Whether it holds a long run of characters, or one that mixes letters and digits."""
    if _FINGERPRINT.fullmatch(word) and label[0].lower().startswith(("key", "signing")):
        return False  # GPG's, which is public
    if NAME_IN_CODE.fullmatch(word) and not label[0].isupper():
        return False  # in an environment variable, it would be the value itself
    if label["key"]:  # any key at all, so only what could be nothing else
        return len(word) >= 24 and word.isalnum() and len(re.findall(r"\d+", word)) >= 3
    if _BASE64.fullmatch(word) and len(re.findall("[a-z][A-Z]", word)) >= 4:
        return True  # its slashes may cut it into short runs, as in an AWS secret key
    runs = _UNBROKEN.findall(word) if len(word) >= 10 and " " not in word else []
    return any(len(run) >= 20 or not (run.isalpha() or run.isdigit()) for run in runs)
