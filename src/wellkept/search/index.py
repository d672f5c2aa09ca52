"""What is indexed, and how a search runs: parse, choose candidates, score, fetch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from threading import Thread

import numpy as np
from numpy.typing import NDArray

from wellkept import secrets
from wellkept.errors import WellkeptError
from wellkept.models.embedders import Embedder
from wellkept.records import Hit, Item, Message, Scope
from wellkept.search.analysis import Searchable, analyse, without_vectors
from wellkept.search.background import Background
from wellkept.search.cache import CorpusCache
from wellkept.search.candidates import CANDIDATES, Candidates, choose
from wellkept.search.corpus import Corpus
from wellkept.search.filters import Filter
from wellkept.search.matches import Matches
from wellkept.search.query import Query, read_query
from wellkept.search.ranker import Ranked, rank, resembling
from wellkept.search.reuse import LastEncodings
from wellkept.search.scan import Scan
from wellkept.storage import Store, Transaction, items, outdated, passages, scopes, shortlist
from wellkept.storage.passages import Passage
from wellkept.storage.shortlist import Probe
from wellkept.storage.stored import StoredItem
from wellkept.text.reader import reader_for

Progress = Callable[[int, int], None]
"""Called with the number done and the total."""
Prepared = list[Passage]
"""One item's passages, ready to be stored with it."""

REINDEX_BATCH = 256
REFRESH_BATCH = 1_000
EMBEDDED_AT_ONCE = 32  # passages of one message in a thread, or some 20,000 characters


@dataclass(frozen=True)
class Found:
    """A hit, and whether it is relevant. Rank alone cannot tell: the top hit may be unrelated."""

    hit: Hit
    relevant: bool
    matches: Matches


def searchable(item: StoredItem) -> Searchable:
    """What is indexed of an item."""
    if item.kind in ("message", "document"):  # kept as given, so they may hold secrets
        text, speaker = secrets.redact(item.text), item.speaker
        return Searchable(text, speaker, speaker or "", item.role == "assistant")
    label = item.as_log_entry().section if item.kind == "log" else item.key
    body = f"{item.text}\n{item.reason}" if item.reason else item.text
    return Searchable(body, label, subject="".join(item.text[:100].split()[:1]))


class SearchIndex:
    """The index of every scope in a store. Items are embedded before the write that stores them."""

    def __init__(self, store: Store, embedder: Embedder, cache_bytes: int) -> None:
        self.embedder = embedder
        self.cache = CorpusCache(store, cache_bytes)
        self._store = store
        self._last = LastEncodings(embedder)

    def prepare(self, new: Sequence[StoredItem], *, defer: bool = False) -> list[Prepared]:
        """Embed items. One with no text gets no passages, and is never found.

        With `defer`, they get their keywords only, and `save` records the vectors as owed.
        """
        return analyse(self.embedder, [searchable(item) for item in new], 0 if defer else None)

    def prepare_masked(self, message: StoredItem) -> Prepared:
        """Like `prepare` with `defer`, for a message with no speaker whose secrets are masked."""
        return analyse(
            self.embedder, [Searchable(message.text, by_assistant=message.role == "assistant")], 0
        )[0]

    def prepare_turns(self, scope: Scope, new: Sequence[StoredItem]) -> list[Prepared]:
        """Embed messages that someone is waiting on. The middle of a very long one is owed."""
        embedder = self._last.embedder_for(scope.user)
        return analyse(embedder, [searchable(item) for item in new], EMBEDDED_AT_ONCE)

    def complete(self, scope: Scope, ids: Sequence[int]) -> int:
        """Embed items whose vectors are owed, and return how many were still as they had been."""
        with self._store.read(scope) as tx:
            batch = items.get(tx, ids)
        made = dict(zip(map(_wording, batch), self.prepare(batch), strict=True))
        with self._store.write(scope) as tx:
            unchanged = [item for item in items.get(tx, ids) if _wording(item) in made]
            for item in unchanged:
                self.replace(tx, item.id, made[_wording(item)])
            items.announce(tx, [item.id for item in unchanged])
        return len(unchanged)

    def add(
        self, tx: Transaction, new: Sequence[StoredItem], prepared: Sequence[Prepared]
    ) -> list[StoredItem]:
        """Give new items their ids, and store them with their passages."""
        stored = [
            replace(item, id=id, lineage=(item.lineage or id) if item.kind == "fact" else None)
            for item, id in zip(new, tx.new_ids(len(new)), strict=True)
        ]
        items.insert(tx, stored)
        self.save(tx, {item.id: made for item, made in zip(stored, prepared, strict=True)})
        return stored

    def save(self, tx: Transaction, prepared: Mapping[int, Prepared]) -> None:
        """Store passages by item id, in the transaction that writes those items."""
        passages.save(tx, self.embedder.name, prepared)

    def replace(self, tx: Transaction, id: int, prepared: Prepared) -> None:
        passages.discard(tx, id)
        self.save(tx, {id: prepared})

    def replace_keywords(self, tx: Transaction, changed: Sequence[StoredItem]) -> None:
        """Index changed items with no embedder, under the store's own. Their vectors are owed."""
        for item, prepared in zip(changed, self.prepare(changed, defer=True), strict=True):
            passages.discard(tx, item.id)
            passages.save(tx, tx.setting("embedder") or self.embedder.name, {item.id: prepared})

    def parse(self, scope: Scope, query: str, now: datetime) -> Query:
        """Embed a query, and read its words and dates. `now` is in the store's time zone."""
        with self._preloading(scope) if self.cache.is_empty else nullcontext():
            return read_query(query, self._last.embedder_for(scope.user), now)

    @contextmanager
    def _preloading(self, scope: Scope) -> Iterator[None]:
        """The first search waits for its model. Load all else that it needs in the meantime."""
        name = self.embedder.name

        def load() -> None:
            reader_for(name)
            reader_for(None)
            with suppress(WellkeptError), self.cache.open(scope, name):
                pass  # the search will raise any error again

        loader = Thread(target=load, name="wellkept-preload")
        loader.start()
        try:
            yield
        finally:
            loader.join()

    def search(self, scope: Scope, query: Query, k: int, only: Filter, now: int) -> list[Found]:
        """The `k` best matches among the items that pass a filter."""
        with self._scanned(scope, query, k, only, now) as (tx, scan):
            if scan is None:
                return []
            rows, best = choose(scan, k)
            word_bits = [] if query.word_vectors is None else scan.corpus.word_bits(tx, best)
            candidates = Candidates(scan, rows, best, word_bits)
            ranked = {each.id: each for each in rank(candidates, k, partial(_texts, tx))}
            fetched, matches = items.fetch(tx, list(ranked), now), Matches(candidates)
            return [_found(item, ranked[item.id], matches) for item in fetched]

    def background(self, scope: Scope, query: Query, only: Filter, now: int) -> Background | None:
        """What a search would measure its hits against, or None if it has nothing to search."""
        with self._scanned(scope, query, CANDIDATES, only, now) as (_, scan):
            if scan is None:
                return None
            return Background(scan.counts, scan.corpus.vectors(scan.best(CANDIDATES)))

    @contextmanager
    def _scanned(
        self, scope: Scope, query: Query, k: int, only: Filter, now: int
    ) -> Iterator[tuple[Transaction, Scan | None]]:
        """The first stage of a search. There is none if no item passes the filter."""
        name = self.embedder.name
        with self.cache.open(scope, name) as (tx, corpus):
            only = only if corpus else only.with_labels_as_ids(tx)
            selection = only.selection(tx, now)
            if corpus is None:
                terms = [query.fingerprint, *query.identifiers, *query.terms]
                periods = [period for readings in query.times for period in readings]
                corpus = self._shortlisted(tx, Probe(query.vector, k, selection, terms, periods))
            if corpus.live:
                corpus.make_room_for(len(query.vector))
                stored = corpus.passages["vector"].shape[1]
                passages.require_dimensions(name, stored, len(query.vector))
            allowed, withheld = (
                corpus.allowed(tx, selection, only.labels),
                corpus.withheld(selection),
            )
            yield tx, Scan(corpus, query, allowed, withheld) if allowed.any() else None

    def related(self, scope: Scope, id: int, k: int, only: Filter, now: int) -> list[Item]:
        """The items on the same subject as a stored one, the closest first."""
        with self.cache.open(scope, self.embedder.name) as (tx, corpus):
            only = only if corpus else only.with_labels_as_ids(tx)
            selection = only.selection(tx, now)
            if corpus is None:
                vector = passages.first_vector(tx, self.embedder.name, id)
                corpus = self._shortlisted(tx, Probe(vector, k, selection, always=[id]))
            allowed = corpus.allowed(tx, selection, only.labels)
            return items.fetch(tx, resembling(corpus, id, allowed, k), now)

    def vectors(
        self, scope: Scope, only: Filter, now: int
    ) -> tuple[list[int], NDArray[np.float32]]:
        """The ids of the items that pass a filter, and a unit vector for each."""
        with self.cache.open(scope, self.embedder.name) as (tx, corpus):
            corpus = corpus or Corpus(tx, self.embedder.name)
            rows = np.flatnonzero(corpus.allowed(tx, only.selection(tx, now), only.labels))
            vectors = corpus.vectors(rows) if len(rows) else np.empty((0, 0), np.float32)
            return corpus.items["id"][rows].tolist(), vectors

    def refresh_terms(self) -> None:
        """Make anew the terms and traits of an earlier format. If cut short, it carries on."""
        with self._store.read() as tx:
            waiting = outdated.scopes(tx)
        for scope in waiting:
            while self._refresh_batch(scope):
                pass

    def _refresh_batch(self, scope: Scope) -> bool:
        with self._store.write() as tx:  # a scope's own write would bring back one just erased
            tx.enter(scope)
            if batch := outdated.next_items(tx, REFRESH_BATCH):
                outdated.update(tx, {item.id: without_vectors(searchable(item)) for item in batch})
            else:
                outdated.finish(tx)
        return bool(batch)

    def try_embedder(self) -> int:
        """Return the length of the embedder's vectors, or raise if it does not work."""
        [[passage]] = analyse(self.embedder, [Searchable("Is the model in working order?")])
        return len(passage.vector) // 2

    def rebuild(self, progress: Progress | None) -> int:
        """Index everything with this embedder beside the old index, then switch over at once."""
        name, done = self.embedder.name, 0
        dimensions = self.try_embedder()
        self._last = LastEncodings(self.embedder)  # they may be as faulty as the old index
        with self._store.write() as tx:
            passages.set_dimensions(tx, name, dimensions)
            tx.set_setting("next embedder", name)
        while True:
            with self._store.write() as tx:
                if not (left := passages.count_unindexed(tx, name)):
                    passages.switch_to(tx, name)
                    return done
                everyone = scopes.with_items(tx)
            total = done + left
            for scope in everyone:
                for count in self._rebuild_scope(scope):
                    done += count
                    if progress:
                        progress(done, max(done, total))

    def _rebuild_scope(self, scope: Scope) -> Iterator[int]:
        """Commit a batch at a time. What changes meanwhile is left for the next round."""
        name, after = self.embedder.name, 0
        while True:
            with self._store.read(scope) as tx:
                batch = passages.unindexed(tx, name, after, REINDEX_BATCH)
            if not batch:
                return
            prepared = self.prepare(batch)
            with self._store.write(scope) as tx:
                now = set(map(_wording, passages.unindexed(tx, name, after, REINDEX_BATCH)))
                made = zip(batch, prepared, strict=True)
                unchanged = {item.id: each for item, each in made if _wording(item) in now}
                self.save(tx, unchanged)
                items.announce(tx, unchanged)
            after = batch[-1].id
            yield len(unchanged)

    def _shortlisted(self, tx: Transaction, probe: Probe) -> Corpus:
        code = passages.embedder_code(self.embedder.name)
        return Corpus(tx, self.embedder.name, shortlist.find(tx, code, probe))


def _texts(tx: Transaction, ids: list[int]) -> dict[int, str]:
    return {item.id: item.statement for item in items.get(tx, ids)}


def _wording(item: StoredItem) -> tuple[object, ...]:
    return item.id, item.text, item.key, item.speaker, item.reason


def _found(item: Item, ranked: Ranked, matches: Matches) -> Found:
    thread = item.thread if isinstance(item, Message) else None
    score = sum(ranked.signals.values())
    hit = Hit(
        item.id, item.kind, item.text, item.at, score, item.metadata, ranked.signals, thread, item
    )
    return Found(hit, ranked.relevant, matches)
