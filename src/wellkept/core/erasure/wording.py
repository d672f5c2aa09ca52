"""Finds a fact in other text: by its exact words, or by the key words that give it away."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Set
from dataclasses import replace

from wellkept.search.text import Word, pairs, term_of, words
from wellkept.storage.stored import StoredItem

MASK = "[forgotten]"
SHORTEST_QUOTE = 5  # anything shorter, like "yes" or "42", turns up everywhere by chance
_USER = term_of("user")  # a fact may say "the user", where the user says "I"
_NEVER = re.compile("(?!)")
# These lead up to what a fact says: "allergic to peanuts" gives nothing of "Allergic to kiwi" away.
_FRAME = frozenset(
    term_of(word)
    for word in """
    allergic allergy always called dislikes enjoys favorite favourite forgotten hates home job
    likes lives loves moved name needs never owns plays prefers user uses wants works
    """.split()
)


class FactMatcher:
    """The texts of all the versions of a fact. Words are compared as search terms."""

    def __init__(self, texts: Collection[str]) -> None:
        self.texts = {text.strip() for text in texts}
        quotes = (text.rstrip(".!。") for text in self.texts)
        self.quote = _any_of(q for q in quotes if len(q.encode()) >= SHORTEST_QUOTE)
        in_order = [_in_order(text) for text in self.texts]
        self._versions = [set(version) for version in in_order]
        self.keys = frozenset().union(*self._versions) - _FRAME
        runs = ([term for term in version if term != _USER] for version in in_order)
        self._runs = [run for run in runs if len(run) > 1 and not self.keys.isdisjoint(run)]

    def is_restated_by(self, text: str) -> bool:
        """Whether a text has all of a version's words in a row, as "I live in Porto" does."""
        said = _in_order(text) if self._runs else []
        return any(
            term == run[0] and said[at : at + len(run)] == run
            for run in self._runs
            for at, term in enumerate(said)
        )

    def is_told_by(self, text: str) -> bool:
        """Whether a text holds most of the words of some version. One in common is chance."""
        held = terms(text) if self.keys else set()
        return any(
            2 * len(wanted & held) > len(wanted) and not self.keys.isdisjoint(wanted & held)
            for version in self._versions
            for wanted in (version, version - _FRAME)
        )


def terms(text: str) -> set[int]:
    return set(_in_order(text))


def redact(text: str, unwanted: Set[int]) -> str:
    """The text with a mask for each run of the words that have these terms."""
    kept: list[str] = []
    done = 0
    for word in _words(text) if unwanted else ():
        if word.term in unwanted:
            if not kept or text[done : word.start].strip(" "):
                kept += [text[done : word.start], MASK]
            done = max(done, word.end)
    return "".join(kept) + text[done:]


def withheld(message: StoredItem) -> set[int]:
    """The terms of the words in a message that summaries and promotion may not read."""
    held = message.envelope.get("withheld")  # an imported envelope may hold anything
    return {term for term in held if isinstance(term, int)} if isinstance(held, list) else set()


def withholding(message: StoredItem, more: Set[int] = frozenset()) -> StoredItem:
    """The message with more terms withheld. It keeps none whose word has left the text."""
    held = withheld(message) | more
    kept = held and held & terms(message.text)
    return replace(message, envelope=message.envelope_with(withheld=sorted(kept) or None))


def _in_order(text: str) -> list[int]:
    return [word.term for word in _words(text)]


def _words(text: str) -> list[Word]:
    """No lone character gives anything away, so Chinese and the like are read in pairs."""
    whole = [word for word in words(text) if word.end - word.start > 1]
    return sorted(whole + pairs(text), key=lambda word: word.start)


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches any of these in any case, spacing or Unicode composition, but not inside a word."""
    forms = {unicodedata.normalize(form, p) for p in phrases for form in ("NFC", "NFD")}
    options = [r"\s+".join(map(re.escape, f.split())) for f in sorted(forms, key=len, reverse=True)]
    # Only Latin letters mark the inside of a word, since Chinese and Japanese have no spaces.
    pattern = rf"(?!(?<=[a-z0-9])[a-z0-9])(?:{'|'.join(options)})(?!(?<=[a-z0-9])[a-z0-9])"
    return re.compile(pattern, re.IGNORECASE) if options else _NEVER
