"""A local token count: a little over a real tokenizer's on English, and further over on the rest.

Tokenizers hold most English words whole, and cut names and other languages much finer. So a line
is counted in pieces, and its words cost more the less it reads as English. The weights follow
GPT-2, which needs more tokens than most of its successors. `benchmarks/tokens.py` checks them.
For the languages in `text/languages/`, which GPT-2 cuts far finer than any hosted model does, they
follow GPT-4's cl100k. That needs a fifth to a half more than GPT-4o's tokenizer.
"""

import math
import re
from collections.abc import Callable

from wellkept.text.detection import language_of
from wellkept.text.patterns import on_first_use

TokenCounter = Callable[[str], int]

# Each of these is a token at least. One space before it is free.
_PIECE = re.compile(
    r"""[ ]?(?:
        [A-Z]?[a-z]{1,10}
      | [A-Z]{1,2}(?![a-z])
      | (?<![0-9]{4})[0-9]{2}  # the rest of a long number goes digit by digit
      | (?<=[A-Za-z])'(?:[stmd]|re|ve|ll)\b
      | \.{2,3} | \*\* | \#{2,3} | -{2,4} | ={2,4} | [)"][,.:] | [,.!?]"
      | [!-~]
    ) | [\x00-\x20\x7f]""",
    re.VERBOSE,
)
_WORD = re.compile(r"[A-Z]?[a-z]+")
_NAME = re.compile(r"[A-Z][a-z]{3}|_")
_RANDOM = re.compile(r"[0-9][A-Za-z][A-Za-z0-9]{3,}")  # as in hashes and base64
_EXTRA_FOR_A_NAME = 0.3
_EXTRA_FOR_A_RANDOM_CHARACTER = 0.25

# Signs of English: words that are common in it and rare in other languages.
_ENGLISH = frozenset(
    "the and to for with that this these it its it's i i'm i've my you your you're he his she her "
    "our they their them at from by about into are were be been has have can could would should "
    "will not but or if what when which who how why some more just like up out there that's "
    "don't".split()
)
# Half a sign each: English spelling, and the marks of code, whose names are mostly English.
_HINT = re.compile(r"[TtWw]h|ea[^u]|(?:ed|ing|ow|[lrt]y|tion|[cgkrt]s)\b|[{}=_`]|[a-z][(.]\S|\*\*")
_WORDS_FOR_A_SIGN = 8  # a line with one sign in this many words is English
_LETTERS_FOR_A_TOKEN = 2.1  # in any other line

# Tokens for a character outside ASCII. One that is not listed costs a token for each byte.
_SCRIPTS = (
    # Russian small letters
    (on_first_use("[а-я]"), 0.55),
    # Kana, and the punctuation of Chinese and Japanese
    (on_first_use("[\u3000-\u30ff！（），：；？]"), 1.1),
    # Western accents, Greek and other Cyrillic, Hebrew and Arabic
    (on_first_use("[\u0080-\u00ff\u0370-\u04ff\u0590-\u06ff]"), 1.5),
    # Devanagari, Thai, dashes and curly quotes
    (on_first_use("[\u0900-\u097f\u0e00-\u0e7f\u2010-\u2027]"), 2.1),
    # Chinese characters, Hangul
    (on_first_use("[\u4e00-\u9fff\uac00-\ud7af]"), 1.6),
)
_NEIGHBOURS_LETTER = on_first_use("[\u0100-\u0151\u0154-\u024f\u0452-\u04ffåæø]")
_ASCII = re.compile(r"[\x00-\x7f]+")


def count_tokens(text: str) -> int:
    """Estimate the tokens in a text, erring high. Pass `token_counter=` to use an exact count."""
    lines = text.splitlines(keepends=True)
    return sum(math.ceil(_count_line(line)) for line in lines)


def _count_line(line: str) -> float:
    tokens: float = _PIECE.subn("", line)[1]
    tokens += _EXTRA_FOR_A_RANDOM_CHARACTER * sum(map(len, _RANDOM.findall(line)))
    english = _how_english(line)
    tokens += english * _EXTRA_FOR_A_NAME * len(_NAME.findall(line))
    foreign = _count_other(line)
    if english < 1:
        words = _WORD.findall(line)
        foreign += (1 - english) * max(0, sum(map(len, words)) / _LETTERS_FOR_A_TOKEN - len(words))
    return tokens + (foreign and foreign * _share_needed(line))


def _share_needed(line: str) -> float:
    """Tokenizers know some languages well. A letter that is not its own gives away a neighbour."""
    language = language_of(line)
    if not language or _NEIGHBOURS_LETTER.search(line):
        return 1
    return float(next(iter(language.words("token share")), 1))


def _how_english(line: str) -> float:
    """From 0, for a line with no sign of English, to 1."""
    words = line.lower().split()
    needed = len(words) / _WORDS_FOR_A_SIGN
    signs = sum(map(_ENGLISH.__contains__, words))
    if signs >= needed:
        return 1
    return min(1, (signs + len(_HINT.findall(line)) / 2) / needed)


def _count_other(line: str) -> float:
    if line.isascii():
        return 0
    tokens, rest = 0.0, _ASCII.sub("", line)
    for script, cost in _SCRIPTS:
        rest, characters = script.subn("", rest)
        tokens += cost * characters
    return tokens + len(rest.encode(errors="surrogatepass"))
