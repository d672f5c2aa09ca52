"""Normal forms: what is left of a text when some kinds of difference do not count.

Hashes of these forms are stored, so a change to any of them needs a new format version.
"""

import json
import re
import unicodedata

from wellkept.text import lists
from wellkept.text.patterns import on_first_use

# A letter of Chinese, Japanese or Korean, near enough. Their own ranges are slow to compile.
CJK = r"[^\W\x00-\u0eff]"

_ACCENT = re.compile("[\u0300-\u036f]")
_VARIANTS = str.maketrans("−–‐", "---", "'’\u00ad\u200b\ufe0f\ufeff")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})([^*\n]+)\1")
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = on_first_use(
    rf"""
    (?: (?<![\w.-]) -?\.? (?=\d) )?                             # -5 and .5
    (?: [^\W_{_IDEOGRAPHS}]++ | (?<=\d) [-.,:] (?=\d) )++       # a word, 1.5 or 8:30
    (?: -(?![\w-]) )?                                           # A-
    | != | [^-\s_.,;:!?¡¿"“”„‘«»‹›`()\[\]{{}}—。、「」『』،؛؟।]   # any other symbol
    """,
    re.VERBOSE,
)


def spaced(text: str) -> str:
    """Return a text in composed Unicode, with one space between its words."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def caseless(text: str) -> str:
    """Return a text without case, and with plain characters for the likes of "ﬁ" and "Ａ"."""
    return unicodedata.normalize("NFKC", text).casefold()


def unaccented(text: str) -> str:
    """Return a text without case or accents."""
    plain = text.casefold()
    return plain if plain.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", plain))


def wording(content: object) -> str:
    """Return the words and symbols of a text, or of a JSON value with its keys.

    Case, spacing, Unicode composition, list markers and sentence punctuation make no difference.
    "A+" and "A-", "C++" and "C#", and "1.5" and "15" stay apart.
    """
    if not isinstance(content, str):
        return wording(json.dumps(content, ensure_ascii=False, sort_keys=True))
    lines = map(lists.unmarked, caseless(content).translate(_VARIANTS).splitlines())
    return " ".join(_TOKEN.findall(_EMPHASIS.sub(r"\2", "\n".join(lines))))
