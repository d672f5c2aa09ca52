"""Puts the words that our patterns read into English, so that one grammar reads every language.

Those are dates, pronouns, relations and a few cues. The rest of a text stays as it is written:
"Mi tía llega el viernes que viene" becomes "my aunt llega next friday".
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

from wellkept.text import languages
from wellkept.text.dates import MONTHS, WEEKDAYS
from wellkept.text.detection import language_of
from wellkept.text.languages import Language, Phrase

Span = tuple[int, int]

LONGEST_PHRASE = 7  # in tokens
SHORTEST_STEM = 3  # letters before an ending

_MONTH, _WEEKDAY = "|".join(MONTHS), "|".join(WEEKDAYS)
_SEASON, _UNIT = "spring|summer|autumn|winter", "(?:day|week|month|year)s?"
_PERIOD = f"{_WEEKDAY}|{_MONTH}|{_SEASON}|weekend|{_UNIT}"
SLOTS = {
    "n": r"\d{1,3}|a",
    "day": r"(?<![:.,/])(?:[12]\d|3[01]|0?[1-9])(?![\d%:º°ª]|[.,/]\d)",
    "dd": r"[12]\d|3[01]|0?[1-9]",
    "mm": r"1[0-2]|0?[1-9]",  # it is written out as the month's name
    "year": r"(?:19|20)\d\d",
    "month": _MONTH,
    "weekday": _WEEKDAY,
    "season": _SEASON,
    "unit": _UNIT,
    "period": _PERIOD,
    "which": "this|next|last",
    "part": "(?:start|middle|end) of",
    "link": "in|on|to|of|for|until|since|from|this|next|last|every|and",
    "owner": "my|our|your|his|her|their",
    "word": "[a-z-]+",
    "age": "new|old|former|older|younger|best",
    "time": rf"(?:(?:start|middle|end) of )?(?:this |next |last |\d\d? )?(?:{_PERIOD})"
    r"(?: \d{4}| (?:this|next|last) (?:week|year))?"
    r"|the \d\d?th(?: of next month)?|(?:day after )?tomorrow|today",
}
_SLOT = re.compile(r"\{([a-z]+)\}")
_SPACING = re.compile(r"^ +| +$| +(?=[ ,.])")
_RELATIVE_YEAR = re.compile(r"\byr([-+]\d)")


class _Found(NamedTuple):
    start: int
    end: int
    english: str


@dataclass(frozen=True, slots=True)
class Translation:
    """The new text, and for each of its characters the span of the original that it came from."""

    text: str
    language: Language | None = None
    origins: Sequence[Span] = ()

    def origin(self, span: Span) -> Span:
        if not self.language:
            return span
        starts, ends = zip(*self.origins[span[0] : span[1]], strict=True)
        return min(starts), max(ends)

    def on(self, today: date) -> "Translation":
        """Return it with the year filled in where it has the likes of "march yr+1"."""
        if not self.language:
            return self
        dated = _RELATIVE_YEAR.sub(lambda year: f"{today.year + int(year[1]):04}", self.text)
        return replace(self, text=dated)


def in_english(text: str) -> str:
    return translate(text).text


def translate(text: str) -> Translation:
    language = language_of(text)
    return _translate(text, language) if language else Translation(text)


@lru_cache(maxsize=64)
def _translate(text: str, language: Language) -> Translation:
    pieces, done = list[tuple[str, Span]](), 0
    for start, end, english in _phrases(text, language):
        pieces += ((text[at], (at, at + 1)) for at in range(done, start))
        pieces += ((each, (start, end)) for each in f" {english} ".replace("~", text[start:end]))
        done = end + text.startswith(("'", "’"), end)
    pieces += ((text[at], (at, at + 1)) for at in range(done, len(text)))
    letters = (str(int(letter)) if letter.isdecimal() else letter for letter, _ in pieces)
    result = Translation("".join(letters), language, [origin for _, origin in pieces])
    result = _rewritten(result, _SPACING, "")
    for pattern, english in (*_order(language), *_order(languages.language("en"))):
        if pattern.search(result.text):
            result = _rewritten(_rewritten(result, pattern, english), _SPACING, "")
    return result


def _phrases(text: str, language: Language) -> list[_Found]:
    """Find the known phrases of a text. Where several start at one token, take the longest."""
    spans, tokens = [m.span() for m in languages.TOKEN.finditer(text)], languages.tokens(text)
    found, first = [], 0
    while first < len(tokens):
        size, english = _longest(tokens[first : first + LONGEST_PHRASE], language)
        if english is not None:
            found.append(_Found(spans[first][0], spans[first + size - 1][1], english))
        first += size
    return list(_outside_words(text, found, language)) if language.words("syllables") else found


def _longest(tokens: Phrase, language: Language) -> tuple[int, str | None]:
    word = tokens[0]
    if word in language.vocabulary:
        sizes = (size for size in range(len(tokens), 0, -1) if tokens[:size] in language.phrases)
        return (size := next(sizes, 1)), language.phrases.get(tokens[:size])
    endings = (word[at:] for at in range(SHORTEST_STEM, len(word)))
    return 1, next(filter(None, map(language.endings.get, endings)), None)


def _outside_words(text: str, found: list[_Found], language: Language) -> Iterator[_Found]:
    """Leave out a Korean syllable that is only a piece of some other word, as 나 is of 바나나."""
    known = {at for each in found for at in range(each.start, each.end)}
    known |= {at for at, letter in enumerate(text) if letter in language.common}
    for word in re.finditer(f"[{''.join(language.words('syllables'))}]+", text):
        if not known.issuperset(range(*word.span())):
            counted = text[word.start() - 1 : word.start()].isdigit()  # 3일쯤
            known.difference_update(range(word.start() + counted, word.end()))
    return (each for each in found if each.end - each.start > 1 or each.start in known)


@cache
def _order(language: Language) -> list[tuple[re.Pattern[str], str]]:
    def compiled(pattern: str) -> re.Pattern[str]:
        filled = _SLOT.sub(lambda slot: f"(?P<{slot[1]}>{SLOTS[slot[1]]})", pattern)
        return re.compile(rf"(?<![a-z\d])(?:{filled})(?![a-z\d])")

    return [(compiled(pattern), english.strip("-")) for english, pattern in language.lines("order")]


def _rewritten(old: Translation, pattern: re.Pattern[str], english: str) -> Translation:
    text, origins, done = "", list[Span](), 0
    for match in pattern.finditer(old.text):
        slots = match.groupdict("")
        if "mm" in slots:
            slots["mm"] = MONTHS[int(slots["mm"]) - 1]
        new = english.format_map(slots)
        text += old.text[done : match.start()] + new
        origins += [*old.origins[done : match.start()], *[old.origin(match.span())] * len(new)]
        done = match.end()
    return Translation(text + old.text[done:], old.language, [*origins, *old.origins[done:]])
