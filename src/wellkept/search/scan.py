"""The first stage of a search: a cheap pass over the whole scope."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.models.embedders import unit
from wellkept.search import bits, traits
from wellkept.search.corpus import KINDS, Corpus
from wellkept.search.query import Query

Scores = NDArray[Any]  # of floats
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]

WORDS = 32  # of a longer query, the rarest are used
USUAL_COSINE = 0.6  # of a passage with all the query's words. It stands in while a vector is owed.
USUAL_LENGTH = 20  # of a passage, in words that carry meaning
EXACT_UP_TO = 2_000  # passages. Of more, only the most promising get their true cosines.
FEWEST_CHECKED, SHARE_CHECKED = 300, 0.025
DAY = 86_400 * 10**6


def distinct(rows: Rows) -> Rows:
    """In rising order. `np.unique` is slower, and its first use imports `numpy.ma`."""
    rows = np.sort(rows)
    return np.concatenate([rows[:1], rows[1:][rows[1:] != rows[:-1]]])


def _highest(scores: Scores, count: int) -> Rows:
    """The places of the highest scores, and of any that tie with them. -inf is no score."""
    scored = scores > -np.inf
    if (size := np.count_nonzero(scored)) <= count:
        return scored.nonzero()[0]
    least = np.partition(scores if size == len(scores) else scores[scored], -count)[-count]
    return (scores >= least).nonzero()[0]


def _signs_suffice(vector: Scores) -> bool:
    """Signs say little about a short vector, or about counts, which are never negative."""
    return len(vector) >= 256 and 0.35 < int(np.count_nonzero(vector > 0)) / len(vector) < 0.65


class Scan:
    """What is cheap to know about every passage and item in the scope."""

    def __init__(self, corpus: Corpus, query: Query, allowed: Flags, withheld: Flags) -> None:
        """What is `withheld` sways nothing, so a stored question does not change its result."""
        self.corpus, self.query, self.allowed = corpus, query, allowed
        self._counted = corpus.passages["live"]
        if withheld.any():
            self._counted = self._counted & ~withheld[corpus.passages["item"]]
        self._size = int(np.count_nonzero(self._counted))
        (exact,), named, coupled, holders = corpus.holders(
            self._counted, [query.fingerprint], query.identifiers, query.couples, query.terms
        )
        self.subjects = self._subjects(holders)
        # The chances that the query tells something, and that it asks for help. One that names a
        # speaker is about that person, and one about the assistant's words looks them up.
        is_own = not self.subjects and query.assistant_wanted < 0
        self.remark = is_own * query.reading.chance("remark")
        self.request = is_own * query.reading.chance("help")

        self._sought = unit(query.vector + (self.remark + self.request) * query.needed)
        vectors = corpus.passages["vector"]
        self._estimated = self._size > EXACT_UP_TO and _signs_suffice(query.vector)
        self.cosines: Scores
        if self._estimated:
            differing = bits.distances(bits.signs_of(self._sought[None]), corpus.passages["signs"])
            self.cosines = bits.cosines(differing[0], len(query.vector))
        else:
            # Not `@`: BLAS would start threads, which is 20 times slower on a busy machine.
            self.cosines = np.vecdot(vectors, self._sought)

        self.coupled = [rows for rows in coupled if len(rows)]
        self.exact: Rows = corpus.passages["item"][exact]
        self.identified = [distinct(corpus.passages["item"][rows]) for rows in named if len(rows)]

        self.counts = corpus.counts(query.terms, holders, self._size)
        overall = query.background.counts if query.background else self.counts
        size, counts = overall.passages, overall.holders
        rarity = np.log1p((size - counts + 0.5) / (counts + 0.5)) * query.emphasis
        self.words: Rows = np.sort(np.lexsort((-rarity, counts == 0))[:WORDS])
        self.holders = [holders[word] for word in self.words]
        self.seen: Flags = counts[self.words] > 0
        self.rarity: Scores = rarity[self.words]
        self.bm25 = self._bm25()
        if (unembedded := corpus.passages["unembedded"]).any():
            share = self.bm25[unembedded] / max(self.rarity[self.seen].sum(), 1e-9)
            self.cosines[unembedded] = USUAL_COSINE * share.clip(max=1)
        self.periods = self._periods()

    @property
    def blend(self) -> tuple[float, float, float]:
        """How much the query is a question, a request for help, and a remark."""
        return 1 - self.request - self.remark, self.request, self.remark

    def best(self, count: int) -> Rows:
        """The most promising items, best first. Of equals, the newest."""
        passages = self.corpus.passages
        owners = passages["item"]
        lifts = self._lifts(count)
        lifts[~self.allowed] = -np.inf
        scores = self.rough() + lifts.take(owners)
        if self.corpus.live < len(passages):
            scores[~passages["live"]] = -np.inf
        size = max(FEWEST_CHECKED, 2 * count, int(SHARE_CHECKED * self._size))
        pool = _highest(scores, size)
        while len(pool) >= size and len(distinct(owners[pool])) < count:  # long items filled it
            pool = _highest(scores, size := 4 * size)
        if self._estimated:
            unsure = pool[~passages["unembedded"][pool]]
            true = np.vecdot(passages["vector"].take(unsure, axis=0), self._sought)
            scores[unsure] += true - self.cosines[unsure]
            self.cosines[unsure] = true
        pool = pool[np.lexsort((owners[pool], scores[pool]))[::-1]]
        return np.array(list(dict.fromkeys(owners[pool].tolist()))[:count], np.intp)

    def rough(self) -> Scores:
        """A first score for each passage."""
        by_words = (1 - 0.8 * self.remark) / max(float(self.rarity @ self.seen), 4)
        return self.cosines + by_words * self.bm25

    def _lifts(self, count: int) -> Scores:
        """What each item gains, whichever of its passages stands for it."""
        items, query = self.corpus.items, self.query
        lifts = 0.2 * items["importance"] + 0.12 * (1 - self.remark) * items["detail"]
        lifts += np.float32(0.2 * min(query.assistant_wanted, 1)) * items["by_assistant"]
        for subject in self.subjects:
            lifts += np.float32(0.2) * (items["subject"] == subject)
        lifts += np.float32(0.2 * self.request) * (items["traits"] & traits.STANDING > 0)
        if self.periods:
            nearness = self.nearness(slice(None))
            lifts += 0.6 * nearness
            if query.only_a_date:
                lifts += (nearness == 1) * np.where(items["kind"] == KINDS["log"], 4, 2)
        for rows in self.identified:
            lifts[rows] += 2 * min(1, count / len(rows))
        lifts[self.exact] += 10
        return lifts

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
        return scores * 2.2 / (1.6 + (0.6 / USUAL_LENGTH) * self.corpus.passages["length"])

    def _subjects(self, holders: list[Rows]) -> list[int]:
        """The first name in the query that is a speaker's or begins a fact, and its partner."""
        items, query, found = self.corpus.items, self.query, list[int]()
        for term, passages in zip(query.terms, holders, strict=True):
            if found and term not in query.paired:
                break
            rows = self.corpus.passages["item"][passages]
            rows = rows[items["subject"][rows] == term]
            if len(rows) and (term in query.capitalised or items["thread"][rows].any()):
                found.append(term)
        return found

    def _periods(self) -> list[tuple[int, int]]:
        """For each time named, its likeliest reading in which anything was stored."""
        if not self.query.times:
            return []
        at = self.corpus.items["at"][self.allowed]
        return [
            next(((a, b) for a, b in readings if ((at >= a) & (at < b)).any()), readings[0])
            for readings in self.query.times
        ]
