"""A password that is known only by standing after an account's name: "User: root / …".

Much else is written that way, so the less the words around say "login", the more the value itself
must look like a password.
"""

import re
from collections.abc import Iterator

from wellkept.secrets.labelled import NAME_IN_CODE, STAND_IN, TICKET, Credential

_SURE = "log[ -]?in|logon|sign[ -]?in|creds|credentials?|zugangsdaten|identifiants"
_LIKELY = "user(?:[ ]?(?:name|id))?|account|e-?mail|ssh|benutzer(?:name)?|usu[aá]rio|utilisateur"
_SYSTEM_ACCOUNT = re.compile("root|admin|administrator|postgres", re.IGNORECASE)
_STEM = re.compile(f"{_SURE}|{_LIKELY}|{_SYSTEM_ACCOUNT.pattern}")
_PAIR = re.compile(
    rf"""(?<![\w/.@-])
    (?: (?: (?P<sure>{_SURE}) | {_LIKELY} )
        (?P<both> [ ]?/[ ]?(?:pass(?:word)?|pwd?) )?
        (?: [ ](?:for|to|on|at) (?:[ ][^\s:=]{{1,40}}+){{1,4}}? | [ ]\([^()\n]{{1,40}}\) )?
        (?: [*_]{{0,2}}[ ]?[:=][*_]{{0,2}}[ ]{{0,4}} | [ ](?:(?:is|are|as|with)[ ])? )
      | (?P<unlabelled>) (?=[`"']?(?:{_SYSTEM_ACCOUNT.pattern})\b) )
    [`"']? (?P<name>[\w.@+\\-]{{1,80}}+) [`"']?
    (?P<between> [ ]?/[ ]? | :(?!//) | [ ][|:–—-][ ] | ,[ ] | [ ]with[ ] )
    [`"']? (?P<value>[^\s`"']{{4,200}}+)
    """,
    re.IGNORECASE | re.VERBOSE,
)
# What else follows a name: a slug, a path, a file or host, a version, a setting, a label, a handle.
_OTHER = re.compile(
    r"[a-z0-9]+(?:[-_][a-z0-9]+){1,2}|[\w.-]*(?:/[\w.-]*)+|[\w.@-]+\.[a-z]{1,6}(?::\d+)?"
    r"|[\w-]+\.\d[\d.]*|[a-z_]+=.*|\w+:.*|[@#][\w-]+|[0-9a-f-]{32,}"
)
_SYMBOL = re.compile(r"[!@#$%^&*+=?~]")
_DIGITS = re.compile(r"\d+")
_MIXED_CASE = re.compile(r"[a-z][A-Z]")


def find(text: str) -> Iterator[Credential]:
    if not _STEM.search(text.lower()):
        return
    start = 0
    while pair := _PAIR.search(text, start):
        value = pair["value"].rstrip(".,;)").removesuffix("**")
        start = pair.start() + 1
        if _likeness(value) + _setting(pair) >= 4:
            start = pair.start("value") + len(value)
            yield Credential(pair.start("value"), start, "a login with its password")


def _setting(pair: re.Match[str]) -> int:
    """How plainly the words before the value introduce a login, from 1 to 3."""
    between, name = pair["between"], pair["name"]
    system = _SYSTEM_ACCOUNT.fullmatch(name)
    if between.strip() not in ("/", ":"):
        return 2 if pair["sure"] and system else 1
    if pair["both"] or (pair["sure"] and (system or between == " / ")):
        return 3
    if pair["unlabelled"] is not None:
        return 2 if between == " / " else 1
    return 2 if pair["sure"] or system or (between == " / " and not name.istitle()) else 1


def _likeness(value: str) -> int:
    """How much a value looks like a password, from 0 to 3."""
    word = value.rstrip("!?")
    if len(word) < 4 or any(other.fullmatch(word) for other in (STAND_IN, TICKET, _OTHER)):
        return 0
    numbers, symbol = len(_DIGITS.findall(word)), _SYMBOL.search(word)
    if len(word) < 6 or word.lower() == word.upper():
        return 1 if numbers or symbol else 0
    both_cases = not (word.islower() or word.isupper())
    if numbers and (symbol or (both_cases and (numbers > 1 or word != value))):
        return 3
    odd = _MIXED_CASE.search(word) and not NAME_IN_CODE.fullmatch(word)
    return 2 if numbers or symbol or odd else 0
