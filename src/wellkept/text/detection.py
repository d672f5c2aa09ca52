"""Tells which of the languages that have a file a text is in, by its script and its words."""

import re
from functools import cache, lru_cache
from pathlib import Path

from wellkept.text import languages
from wellkept.text.forms import caseless
from wellkept.text.languages import Language

CHARS_READ = 1_000
WORDS_FOR_A_SIGN = 6  # a text with a plainly English word among so many is English

_WORD = re.compile(r"[^\W\d_]+")


def language_of(text: str) -> Language | None:
    """Return the language of a text, or None for English and for any that has no file."""
    text = text[:CHARS_READ]
    if text.isascii() and _is_plainly_english(text.lower().split()):
        return None
    return _language_of(text)


@cache
def english_words() -> frozenset[str]:
    """Return the common words of English. benchmarks/reader/common_words.py makes the file."""
    listed = Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8")
    return frozenset(listed.split())


@lru_cache(maxsize=256)
def _language_of(text: str) -> Language | None:
    text = caseless(text)
    if not text.isascii():
        letters = {letter for letter in set(text) if not letter.isascii() and letter.isalpha()}
        if written := [each for each in languages.every() if _is_written_in(each, letters)]:
            used = set(languages.tokens(text))
            return max(written, key=lambda each: _fit(each, used, text))
    said = _WORD.findall(text)
    if _is_plainly_english(said):
        return None
    used = set(said)
    likely = [each for each in _in_latin_script() if _outweighs_english(each, used)]
    return max(likely, key=lambda each: _fit(each, used, text), default=None)


def _is_plainly_english(said: list[str]) -> bool:
    return sum(map(_signs().__contains__, said)) * WORDS_FOR_A_SIGN >= len(said)


def _is_written_in(language: Language, letters: set[str]) -> bool:
    ranges = language.words("script")
    return any(each[0] <= letter <= each[-1] for each in ranges for letter in letters)


def _outweighs_english(language: Language, used: set[str]) -> bool:
    """A word of both languages, such as "die" or "son", counts for neither."""
    telling, letters = used - languages.language("en").words("shared"), language.words("letters")
    accented = (word for word in telling if not word.isascii() and letters.intersection(word))
    own = (telling & language.vocabulary).union(accented)
    # The list of English words is far longer, and a few of them are loans.
    return bool(own) and 2 * len(own) > len((telling - own) & english_words())


def _fit(language: Language, used: set[str], text: str) -> tuple[int, int]:
    """Count a language's words and letters, then its phrases: "hier" alone is French."""
    known = len(used & language.vocabulary) + len(language.words("letters").intersection(text))
    said = languages.tokens(text)
    runs = (said[at : at + size] for size in (1, 2, 3) for at in range(len(said) - size + 1))
    return known, sum(len(run) for run in runs if run in language.phrases)


@cache
def _signs() -> frozenset[str]:
    return languages.language("en").words("signs")


@cache
def _in_latin_script() -> list[Language]:
    return [
        each for each in languages.every() if each.words("letters") and not each.words("script")
    ]
