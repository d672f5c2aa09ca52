"""The second stage of a search: a close look at the most promising items."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.models.embedders import unit
from wellkept.search.corpus import KINDS, NONE
from wellkept.search.query import Query
from wellkept.search.scan import DAY, Flags, Rows, Scan, Scores, distinct

CANDIDATES = 100
WITH_NEIGHBOURS = 24  # the best this many bring in the turns around them
UNSEEN_WORD = 0.7  # a word that is nowhere in the scope is often just the asker's own phrasing
BLOCK = 16  # words to a matrix product: few enough that BLAS keeps to one thread


@dataclass
class Candidates:
    """The items that get a full score. Each array has one entry for each of them."""

    scan: Scan
    rows: Rows  # rising
    passages: Rows  # the best of each
    word_bits: list[bytes]  # of those passages: for each word, the sign bits of its vector

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.scan.corpus.items[column][self.rows]

    @property
    def query(self) -> Query:
        return self.scan.query

    def has(self, trait: int) -> Flags:
        return self["traits"] & trait > 0

    def are(self, kind: str) -> Flags:
        return self["kind"] == KINDS[kind]

    def centred(self, vectors: Scores) -> Scores:
        """Unit vectors less the candidates' mean, which counts for less when they are few."""
        return unit(vectors - self.vectors.sum(axis=0) / (len(self.rows) + 20))

    @cached_property
    def cosines(self) -> Scores:
        return self.scan.cosines[self.passages]

    @cached_property
    def owed(self) -> Flags:
        """Whether the passage has no vectors yet, so that its words must speak for it."""
        return self.scan.corpus.passages["owed"][self.passages]

    @cached_property
    def vectors(self) -> Scores:
        return self.scan.corpus.passages["vector"][self.passages]

    @cached_property
    def closeness(self) -> Scores:
        return self.matches @ self.weights

    @cached_property
    def on_topic(self) -> Scores:
        """From 0 to 1, against the best candidate. It keeps a cue from lifting a stray item."""
        fit = self.cosines + self.closeness
        return np.clip((fit / max(fit.max(), 1e-9) - 0.15) / 0.4, 0, 1)

    @cached_property
    def nearness(self) -> Scores:
        return self.scan.nearness(self.rows)

    @cached_property
    def before(self) -> Rows:
        """Where the turn before each is among the candidates. For one with none, its own place."""
        rows, own = self["before"], np.arange(len(self.rows))
        places = self.rows.searchsorted(rows)
        return np.where(self.rows.take(places, mode="clip") == rows, places, own)

    @cached_property
    def episodes(self) -> Rows:
        """A number shared by the turns of one thread, and by the other items of one day."""
        days = (self["at"] + self.query.utc_offset) // DAY
        labels = np.where(self["thread"] > 0, 2 * self["thread"], 2 * days + 1)
        return np.unique(labels, return_inverse=True)[1]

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
            # The model gives longer vectors to the words that say more.
            sizes = np.linalg.norm(self.query.word_vectors[self.scan.words], axis=1)
            weights = weights * np.where(sizes > 0, sizes, sizes.max(initial=1))
        return (weights / max(weights.sum(), 1e-9)).astype(np.float32)

    @cached_property
    def matches(self) -> Scores:
        """How close each candidate (row) comes to each word of the query (column), from 0 to 1."""
        if self.query.word_vectors is None:
            # With no word vectors, the passage as a whole stands in for a word that it lacks.
            return np.maximum(0.5 * self.holds + 0.5 * self.cosines[:, None], 0)
        asked = self.query.word_vectors[self.scan.words]
        closest = _closest(asked, self.word_bits)
        return np.maximum(closest, np.where(self.owed, 1, 0.5)[:, None] * self.holds)


def choose(scan: Scan, k: int) -> tuple[Rows, Rows]:
    """The most promising items and the turns around them, and the best passage of each."""
    items = scan.corpus.items
    best, rough = scan.best(max(k, CANDIDATES))
    chosen = [best]
    for side in ("before", "after"):
        turns = best[:WITH_NEIGHBOURS]
        for _ in range(2):
            turns = items[side][turns]
            turns = turns[turns != NONE]
            chosen.append(turns[scan.allowed[turns]])
    rows = distinct(np.concatenate(chosen))
    passages, counts = items["first"][rows], items["count"][rows]
    for long in np.flatnonzero(counts > 1).tolist():
        passages[long] += rough[passages[long] : passages[long] + counts[long]].argmax()
    return rows, passages


def _closest(asked: NDArray[np.float32], blobs: list[bytes]) -> Scores:
    """Late interaction: for each passage and asked word, the best cosine among its words."""
    dimensions = asked.shape[1]
    width = -(-dimensions // 8)
    counts = np.array([len(blob) // width for blob in blobs])
    closest = np.zeros((len(blobs), len(asked)), np.float32)
    if not (counts.any() and len(asked)):
        return closest
    total = counts.sum()
    padded = b"".join([*blobs, bytes(-total % BLOCK * width)])
    packed = np.frombuffer(padded, np.uint8).reshape(-1, BLOCK, width)
    bits = np.unpackbits(packed, axis=2, count=dimensions).astype(np.float32)
    # A vector's cosine with its own signs is about 0.8, which this scales back up to 1.
    scale = 0.8 * dimensions**0.5 * np.linalg.norm(asked, axis=1, keepdims=True)
    asked = asked / np.maximum(scale, 1e-9)
    starts = (np.cumsum(counts) - counts)[counts > 0]
    products = (bits @ np.ascontiguousarray(asked.T)).reshape(-1, len(asked))
    best = np.maximum.reduceat(products[:total], starts)
    closest[counts > 0] = 2 * best - asked.sum(axis=1)  # as if the bits were -1 and 1
    return closest.clip(0, 1)
