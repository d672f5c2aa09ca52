"""Hits as sentences, each with how well it fits the query."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from wellkept import secrets
from wellkept.records import Item, Message
from wellkept.search import text, traits
from wellkept.search.index import Found
from wellkept.search.matches import Match, Matches
from wellkept.text import forms, sentences
from wellkept.text.grammar import speaks_of_self
from wellkept.text.reader import Text, reader_for
from wellkept.text.sentences import is_question
from wellkept.text.translation import in_english

AROUND = 3  # passages on each side of the best one. No more of a long text is read.
BRIEF_CHARS = 200
FILLER, FILLER_CHARS = 0.9, 48  # a probability, and the longest sentence that is read for it

_POINTS_BACK = re.compile(
    r"\W*(?:(?:and|but|so|oh|well|yes|yeah|yep|no|also|btw)\W+)?"
    r"(?:it|its|that|thats|they|theyre|those|he|hes|she|shes|his|her|their|this (?:is|was))\b",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Excerpt:
    """The sentences of an item that may be quoted. `best` are those of its best passage."""

    item: Item
    sentences: list[str]
    best: range
    whole: str | None  # its text with no credentials, if `sentences` holds all of that

    @property
    def speaker(self) -> str | None:
        return (self.item.speaker or self.item.role) if isinstance(self.item, Message) else None

    @property
    def by_user(self) -> bool:
        return isinstance(self.item, Message) and self.item.role == "user"

    @property
    def order(self) -> tuple[datetime, int]:
        return self.item.at, self.item.id

    @cached_property
    def wordings(self) -> list[str]:
        return [wording(sentence) for sentence in self.sentences]

    def is_all(self, chosen: Collection[int]) -> bool:
        return self.whole is not None and len(chosen) == len(self.sentences)

    def quotation(self, chosen: Collection[int]) -> str:
        """Some of the sentences in their order, with an ellipsis for each gap between them."""
        if self.whole and self.is_all(chosen):
            return self.whole
        parts = []
        for at in sorted(chosen):
            # Lines of code and lists have no full stops, and would run into each other.
            follows = " " if self.sentences[at - 1][-1] in ".!?…。！？" else "\n"
            parts += [follows if at - 1 in chosen else " … ", self.sentences[at]]
        return "".join(parts[1:])


@dataclass(eq=False)
class Scored(Excerpt):
    """An excerpt of a hit, with a fit and a vector for each sentence of its best passage."""

    found: Found
    match: Match
    fits: list[float]
    vectors: NDArray[np.float32]

    @property
    def matches(self) -> Matches:
        return self.found.matches

    @property
    def is_certain(self) -> bool:
        """Whether it has an identifier from the query, or is of the day that was asked for."""
        signals = self.found.hit.signals
        return signals["period"] > 0 or (signals["identifier"] > 0 and self.found.relevant)

    @cached_property
    def statements(self) -> list[int]:
        """The sentences of the best passage in which a user tells of themselves, or decides."""
        said = ((at, self.sentences[at]) for at in self.best) if self.by_user else ()
        is_news = self.is_brief and (self.tells_a_taste or self.tells_of_change)

        def states(sentence: str) -> bool:
            if is_question(sentence):  # "Since I avoid wool, what would you wear?"
                return self.tells_a_taste and speaks_of_self(sentence)
            return is_news or speaks_of_self(sentence)  # "No car these days" has no "I".

        return [at for at, sentence in said if states(sentence)]

    @property
    def is_brief(self) -> bool:
        """Whether the best passage is so short that it tells of one matter."""
        return sum(len(self.sentences[at]) for at in self.best) <= BRIEF_CHARS

    @property
    def tells_a_taste(self) -> bool:
        """Whether it tells of a lasting taste, need or rule."""
        return bool(self.match.traits & traits.STANDING)

    @property
    def tells_of_change(self) -> bool:
        return bool(self.match.traits & traits.CHANGE)

    def fit(self, at: int) -> float:
        return self.fits[at - self.best.start]

    def vector(self, at: int) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self.vectors[at - self.best.start]
        return vector

    def by_worth(self) -> list[int]:
        """Every sentence: those that fit best first, then outwards from the best passage."""

        def worth(at: int) -> float:
            if at not in self.best:
                return -min(abs(at - self.best.start), abs(at - self.best.stop + 1))
            kind = 0.1 * (at in self.statements) - 0.05 * is_question(self.sentences[at])
            return self.fit(at) + kind

        if len(self.sentences) == 1:
            return [0]
        return sorted(range(len(self.sentences)), key=worth, reverse=True)


def wording(sentence: str) -> str:
    """What two sentences are compared by, to tell whether they say the same."""
    return (forms.wording(sentence) or sentence) + "?" * is_question(sentence)


def points_back(sentence: str) -> bool:
    """Whether a sentence opens with a pronoun for something that was named before it."""
    return bool(_POINTS_BACK.match(in_english(sentence)))


def is_filler(sentence: str) -> bool:
    """Whether a sentence only greets, thanks or reacts."""
    return len(sentence) <= FILLER_CHARS and _reads_as_filler(sentence)


@lru_cache(maxsize=1_000)  # a sentence is in several offers, and the short ones recur
def _reads_as_filler(sentence: str) -> bool:
    return reader_for(None).read(Text(sentence)).chance("filler") >= FILLER


def of_item(item: Item, passage: int = 0) -> Excerpt:
    """An item's sentences around one of its passages, with no credentials."""
    clean = secrets.redact(item.text) if isinstance(item, Message) else item.text
    passages = text.split(clean)
    passage = min(passage, len(passages) - 1)
    first = max(0, passage - AROUND)
    groups = [sentences.split(each) for each in passages[first : passage + AROUND + 1]] or [[]]
    start = sum(map(len, groups[: passage - first]))
    best = range(start, start + len(groups[passage - first]))
    return Excerpt(
        item,
        [s for group in groups for s in group],
        best,
        clean if len(groups) == len(passages) else None,
    )


def of_hits(found: Sequence[Found]) -> list[Scored]:
    """Excerpts of hits for one query, with their sentences scored."""
    matches = [each.matches.of(each.hit.id) for each in found]
    made = [of_item(f.hit.item, match.passage) for f, match in zip(found, matches, strict=True)]
    passages = [excerpt.sentences[excerpt.best.start : excerpt.best.stop] for excerpt in made]
    if not any(passages):
        return []
    fits, vectors = found[0].matches.score_sentences(list(zip(matches, passages, strict=True)))
    bounds = pairwise(accumulate(map(len, passages), initial=0))
    return [
        Scored(e.item, e.sentences, e.best, e.whole, f, match, fits[a:b].tolist(), vectors[a:b])
        for e, f, match, (a, b) in zip(made, found, matches, bounds, strict=True)
        if a < b
    ]
