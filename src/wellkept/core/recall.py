"""Search within one scope."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wellkept import limits
from wellkept.core import checks
from wellkept.core.clock import When
from wellkept.core.engine import Scoped
from wellkept.core.filters import Labels, Where
from wellkept.errors import InvalidInput
from wellkept.records import Fact, Hit, Item, Kind, Message
from wellkept.search.query import Query, read_query
from wellkept.search.ranker import Ranked, rank, resembling
from wellkept.storage import Transaction, items, passages, threads
from wellkept.storage.corpus import KINDS, NEVER, Corpus
from wellkept.storage.shortlist import Probe
from wellkept.storage.store import Row

EXPIRED_THREADS = f"SELECT id FROM threads WHERE scope = :scope AND {threads.EXPIRED}"
ALLOWED = f"""
    kind IN :kinds AND at BETWEEN :since AND :latest AND id NOT IN :exclude
    AND (until IS NULL OR until > CASE kind WHEN 'fact' THEN :true_at ELSE :now END)
    AND (thread IS NULL OR thread NOT IN ({EXPIRED_THREADS}))
"""


@dataclass(frozen=True)
class Filter:
    """Which items a search may return. `among`, if given, holds the only ids allowed."""

    kinds: tuple[Kind, ...]
    labels: Labels = field(default_factory=Labels)
    since: int | None = None
    until: int | None = None
    as_of: int | None = None
    among: frozenset[int] | None = None
    exclude: frozenset[int] = frozenset()

    @property
    def _true_at(self) -> int:
        """A fact is current until something ends it, whatever date that is given."""
        return NEVER - 1 if self.as_of is None else self.as_of

    @property
    def _latest(self) -> int | None:
        return min((each for each in (self.until, self.as_of) if each is not None), default=None)

    def _ids(self, tx: Transaction) -> list[int] | None:
        """The only ids allowed, if `among` or the labels narrow them down."""
        if not self.labels:
            return None if self.among is None else list(self.among)
        labelled = self.labels.ids(tx, self.kinds)
        return labelled if self.among is None else list(self.among.intersection(labelled))

    def allowed(self, tx: Transaction, corpus: Corpus, now: int) -> NDArray[np.bool_]:
        """Which of the corpus's items pass."""
        held = corpus.items
        allowed = np.zeros(len(held), bool)
        for kind in self.kinds:
            moment = self._true_at if kind == "fact" else now
            allowed |= (held["kind"] == KINDS[kind]) & (held["until"] > moment)
        if "message" in self.kinds and (expired := tx.column(EXPIRED_THREADS, now=now)):
            allowed &= ~np.isin(held["thread"], expired)
        if self.since is not None:
            allowed &= held["at"] >= self.since
        if self._latest is not None:
            allowed &= held["at"] <= self._latest
        if self.exclude:
            allowed &= ~np.isin(held["id"], list(self.exclude))
        if (ids := self._ids(tx)) is not None:
            allowed &= np.isin(held["id"], ids)
        return allowed

    def in_sql(self, tx: Transaction, now: int) -> tuple[str, Row]:
        """The same test as a condition on `items`, for a database that draws up a shortlist."""
        ids = self._ids(tx)
        return ALLOWED + ("" if ids is None else "AND id IN :among"), {
            "kinds": list(self.kinds),
            "now": now,
            "true_at": self._true_at,
            "since": -NEVER if self.since is None else self.since,
            "latest": NEVER if self._latest is None else self._latest,
            "exclude": list(self.exclude),
            "among": ids or [],
        }


@dataclass(frozen=True)
class Found:
    """A hit, and whether it bears on the query at all rather than just being the least bad."""

    hit: Hit
    relevant: bool


class Recall(Scoped):
    def recall(
        self,
        query: str,
        *,
        k: int = 10,
        kinds: Iterable[str] = ("fact", "log"),
        tags: Iterable[str] = (),
        where: Where | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
    ) -> list[Hit]:
        """The `k` best matches by meaning and keyword, among the items that pass the filters.

        `since` and `until` include their ends. `as_of` searches what was true at that time.
        """
        clock = self._engine.clock
        only = Filter(
            checks.kinds(kinds),
            Labels(tags, where),
            clock.start(since, "since"),
            clock.last(until, "until"),
            clock.last(as_of, "as_of"),
        )
        hits = [found.hit for found in self._search(query, checks.whole(k, "k", 1, limits.K), only)]
        self._referenced([hit.id for hit in hits if hit.kind == "fact"])
        return hits

    def related(self, id: int, *, k: int = 5) -> list[Fact]:
        """Current facts that may repeat or contradict this one, the closest first."""
        with self._read() as tx:
            fact = self._item(tx, id)
        if not isinstance(fact, Fact):
            raise InvalidInput(f"{id} is a {fact.kind}, and only facts have related facts.")
        k, index, now = checks.whole(k, "k", 1, limits.K), self._engine.index, self._now()
        current = Filter(("fact",))

        def probe(tx: Transaction) -> Probe:
            vector = passages.first_vector(tx, index.embedder.name, fact.id)
            return Probe(vector, k, *current.in_sql(tx, now), always=[fact.id])

        with index.corpora.open(self._scope, index.embedder.name, probe) as (tx, corpus):
            ids = resembling(corpus, fact.id, current.allowed(tx, corpus, now), k)
            return [item for item in items.fetch(tx, ids, now) if isinstance(item, Fact)]

    def _search(self, query: str, k: int, only: Filter) -> list[Found]:
        """Rank without counting the results as referenced."""
        return self._rank(self._ask(query), k, only)

    def _ask(self, query: str) -> Query:
        query, index = checks.text(query, "query", limits.QUERY_CHARS), self._engine.index
        with index.corpora.preloading(self._scope, index.embedder.name):
            return read_query(query, index.embedder, self._engine.clock.local(self._now()))

    def _rank(self, asked: Query, k: int, only: Filter) -> list[Found]:
        index, now = self._engine.index, self._now()

        def probe(tx: Transaction) -> Probe:
            terms = [asked.fingerprint, *asked.identifiers, *asked.terms]
            periods = [period for readings in asked.times for period in readings]
            return Probe(asked.vector, k, *only.in_sql(tx, now), terms, periods)

        with index.corpora.open(self._scope, index.embedder.name, probe) as (tx, corpus):
            if corpus.live:
                stored = corpus.passages["vector"].shape[1]
                passages.require_dimensions(index.embedder.name, stored, len(asked.vector))
            signs = partial(passages.signs, tx, index.embedder.name)
            best = rank(corpus, asked, only.allowed(tx, corpus, now), k, signs)
            ranked = {each.id: each for each in best}
            return [_found(item, ranked[item.id]) for item in items.fetch(tx, list(ranked), now)]

    def _referenced(self, fact_ids: list[int]) -> None:
        if fact_ids:
            with self._read() as tx:
                self._engine.references.note(tx, self._scope, fact_ids, self._now())
            self._engine.references.flush(self._scope)


def _found(item: Item, ranked: Ranked) -> Found:
    thread = item.thread if isinstance(item, Message) else None
    score = sum(ranked.signals.values())
    hit = Hit(
        item.id, item.kind, item.text, item.at, score, item.metadata, ranked.signals, thread, item
    )
    return Found(hit, ranked.relevant)
