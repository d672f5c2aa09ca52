"""The first stage of a search: a cheap pass over the scope, and a close look at its best items."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.models.embedders import unit
from wellkept.search import traits
from wellkept.search.query import Query
from wellkept.storage.corpus import KINDS, NONE, Corpus

Scores = NDArray[Any]  # of floats
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
Signs = Callable[[Sequence[tuple[int, int]]], list[bytes]]
"""Fetches the sign bits of the words of each (item id, passage position)."""

FINALISTS = 64
WITH_NEIGHBOURS = 24  # the best this many bring in the turns around them
WORDS = 32  # of a longer query, the rarest are used
UNSEEN_WORD = 0.7  # a word that is nowhere in the scope is often just the asker's own phrasing
DAY = 86_400 * 10**6


class Scan:
    """What is cheap to know about every passage and item in the scope."""

    def __init__(self, corpus: Corpus, query: Query, allowed: Flags) -> None:
        self.corpus, self.query, self.allowed = corpus, query, allowed
        self.cosines: Scores = corpus.passages["vector"] @ query.vector

        exact, *found = corpus.holders([query.fingerprint, *query.identifiers, *query.terms])
        named, holders = found[: len(query.identifiers)], found[len(query.identifiers) :]
        self.exact: Rows = corpus.passages["item"][exact]
        self.identified = [np.unique(corpus.passages["item"][rows]) for rows in named if len(rows)]

        counts = np.array([len(rows) for rows in holders])
        rarity = np.log1p((corpus.live - counts + 0.5) / (counts + 0.5)) * query.emphasis
        self.words: Rows = np.sort(np.lexsort((-rarity, counts == 0))[:WORDS])
        self.holders = [holders[word] for word in self.words]
        self.seen: Flags = counts[self.words] > 0
        self.rarity: Scores = rarity[self.words]
        self.bm25 = self._bm25()
        self.subject = self._subject(holders)
        self.periods = self._periods()

    def best(self, count: int) -> tuple[Rows, Scores]:
        """The most promising items, best first, and a rough score for each passage."""
        items, query = self.corpus.items, self.query
        rough = self.cosines + self.bm25 / np.float32(max(self.rarity[self.seen].sum(), 4))
        scores = np.full(len(items), -1, np.float32)
        live = np.where(self.corpus.passages["live"], rough, np.float32(-1))
        np.maximum.at(scores, self.corpus.passages["item"], live)
        scores += 0.2 * items["importance"]
        scores -= np.float32(0.2) * (items["by_assistant"] != query.asks_assistant)
        if self.subject:
            scores += np.float32(0.2) * (items["subject"] == self.subject)
        if query.asks_advice:
            scores += np.float32(0.3) * (items["traits"] & traits.STANDING > 0)
        if self.periods:
            nearness = self.nearness(slice(None))
            scores += 0.6 * nearness
            if query.only_a_date:
                scores += (nearness == 1) * np.where(items["kind"] == KINDS["log"], 4, 2)
        for rows in self.identified:
            scores[rows] += 2 * min(1, FINALISTS / len(rows))
        scores[self.exact] += 10

        rows = np.flatnonzero(self.allowed)[::-1]  # of equals, the newest
        if len(rows) > count:
            allowed = scores[rows]
            rows = rows[allowed >= np.partition(allowed, -count)[-count]]
        return rows[np.argsort(-scores[rows], kind="stable")[:count]], rough

    def nearness(self, rows: Rows | slice) -> Scores:
        """1 inside a period named. Less after it, as people tell of things some days later."""
        at = self.corpus.items["at"][rows]
        nearness = np.zeros(len(at), np.float32)
        for start, end in self.periods:
            near = np.flatnonzero((at >= start - 2 * DAY) & (at < end + 21 * DAY))
            early, late = (start - at[near]) / DAY, (at[near] - end) / DAY
            outside = 0.8 * np.exp(-np.maximum(early, late / 7).clip(0))
            inside = (early <= 0) & (late < 0)
            nearness[near] = np.maximum(nearness[near], np.where(inside, 1, outside))
        return nearness

    def _bm25(self) -> Scores:
        scores = np.zeros(len(self.corpus.passages), np.float32)
        for rows, rarity in zip(self.holders, self.rarity.tolist(), strict=True):
            scores[rows] += rarity
        usual = max(self.corpus.words / self.corpus.live, 1)
        return scores * 2.2 / (1.6 + (0.6 / usual) * self.corpus.passages["length"])

    def _subject(self, holders: list[Rows]) -> int:
        """The first name in the query that is a speaker's, or that a fact begins with."""
        items = self.corpus.items
        for term, passages in zip(self.query.terms, holders, strict=True):
            rows = self.corpus.passages["item"][passages]
            rows = rows[items["subject"][rows] == term]
            if len(rows) and (term in self.query.capitalised or items["thread"][rows].any()):
                return term
        return 0

    def _periods(self) -> list[tuple[int, int]]:
        """For each time named, its likeliest reading in which anything was stored."""
        if not self.query.times:
            return []
        at = self.corpus.items["at"][self.allowed]
        return [
            next(((a, b) for a, b in readings if ((at >= a) & (at < b)).any()), readings[0])
            for readings in self.query.times
        ]


@dataclass
class Finalists:
    """The items that get a full score. Each array has one entry for each of them."""

    scan: Scan
    rows: Rows  # rising
    passages: Rows  # the best of each
    signs: Signs

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.scan.corpus.items[column][self.rows]

    @property
    def query(self) -> Query:
        return self.scan.query

    def has(self, trait: int) -> Flags:
        return self["traits"] & trait > 0

    def are(self, kind: str) -> Flags:
        return self["kind"] == KINDS[kind]

    @cached_property
    def cosines(self) -> Scores:
        return self.scan.cosines[self.passages]

    @cached_property
    def vectors(self) -> Scores:
        return self.scan.corpus.passages["vector"][self.passages]

    @cached_property
    def resemblance(self) -> Scores:
        """The cosine, leaning on the query's rare words and less what all finalists share."""
        asked = self.query.vector
        if self.query.word_vectors is not None:
            asked = unit(asked + unit(self.weights @ self.query.word_vectors[self.scan.words]))
        shared = self.vectors.sum(axis=0) / (len(self.rows) + 20)  # a few items share little
        return unit(self.vectors - shared) @ unit(asked - shared)

    @cached_property
    def closeness(self) -> Scores:
        return self.matches @ self.weights

    @cached_property
    def on_topic(self) -> Scores:
        """From 0 to 1, against the best finalist. It keeps a cue from lifting a stray item."""
        fit = self.cosines + self.closeness
        return np.clip((fit / max(fit.max(), 1e-9) - 0.15) / 0.4, 0, 1)

    def best_of_episode(self, scores: Scores) -> Scores:
        best = np.full(len(scores), -np.inf)
        np.maximum.at(best, self.episodes, scores)
        return best[self.episodes]

    @cached_property
    def nearness(self) -> Scores:
        return self.scan.nearness(self.rows)

    @cached_property
    def before(self) -> Rows:
        """Where the turn before each is among the finalists. One with none stands in for it."""
        return self._place(self["before"])

    @cached_property
    def after(self) -> Rows:
        return self._place(self["after"])

    @cached_property
    def episodes(self) -> Rows:
        """A number shared by the turns of one thread, and by the other items of one day."""
        days = (self["at"] + self.query.utc_offset) // DAY
        labels = np.where(self["thread"] > 0, 2 * self["thread"], 2 * days + 1)
        return np.unique(labels, return_inverse=True)[1]

    @cached_property
    def holds(self) -> Flags:
        """Whether each finalist (row) has each word of the query (column)."""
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
        """How close each finalist (row) comes to each word of the query (column), from 0 to 1."""
        if self.query.word_vectors is None:
            # With no word vectors, the passage as a whole stands in for a word that it lacks.
            return np.maximum(0.5 * self.holds + 0.5 * self.cosines[:, None], 0)
        asked = self.query.word_vectors[self.scan.words]
        positions = self.passages - self["first"]
        blobs = self.signs(list(zip(self["id"].tolist(), positions.tolist(), strict=True)))
        closest = _closest(asked, blobs)
        return np.maximum(closest, 0.5 * self.holds)

    def _place(self, rows: Rows) -> Rows:
        places = self.rows.searchsorted(rows)
        return np.where(self.rows.take(places, mode="clip") == rows, places, np.arange(len(rows)))


def choose_finalists(scan: Scan, k: int, signs: Signs) -> Finalists:
    items = scan.corpus.items
    best, rough = scan.best(max(k, FINALISTS))
    chosen = [best]
    for side in ("before", "after"):
        turns = best[:WITH_NEIGHBOURS]
        for _ in range(2):
            turns = items[side][turns]
            turns = turns[turns != NONE]
            chosen.append(turns[scan.allowed[turns]])
    rows = np.unique(np.concatenate(chosen))
    passages, counts = items["first"][rows], items["count"][rows]
    for long in np.flatnonzero(counts > 1).tolist():
        passages[long] += rough[passages[long] : passages[long] + counts[long]].argmax()
    return Finalists(scan, rows, passages, signs)


def _closest(asked: NDArray[np.float32], blobs: list[bytes]) -> Scores:
    """Late interaction: for each passage and asked word, the best cosine among its words."""
    dimensions = asked.shape[1]
    width = -(-dimensions // 8)
    counts = np.array([len(blob) // width for blob in blobs])
    closest = np.zeros((len(blobs), len(asked)), np.float32)
    if not counts.any():
        return closest
    packed = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, width)
    bits = np.unpackbits(packed, axis=1, count=dimensions).astype(np.float32)
    # A vector's cosine with its own signs is about 0.8, which this scales back up to 1.
    scale = 0.8 * dimensions**0.5 * np.linalg.norm(asked, axis=1, keepdims=True)
    asked = asked / np.maximum(scale, 1e-9)
    starts = (np.cumsum(counts) - counts)[counts > 0]
    best = np.maximum.reduceat(asked @ bits.T, starts, axis=1).T
    closest[counts > 0] = 2 * best - asked.sum(axis=1)  # as if the bits were -1 and 1
    return closest.clip(0, 1)
