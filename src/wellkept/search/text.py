"""From text to passages, words and terms. A term is the 32-bit hash of something to look up.

Terms are stored, so a change to them needs a migration that fills the table `outdated_terms`.
"""

import re
import zlib
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import Stemmer

from wellkept.text.forms import caseless, unaccented
from wellkept.text.languages import Language
from wellkept.text.patterns import on_first_use

PASSAGE_CHARS = 640
_LONGEST_WORD = 64

# Scripts written without spaces, or with endings that no stemmer of ours removes. Each character
# is a word, and so is each pair.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # `\w` leaves them out
_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{_MARKS}]){{1,{_LONGEST_WORD}}}")
_PAIR = on_first_use(rf"(?=([{UNSPACED}]{{2}}))")
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"[.!?]\s|[\n。！？]", r"\s")))

_CAMEL_CASE = re.compile(
    r"(?<![A-Za-z\d])(?=[A-Za-z\d]{0,63}?(?:[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}))"
    r"[A-Za-z\d]{2,64}(?![A-Za-z\d])"
)
_CAMEL_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_COMPOUND = re.compile(r"[A-Za-z0-9]+(?:(?:[-./:@]|_+|::)[A-Za-z0-9]+)*(?:\+\+|#)?")
_CODE_LIKE = re.compile(
    r"_|::|@|[+#]$|\w\.[A-Za-z]{2}|\w\w\.[a-z]|\d\.\d|[A-Za-z]-?\d|\d[A-Za-z]+\d|\d{5}|^[a-z]{2,}[A-Z]"
)

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are as at be because been before being below
    between both but by can could d did do does doing don down during each few for from further had
    has have having he her here hers herself him himself his how i if in into is it its itself just
    ll m me more most my myself no nor not now of off on once only or other our ours out over own re
    s same she should so some such t than that the their theirs them themselves then there these
    they this those through to too under until up us ve very was we were what when where which while
    who whom whose why will with would you your yours
    """.split()
)
_NAMES = ("IT", "US", "WHO", "Will")
# A question says "did she buy" where the memory says "bought", and the stemmer cannot join them.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    ate:eat began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build
    came:come children:child chose:choose chosen:choose drawn:draw drew:draw drove:drive eaten:eat
    felt:feel flew:fly found:find gave:give given:give gone:go got:get grew:grow heard:hear
    held:hold kept:keep lost:lose made:make met:meet paid:pay ran:run said:say saw:see seen:see
    sent:send sold:sell spent:spend taken:take taught:teach thought:think told:tell took:take
    went:go won:win written:write wrote:write
    """.split()
)


class Word(NamedTuple):
    term: int
    start: int
    end: int


def split(text: str) -> list[str]:
    """Cut text into passages of about equal length, at the largest break near each cut."""
    passages, start = [], 0
    while (left := len(text) - start) > PASSAGE_CHARS:
        even = left // -(-left // PASSAGE_CHARS)
        reach = min(PASSAGE_CHARS, even + even // 4)
        end = start + reach
        for pattern in _BREAKS:
            if breaks := list(pattern.finditer(text, start + reach // 2, end)):
                end = breaks[-1].end()
                break
        passages.append(text[start:end].strip())
        start = end
    return [passage for passage in (*passages, text[start:].strip()) if passage]


def words(text: str) -> list[Word]:
    """The words that carry meaning, whatever their case, accents and endings."""
    found = ((term_of(match[0]), *match.span()) for match in _WORD.finditer(text))
    return [Word(term, start, end) for term, start, end in found if term]


def count_words(text: str) -> int:
    """`len(words(text))`, in a third of the time."""
    terms = list(map(term_of, _WORD.findall(text)))
    return len(terms) - terms.count(0)


@lru_cache(maxsize=50_000)
def term_of(word: str) -> int:
    """The term of one word, or 0 for a stop word."""
    plain = unaccented(word)
    if plain in STOP_WORDS and word not in _NAMES:
        return 0
    # A stemmer may not be shared between threads, and a new one costs under a microsecond.
    return _hash(Stemmer.Stemmer("english", 0).stemWord(_IRREGULAR.get(plain, plain)))


def is_common(word: str, language: Language) -> bool:
    """Whether it is a stop word of another language. Those are stored, and passed over later."""
    return caseless(word) in language.common


def word_parts(text: str) -> list[Word]:
    """The words inside the likes of parseShipmentManifest and XMLHttpRequest."""
    found = (
        (term_of(part[0]), *part.span())
        for name in _CAMEL_CASE.finditer(text)
        for part in _CAMEL_PART.finditer(text, *name.span())
    )
    return [Word(term, start, end) for term, start, end in found if term]


def couples(found: list[Word]) -> list[int]:
    """A term for each two words in a row, with at most a space between them."""
    close = ((one, other) for one, other in pairwise(found) if other.start - one.end <= 1)
    return [_hash(f"+{one.term} {other.term}") for one, other in close]


def pairs(text: str) -> list[Word]:
    """Adjacent characters in scripts such as Chinese, which stand in for its words."""
    if text.isascii():
        return []
    return [Word(_hash(m[1]), m.start(), m.start() + 2) for m in _PAIR.finditer(text)]


def identifiers(text: str, *, parts: bool = False) -> list[int]:
    """Terms for the likes of ERR_4012, app/main.py and v2.3.1, each taken whole.

    With `parts`, also for the pieces that someone may search by, such as a path's file name.
    """
    names = [name for name in _COMPOUND.findall(text) if len(name) <= 4 * _LONGEST_WORD]
    names = [name for name in names if _CODE_LIKE.search(name)]
    if parts:
        for name in list(names):
            names += [name[mark.end() :] for mark in re.finditer(r"[/@:]|-(?=v?\d+\.)", name)]
            names += re.split("[/@:.]", name) + re.split("[/@:]", name)
        names = [name for name in names if _CODE_LIKE.search(name)]
    return [_hash("#" + re.sub(r"^v(?=\d+\.)", "", name.lower())) for name in dict.fromkeys(names)]


def fingerprint(text: str) -> int:
    """A term for the text as a whole."""
    return _hash("=" + " ".join(text.split()))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
