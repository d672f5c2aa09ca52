"""Makes items searchable. Embedding comes first, so that it never holds a write lock."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.core import secrets
from wellkept.models.embedders import Embedder
from wellkept.records import Scope
from wellkept.search.analysis import Searchable, analyse, terms_of
from wellkept.storage import Store, Transaction, items, passages
from wellkept.storage.corpora import Corpora
from wellkept.storage.corpus import KINDS, NEVER
from wellkept.storage.passages import Passage

Progress = Callable[[int, int], None]
"""Called with the number done and the total."""
Prepared = list[Passage]

REINDEX_BATCH = 256


def searchable(row: Mapping[str, Any]) -> Searchable:
    if row["kind"] in ("message", "document"):  # kept as given, so they may hold secrets
        speaker = row.get("speaker")
        return Searchable(secrets.redact(row["text"]), speaker, subject=speaker or "")
    key = row.get("key") if row["kind"] == "fact" else None
    return Searchable(row["text"], key, subject="".join(row["text"][:100].split()[:1]))


class Index:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.embedder = embedder
        self.corpora = Corpora(store, terms_of)
        self._store = store

    def prepare(self, rows: Sequence[Mapping[str, Any]]) -> list[Prepared]:
        """Embed rows of the items table. One with no text gets no passages, and is never found."""
        return analyse(self.embedder, [searchable(row) for row in rows])

    def save(self, tx: Transaction, prepared: Mapping[int, Prepared]) -> None:
        """Store what `prepare` made, by item id, in the transaction that writes those items."""
        passages.save(tx, self.embedder.name, prepared)

    def replace(self, tx: Transaction, id: int, prepared: Prepared) -> None:
        passages.discard(tx, id)
        self.save(tx, {id: prepared})

    def vectors(self, scope: Scope) -> tuple[list[int], NDArray[np.float32]]:
        """The ids of the scope's current facts, and a unit vector for each."""
        with self.corpora.open(scope, self.embedder.name) as (_, corpus):
            held = corpus.items
            rows = np.flatnonzero((held["kind"] == KINDS["fact"]) & (held["until"] == NEVER))
            vectors = corpus.vectors(rows) if len(rows) else np.empty((0, 0), np.float32)
            return held["id"][rows].tolist(), vectors

    def rebuild(self, progress: Progress | None) -> int:
        """Index everything with this embedder beside the old index, then switch over at once."""
        name, done = self.embedder.name, 0
        analyse(self.embedder, [Searchable("A model that fails should do so before any change.")])
        with self._store.write() as tx:
            tx.set_setting("next embedder", name)
        while True:
            with self._store.write() as tx:
                if not (left := passages.count_unindexed(tx, name)):
                    passages.switch_to(tx, name)
                    return done
                scopes = tx.tuples("SELECT user_id, project, environment FROM scopes")
            total = done + left
            for scope in scopes:
                for count in self._rebuild_scope(Scope(*scope)):
                    done += count
                    if progress:
                        progress(done, max(done, total))

    def _rebuild_scope(self, scope: Scope) -> Iterator[int]:
        """Commit a batch at a time. What changes meanwhile is left for the next round."""
        name, after = self.embedder.name, 0
        while True:
            with self._store.read(scope) as tx:
                rows = passages.unindexed(tx, name, after, REINDEX_BATCH)
            if not rows:
                return
            prepared = self.prepare(rows)
            with self._store.write(scope) as tx:
                now = passages.unindexed(tx, name, after, REINDEX_BATCH)
                wordings = {row["id"]: _wording(row) for row in now}
                unchanged = {
                    row["id"]: made
                    for row, made in zip(rows, prepared, strict=True)
                    if wordings.get(row["id"]) == _wording(row)
                }
                self.save(tx, unchanged)
                items.announce(tx, unchanged)
            after = rows[-1]["id"]
            yield len(unchanged)


def _wording(row: Mapping[str, Any]) -> tuple[str, ...]:
    return row["text"], row["key"], row["speaker"]
