"""The first stage of a search: a cheap pass over the whole scope."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.search import traits
from wellkept.search.corpus import KINDS, Corpus
from wellkept.search.query import Query

Scores = NDArray[Any]  # of floats
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]

WORDS = 32  # of a longer query, the rarest are used
USUAL_COSINE = 0.6  # of a passage with all the query's words. It stands in while a vector is owed.
DAY = 86_400 * 10**6


def distinct(rows: Rows) -> Rows:
    """Without the counts, `np.unique` imports `numpy.ma`, which takes longer than a search."""
    return np.unique(rows, return_counts=True)[0]


class Scan:
    """What is cheap to know about every passage and item in the scope."""

    def __init__(self, corpus: Corpus, query: Query, allowed: Flags) -> None:
        self.corpus, self.query, self.allowed = corpus, query, allowed
        # Not `@`: BLAS would start threads, which is 20 times slower on a machine that is busy.
        self.cosines: Scores = np.vecdot(corpus.passages["vector"], query.vector)

        exact, *found = corpus.holders([query.fingerprint, *query.identifiers, *query.terms])
        named, holders = found[: len(query.identifiers)], found[len(query.identifiers) :]
        self.exact: Rows = corpus.passages["item"][exact]
        self.identified = [distinct(corpus.passages["item"][rows]) for rows in named if len(rows)]

        size, held = corpus.term_counts(query.terms, holders)
        counts = np.array(held)
        rarity = np.log1p((size - counts + 0.5) / (counts + 0.5)) * query.emphasis
        self.words: Rows = np.sort(np.lexsort((-rarity, counts == 0))[:WORDS])
        self.holders = [holders[word] for word in self.words]
        self.seen: Flags = counts[self.words] > 0
        self.rarity: Scores = rarity[self.words]
        self.bm25 = self._bm25()
        if (owed := corpus.passages["owed"]).any():
            share = self.bm25[owed] / max(self.rarity[self.seen].sum(), 1e-9)
            self.cosines[owed] = USUAL_COSINE * share.clip(max=1)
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
        scores += np.float32(0.2 * min(query.assistant_wanted, 1)) * items["by_assistant"]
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
            scores[rows] += 2 * min(1, count / len(rows))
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
