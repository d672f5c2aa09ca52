"""Puts a query's date words into English, so that one grammar reads every language's dates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from wellkept.search import phrasebooks
from wellkept.search.text import STOP_WORDS, UNSPACED
from wellkept.text.dates import MONTHS, WEEKDAYS
from wellkept.text.forms import unaccented

LONGEST_PHRASE = 5  # in tokens

_TOKEN = re.compile(rf"\d+|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_LISTS = {"months": MONTHS, "weekdays": WEEKDAYS, "numbers": tuple(map(str, range(1, 32)))}
_TIME = rf"(?:\w*days?|weeks?|weekend|months?|years?|{'|'.join(MONTHS)})\b"
# Each puts two parts in the English order: "hace 3 días", "3 derniers jours", "semana pasada".
_SWAPS = (
    rf"\b(ago)( +)(\d+ +{_TIME})(?! +ago)",
    rf"\b(\d+)( +)(last)(?= +{_TIME})",
    rf"\b({_TIME})( +)(last)\b(?! +(?:\d+ +)?{_TIME})",
)

Phrase = tuple[str, ...]
Match = tuple[int, int, str]  # a phrase's first and last token in the query, and its English


@dataclass(frozen=True)
class Language:
    phrases: dict[Phrase, str]
    tokens: frozenset[str]


@dataclass(frozen=True, slots=True)
class Translation:
    """The new text, and for each of its characters the span of the query that it came from."""

    text: str
    origins: list[tuple[int, int]] | None = None

    def origin(self, span: tuple[int, int]) -> tuple[int, int]:
        if self.origins is None:
            return span
        return self.origins[span[0]][0], self.origins[span[1] - 1][1]


def translate(query: str) -> Translation:
    """Apply the phrasebook that knows most of the query. "Hier" is a date in French only."""
    tokens = _tokens(query)
    distinct = set(tokens)
    in_english = len(STOP_WORDS & distinct)
    likely = [each for each in _languages() if len(each.tokens & distinct) > in_english]
    found = max((list(_phrases(each, tokens)) for each in likely), key=_coverage, default=None)
    if not found:
        return Translation(query)
    text, origins = "", []
    for letter, origin in _replaced(query, found):
        if letter != " " or not text.endswith(" "):
            text += str(int(letter)) if letter.isdecimal() else letter
            origins.append(origin)
    for swap in _SWAPS:  # they stay within one date, so its span still holds
        text = re.sub(swap, r"\3\2\1", text)
    return Translation(text, origins)


def _replaced(query: str, found: list[Match]) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each character of the query with its phrases in English, and the span that it came from."""
    spans, done = [match.span() for match in _TOKEN.finditer(query)], 0
    for first, last, english in found:
        start, end = spans[first][0], spans[last][1]
        yield from ((query[at], (at, at + 1)) for at in range(done, start))
        yield from ((letter, (start, end)) for letter in f" {english} ")
        done = end + query.startswith(("'", "\u2019"), end)
    yield from ((query[at], (at, at + 1)) for at in range(done, len(query)))


def _coverage(found: list[Match]) -> tuple[int, int]:
    """How many tokens the phrases cover, and to break a tie, how many of those tell a time."""
    sizes = [(last - first + 1, english) for first, last, english in found]
    return sum(size for size, _ in sizes), sum(size for size, english in sizes if english != "what")


def _phrases(language: Language, tokens: Phrase) -> Iterator[Match]:
    """The known phrases among the tokens. Where several start at one token, the longest."""
    first = 0
    while first < len(tokens):
        for end in range(min(first + LONGEST_PHRASE, len(tokens)), first, -1):
            if (english := language.phrases.get(tokens[first:end])) is not None:
                yield first, end - 1, english
                break
        first = end


def _tokens(text: str) -> Phrase:
    return tuple(map(unaccented, _TOKEN.findall(text)))


@cache
def _languages() -> list[Language]:
    return [_read(phrasebook) for phrasebook in phrasebooks.ALL]


def _read(phrasebook: str) -> Language:
    lists = {name: iter(entries) for name, entries in _LISTS.items()}
    phrases: dict[Phrase, str] = {}
    for line in filter(None, phrasebook.splitlines()):
        name, entries = line.split(": ")
        for entry in entries.split(", "):
            english = next(lists[name]) if name in lists else name.strip("-")
            phrases |= {_tokens(spelling): english for spelling in entry.split("/")}
    return Language(phrases, frozenset().union(*phrases))
