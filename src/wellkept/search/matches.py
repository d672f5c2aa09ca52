"""How the hits of one search match its query, down to the sentence.

A sentence is scored from the bits that are stored for its words, so nothing is embedded again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wellkept.models.embedders import unit
from wellkept.search import text, traits
from wellkept.search.candidates import Candidates
from wellkept.search.query import Query
from wellkept.search.scan import Scores
from wellkept.search.turns import NONE

WORDS_SHARE = 0.6  # of a sentence's fit; the rest is its meaning as a whole
SIGNS_COSINE = 0.8  # a vector's cosine with its own signs


@dataclass(frozen=True, slots=True)
class Match:
    """What a search knew of one hit."""

    passage: int  # the position of its best passage, which the next four describe
    cosine: float
    closeness: float  # of its words to the query's
    vector: NDArray[np.float32]
    word_bits: bytes
    before: int  # the ids of the turns next to it, or 0
    after: int
    earlier: int  # the turn before `before`
    traits: int


class Matches:
    """The matches of one search. It holds copies, so it outlasts the search's use of the corpus."""

    def __init__(self, found: Candidates) -> None:
        self.query: Query = found.query
        self.searched = int(np.count_nonzero(found.scan.allowed))
        self.names_a_speaker = bool(found.scan.subjects)
        self.request, self.remark = found.scan.request, found.scan.remark
        self._words, self._weights = found.scan.words, found.weights
        self._cosines, self._closeness = found.cosines, found.closeness
        self._vectors, self._bits = found.vectors, found.word_bits
        self._ids, self._passages = found["id"], found.passages - found["first"]
        self._traits = found["traits"]
        ids, turns = found.scan.corpus.items["id"], found.scan.corpus.turns
        before = turns.before[found.rows]
        earlier = np.where(before == NONE, NONE, turns.before[before])
        self._before, self._after, self._earlier = (
            np.where(rows == NONE, 0, ids[rows])
            for rows in (before, turns.after[found.rows], earlier)
        )
        self._at, self._speakers = found["at"], found["subject"]
        self._changes = np.flatnonzero(found.from_user & found.has(traits.CHANGE))

    def of(self, id: int) -> Match:
        at = int(self._ids.searchsorted(id))
        return Match(
            passage=int(self._passages[at]),
            cosine=float(self._cosines[at]),
            closeness=float(self._closeness[at]),
            vector=self._vectors[at],
            word_bits=self._bits[at] if self._bits else b"",
            before=int(self._before[at]),
            after=int(self._after[at]),
            earlier=int(self._earlier[at]),
            traits=int(self._traits[at]),
        )

    def changes_after(self, id: int, least: float) -> list[int]:
        """The later turns by a hit's speaker that tell of a change and resemble it, closest first.

        They are drawn from all the candidates, since a change need not resemble the query.
        """
        at, rows = int(self._ids.searchsorted(id)), self._changes
        is_later = (self._at[rows] - self._at[at] + (self._ids[rows] > id)) > 0
        rows = rows[is_later & (self._speakers[rows] == self._speakers[at])]
        alike = np.vecdot(self._vectors[rows], self._vectors[at])
        order = np.argsort(-alike, kind="stable")
        ids: list[int] = self._ids[rows[order[alike[order] > least]]].tolist()
        return ids

    def score_sentences(
        self, passages: Sequence[tuple[Match, Sequence[str]]]
    ) -> tuple[Scores, NDArray[np.float32]]:
        """For each sentence of these passages, how well it fits the query, and a unit vector."""
        owners = [match for match, sentences in passages for _ in sentences]
        fits = np.zeros(len(owners), np.float32)
        vectors = np.array([match.vector for match in owners], np.float32)
        width, first = -(-len(self.query.vector) // 8), 0
        places, sizes, blobs = [], [], []
        for match, sentences in passages:
            if not match.word_bits:
                fits[first : first + len(sentences)] = self._fits_by_terms(match, sentences)
            for place, bits in enumerate(_bits_of_each(match.word_bits, sentences, width), first):
                if bits:
                    places.append(place)
                    sizes.append(len(bits) // width)
                    blobs.append(bits)
            first += len(sentences)
        if blobs:
            fits[places], vectors[places] = self._fits_by_bits(blobs, sizes, width)
        return fits, vectors

    def _fits_by_bits(
        self, blobs: list[bytes], sizes: list[int], width: int
    ) -> tuple[Scores, NDArray[np.float32]]:
        dimensions, starts = len(self.query.vector), np.cumsum([0, *sizes[:-1]])
        packed = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, width)
        bits = np.unpackbits(packed, axis=1, count=dimensions)
        # A passage has too few words for a sum of bits to overflow.
        ones = np.array(
            [bits[a : a + n].sum(0, np.uint8) for a, n in zip(starts, sizes, strict=True)]
        )
        vectors = unit(2 * ones.astype(np.float32) - np.array(sizes, np.float32)[:, None])
        fits = (1 - WORDS_SHARE) * np.vecdot(vectors, self.query.vector)
        if self.query.word_vectors is not None and len(self._words):
            asked = unit(self.query.word_vectors[self._words]) / (SIGNS_COSINE * dimensions**0.5)
            best = np.maximum.reduceat(word_products(bits, asked), starts)
            fits += WORDS_SHARE * (2 * best - asked.sum(axis=1)).clip(0) @ self._weights
        return fits, vectors

    def _fits_by_terms(self, match: Match, sentences: Sequence[str]) -> list[float]:
        """With no word vectors, a sentence has its passage's meaning and its own terms."""
        asked = np.array(self.query.terms)[self._words].tolist()
        terms = ({word.term for word in text.words(s) + text.pairs(s)} for s in sentences)
        held = (float(self._weights @ [term in each for term in asked]) for each in terms)
        return [WORDS_SHARE * match.cosine + (1 - WORDS_SHARE) * share for share in held]


def word_products(bits: NDArray[np.uint8], asked: NDArray[np.float32]) -> Scores:
    padded = np.zeros((len(bits) + -len(bits) % 16, bits.shape[1]), np.float32)
    padded[: len(bits)] = bits
    products = padded.reshape(-1, 16, bits.shape[1]) @ np.ascontiguousarray(asked.T, np.float32)
    return products.reshape(len(padded), -1)[: len(bits)]


def _bits_of_each(bits: bytes, sentences: Sequence[str], width: int) -> list[bytes]:
    """Share out a passage's words. Those of its speaker or key come first, and belong to none."""
    sizes = [width * text.count_words(sentence) for sentence in sentences] if bits else []
    start, shares = max(0, len(bits) - sum(sizes)), []
    for size in sizes:
        shares.append(bits[start : start + size])
        start += size
    return shares
