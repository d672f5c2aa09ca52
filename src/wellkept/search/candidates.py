"""The second stage of a search: a close look at the most promising items."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.models.embedders import unit
from wellkept.search import bits
from wellkept.search.corpus import KINDS
from wellkept.search.query import Query
from wellkept.search.scan import DAY, Flags, Rows, Scan, Scores, distinct

CANDIDATES = 100
WITH_NEIGHBOURS = 24  # the best this many bring in the turns around them
REACH, MOST_NEIGHBOURS = 0.25, 6  # as a distance in `turns`, and on each side
CHANGES_KEPT = 8  # of each kind, that may have replaced one of the best
UNSEEN_WORD = 0.7  # a word that is nowhere in the scope is often just the asker's own phrasing
SAME_WORD = 0.5  # how close the very word is at least, whatever its vector says


@dataclass
class Candidates:
    """The items that get a full score. Each array has one entry for each of them."""

    scan: Scan
    rows: Rows  # rising
    passages: Rows  # the best of each
    word_bits: list[bytes]  # of those passages: for each word, the sign bits of its vector
    _columns: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._columns:
            self._columns[column] = self.scan.corpus.items[column][self.rows]
        return self._columns[column]

    @property
    def query(self) -> Query:
        return self.scan.query

    def has(self, trait: int) -> Flags:
        return self["traits"] & trait > 0

    def are(self, kind: str) -> Flags:
        return self["kind"] == KINDS[kind]

    def weighted(self, by_word: Scores | Flags) -> Scores:
        """Each row's sum over the query's words. `@` was seen to warn of NaNs falsely."""
        return np.vecdot(by_word, self.weights)

    def likeness(self, asked: Scores) -> Scores:
        """Each one's cosine with a vector, once the candidates' mean is taken from both."""
        asked = unit(asked - self.mean)
        likeness = (np.vecdot(self.vectors, asked) - self.mean @ asked) / self._distances
        return np.where(self.unembedded, self.cosines, likeness)

    @cached_property
    def _distances(self) -> Scores:
        """From the mean."""
        squares = 1 - 2 * np.vecdot(self.vectors, self.mean) + self.mean @ self.mean
        return np.sqrt(np.maximum(squares, 1e-6))

    @cached_property
    def mean(self) -> Scores:
        """Of the candidates' vectors. It counts for less when they are few."""
        vectors = self.query.background.vectors if self.query.background else self.vectors
        return np.einsum("ij->j", vectors) / (len(vectors) + 20)

    @cached_property
    def from_user(self) -> Flags:
        return self.are("message") & ~self["by_assistant"]

    @cached_property
    def cosines(self) -> Scores:
        cosines = np.vecdot(self.vectors, self.query.vector)
        return np.where(self.unembedded, self.scan.cosines[self.passages], cosines)

    @cached_property
    def unembedded(self) -> Flags:
        """Whether the passage has no vectors yet, so that its words must speak for it."""
        return self.scan.corpus.passages["unembedded"][self.passages]

    @cached_property
    def vectors(self) -> Scores:
        return self.scan.corpus.passages["vector"].take(self.passages, axis=0)

    @cached_property
    def closeness(self) -> Scores:
        return self.weighted(self.matches)

    @cached_property
    def fit(self) -> Scores:
        return self.cosines + self.closeness

    @cached_property
    def nearness(self) -> Scores:
        return self.scan.nearness(self.rows)

    @cached_property
    def before(self) -> Rows:
        """Where the turn before each is among the candidates. For one with none, its own place."""
        rows, own = self.scan.corpus.turns.before[self.rows], np.arange(len(self.rows))
        places = self.rows.searchsorted(rows)
        return np.where(self.rows.take(places, mode="clip") == rows, places, own)

    @cached_property
    def in_context(self) -> tuple[Scores, Scores]:
        """`closeness` if words may also come from earlier turns, and from turns on either side.

        A word counts for less the further off it is. In logarithms that is a running maximum.
        """
        places = self.scan.corpus.turns.place[self.rows]
        order = places.argsort()
        places, logs = places[order], np.log(self.matches[order].T + 1e-3)
        earlier = np.maximum.accumulate(logs + places, axis=1) - places
        later = np.maximum.accumulate((logs - places)[:, ::-1], axis=1)[:, ::-1] + places
        both = np.empty((2, len(order)))
        both[:, order] = self.weights @ (np.exp([earlier, np.maximum(earlier, later)]) - 1e-3)
        return both[0], both[1]

    @cached_property
    def best_of_episode(self) -> Scores:
        """The best closeness in context among one day's turns of a thread, or its other items."""
        labels = (self["thread"] << 24) + (self["at"] + self.query.utc_offset) // DAY
        episodes, best = np.sort(labels).searchsorted(labels), np.zeros(len(labels))
        np.maximum.at(best, episodes, self.in_context[1])
        return best[episodes]

    @cached_property
    def holds(self) -> Flags:
        """Whether each candidate (row) has each word of the query (column)."""
        holds = np.zeros((len(self.rows), len(self.scan.words)), bool)
        for word, rows in enumerate(self.scan.holders):
            if len(rows):
                holds[:, word] = (
                    rows.take(rows.searchsorted(self.passages), mode="clip") == self.passages
                )
        return holds

    @cached_property
    def weights(self) -> Scores:
        """How much each word of the query matters. They add up to 1."""
        weights = self.scan.rarity * np.where(self.scan.seen, 1, UNSEEN_WORD)
        if self.query.word_vectors is not None:
            # The words that say most have long vectors, which point the way of the whole query.
            vectors = self.query.word_vectors[self.scan.words]
            sizes = np.sqrt(np.vecdot(vectors, vectors))
            sizes *= np.exp(1.5 * np.vecdot(vectors, self.query.vector) / np.maximum(sizes, 1e-9))
            weights = weights * np.where(sizes > 0, sizes, sizes.max(initial=1))
        return (weights / max(weights.sum(), 1e-9)).astype(np.float32)

    @cached_property
    def words_asked(self) -> float:
        """How many words the query has, allowing for their weights."""
        return 1 / max(float(self.weights @ self.weights), 0.1)

    @cached_property
    def matches(self) -> Scores:
        """How close each candidate (row) comes to each word of the query (column), from 0 to 1."""
        if self.query.word_vectors is None:
            # With no word vectors, the passage as a whole stands in for a word that it lacks.
            return np.maximum(0.5 * self.holds + 0.5 * self.cosines[:, None], 0)
        asked = self.query.word_vectors[self.scan.words]
        closest = _closest(asked, self.word_bits)
        return np.maximum(closest, np.where(self.unembedded, 1, SAME_WORD)[:, None] * self.holds)


def choose(scan: Scan, k: int) -> tuple[Rows, Rows]:
    """The most promising items and the turns around them, and the best passage of each."""
    items = scan.corpus.items
    best = scan.best(max(k, CANDIDATES))
    near = scan.corpus.turns.around(best[:WITH_NEIGHBOURS], REACH, MOST_NEIGHBOURS)
    rows = distinct(np.concatenate([best, near[scan.allowed[near]], *_changes(scan, best)]))
    passages, counts = items["first"][rows], items["count"][rows]
    if len(long := np.flatnonzero(counts > 1)):
        rough = scan.rough()
        for at, first, count in zip(long, passages[long], counts[long], strict=True):
            passages[at] += rough[first : first + count].argmax()
    return rows, passages


def _changes(scan: Scan, best: Rows) -> Iterator[Rows]:
    """Facts and turns that may tell of the end of one of the best, without resembling the query."""
    corpus = scan.corpus
    changes = np.fromiter(corpus.changes, np.intp)
    changes = changes[scan.allowed[changes]]
    signs, first, kinds = corpus.passages["signs"], corpus.items["first"], corpus.items["kind"]
    for kind in (KINDS["fact"], KINDS["message"]):
        rows, leading = changes[kinds[changes] == kind], best[kinds[best] == kind][:2]
        if len(rows) and len(leading):
            differing = bits.distances(signs[first[leading]], signs[first[rows]]).min(axis=0)
            yield rows[np.lexsort((rows, differing))[:CHANGES_KEPT]]


def _closest(asked: NDArray[np.float32], blobs: list[bytes]) -> Scores:
    """Late interaction: for each passage and asked word, the best cosine among its words."""
    dimensions = asked.shape[1]
    counts = np.fromiter(map(len, blobs), np.intp) // -(-dimensions // 8)
    closest = np.zeros((len(blobs), len(asked)), np.float32)
    if not (counts.any() and len(asked)):
        return closest
    differing = bits.distances(bits.signs_of(asked), bits.from_bytes(b"".join(blobs), dimensions))
    starts = (np.cumsum(counts) - counts)[counts > 0]
    fewest = np.minimum.reduceat(differing, starts, axis=1)
    closest[counts > 0] = bits.cosines(fewest, dimensions).T
    return np.maximum(closest, 0) * asked.any(axis=1)  # a word that was not read is close to none
