"""Where a block's items come from: the scope, and those that are read with it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from wellkept import limits, storage
from wellkept.core import included, topics
from wellkept.core.engine import Scoped
from wellkept.core.recall import search
from wellkept.core.recall.repeats import search_past_copies
from wellkept.core.recall.updates import Updates, Vectors
from wellkept.records import Fact, Item
from wellkept.search.filters import Filter
from wellkept.search.index import Found
from wellkept.search.query import Query
from wellkept.storage import links
from wellkept.storage.stored import to_micros


class Sources:
    """Gives the items that pass a filter, and keeps each one's scope in `origins`."""

    def __init__(self, scoped: Scoped, only: Filter) -> None:
        self._scoped, self._only = scoped, only
        self.origins: dict[int, included.Origin] = {}

    def top_facts(self, most: int) -> tuple[list[Fact], int]:
        """The first facts, in the order that they claim room, and how many there are in all.

        Facts of equal weight go by their place in their own scope, not by date, so that a busy
        scope's newer facts do not crowd out another's.
        """
        only, now = self._only, self._scoped.now()
        filtered = bool(only.labels) or only.among is not None
        placed: list[tuple[int, Fact]] = []
        total, to_read = 0, limits.ID if filtered else most
        with self._scoped.read() as tx:
            for origin in included.visit(tx, self._scoped):
                read, count = storage.facts.top_facts(tx, only.exclude, to_read, now, only.as_of)
                placed += enumerate(filter(self._passes, (each.as_fact(now) for each in read)))
                self.origins.update((each.id, origin) for each in read)
                total += count
        placed.sort(key=lambda pair: (not pair[1].pinned, -pair[1].importance, pair[0]))
        return [fact for _, fact in placed[:most]], len(placed) if filtered else total

    def open_facts(self, most: int) -> list[Fact]:
        """Return the plans by date, and then what is to be done with no date."""
        now, found = self._scoped.now(), list[Fact]()
        with self._scoped.read() as tx:
            for origin in included.visit(tx, self._scoped):
                stored = storage.facts.unended(tx, limits.K, now)
                found += (each.as_fact(now) for each in stored if each.id not in self._only.exclude)
                self.origins.update((each.id, origin) for each in stored)
        found = [f for f in found if topics.of(f) in topics.OPEN or f.status == "upcoming"]
        found.sort(
            key=lambda f: (
                f.status != "upcoming",
                f.at.timestamp() * (1 if f.status == "upcoming" else -1),
            )
        )
        return list(filter(self._passes, found))[:most]

    def vectors(self, facts: Sequence[Fact]) -> Vectors:
        found: Vectors = {}
        for origin, part in included.parts(self._scoped):
            if ids := frozenset(f.id for f in facts if self.origins.get(f.id) == origin):
                only = Filter(("fact",), among=ids, also=ids)
                found.update(zip(*part.index.vectors(part.scope, only, part.now()), strict=True))
        return found

    def is_shared(self, fact: Fact) -> bool:
        return (self.origins.get(fact.id) or "").startswith("shared:")

    def updates(self, facts: Sequence[Fact], messages: Iterable[Item]) -> Updates:
        found = Updates(self._scoped, facts, {m.id for m in messages}, self.vectors)
        self.origins |= found.origins
        return found

    def search(self, query: Query, k: int) -> list[Found]:
        return self._noted(search_past_copies(self._scoped, query, k, self._only))

    def search_facts(self, query: str | Query, k: int) -> list[Found]:
        only = replace(self._only, kinds=("fact",))
        return self._noted(search.search_joined(self._scoped, query, k, only))

    def fetch(self, ids: Sequence[int]) -> list[Item]:
        if not (wanted := [id for id in ids if id not in self._only.exclude]):
            return []
        with self._scoped.read() as tx:
            hidden = {
                id
                for _ in included.visit(tx, self._scoped)
                for id in links.off_record_among(tx, wanted)
            }
            found = included.fetch(tx, self._scoped, [id for id in wanted if id not in hidden])
        self.origins.update((item.id, origin) for origin, item in found)
        return [item for _, item in found if self._passes(item)]

    def _noted(self, found: list[Found]) -> list[Found]:
        self.origins.update((each.hit.id, each.hit.origin) for each in found)
        return found

    def _passes(self, item: Item) -> bool:
        """Whether an item that no search found has the labels, source and date asked for."""
        only = self._only
        among = (only.among is None or item.id in only.among) and to_micros(item.at) <= only.as_of
        return among and only.labels.passes(getattr(item, "tags", ()), item.metadata)
