"""Search within one scope."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from wellkept import limits
from wellkept.core import checks
from wellkept.core.clock import When
from wellkept.core.engine import Scoped
from wellkept.core.filters import Labels, Where
from wellkept.errors import InvalidInput
from wellkept.records import Fact, Hit, Item, Kind, Message
from wellkept.search import text
from wellkept.search.ranker import Ranked, rank
from wellkept.storage import items
from wellkept.storage.passages import Passage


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
        only = Filter(("fact",), exclude=frozenset([id]))
        found = self._search(fact.text, checks.whole(k, "k", 1, limits.K), only)
        return [f.hit.item for f in found if f.relevant and isinstance(f.hit.item, Fact)]

    def _search(self, query: str, k: int, only: Filter) -> list[Found]:
        """Rank without counting the results as referenced."""
        query = checks.text(query, "query", limits.QUERY_CHARS)
        index, now = self._engine.index, self._now()
        probe = Passage(index.embedder.embed([query])[0], text.terms(query))
        with index.corpora.open(self._scope, index.embedder.name) as (tx, corpus):
            expired = tx.column(
                "SELECT id FROM threads WHERE scope = :scope AND ttl IS NOT NULL "
                "AND updated_at + ttl <= :now",
                now=now,
            )
            allowed = np.isin(corpus.kinds, only.kinds) & ~np.isin(corpus.threads, expired)
            allowed &= ~np.isin(corpus.ids, list(only.exclude))
            current = limits.ID - 1 if only.as_of is None else only.as_of
            allowed &= corpus.until > np.where(corpus.kinds == "fact", current, now)
            if only.since is not None:
                allowed &= corpus.at >= only.since
            for latest in (only.until, only.as_of):
                if latest is not None:
                    allowed &= corpus.at <= latest
            if only.labels:
                allowed &= np.isin(corpus.ids, only.labels.ids(tx, only.kinds))
            if only.among is not None:
                allowed &= np.isin(corpus.ids, list(only.among))
            ranked = {each.id: each for each in rank(corpus, probe, allowed, k)}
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
