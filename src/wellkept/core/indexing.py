"""Makes items searchable. Embedding comes first, so that it never holds a write lock."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

from wellkept.core import secrets
from wellkept.models.embedders import Embedder
from wellkept.records import Scope
from wellkept.search import text
from wellkept.storage import Store, Transaction, items, passages
from wellkept.storage.corpus import Corpora
from wellkept.storage.passages import Passage

Progress = Callable[[int, int], None]
"""Called with the number done and the total."""
Prepared = list[Passage]

UNINDEXED = """
    FROM items WHERE EXISTS (SELECT 1 FROM passages p WHERE p.scope = items.scope AND item = id)
    AND NOT EXISTS (
        SELECT 1 FROM passages p WHERE p.scope = items.scope AND item = id AND embedder = :embedder
    )
"""


def searchable(row: Mapping[str, Any]) -> str:
    if not row["text"].strip():
        return ""
    label = row.get("speaker") or (row["kind"] == "fact" and row.get("key"))
    body: str = secrets.redact(row["text"]) if row["kind"] == "message" else row["text"]
    return f"{label}: {body}" if label else body


class Index:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.embedder = embedder
        self.corpora = Corpora(store)
        self._store = store

    def prepare(self, rows: Sequence[Mapping[str, Any]]) -> list[Prepared]:
        """Embed rows of the items table. One with no text gets no passages, and is never found."""
        pieces = [text.split(searchable(row)) for row in rows]
        flat = [piece for group in pieces for piece in group]
        made = map(Passage, self.embedder.embed(flat) if flat else [], map(text.terms, flat))
        return [list(islice(made, len(group))) for group in pieces]

    def save(self, tx: Transaction, prepared: Mapping[int, Prepared]) -> None:
        """Store what `prepare` made, by item id, in the transaction that writes those items."""
        passages.save(tx, self.embedder.name, prepared)

    def replace(self, tx: Transaction, id: int, prepared: Prepared) -> None:
        passages.discard(tx, id)
        self.save(tx, {id: prepared})

    def rebuild(self, progress: Progress | None) -> int:
        """Index everything with this embedder beside the old index, then switch over at once."""
        name, done = self.embedder.name, 0
        code = passages.embedder_code(name)
        with self._store.write() as tx:
            tx.set_setting("next embedder", name)
        while True:
            with self._store.write() as tx:
                left = tx.value(f"SELECT count(*) {UNINDEXED}", embedder=code)
                if not left:
                    tx.run("DELETE FROM passages WHERE embedder <> :embedder", embedder=code)
                    tx.run("UPDATE scopes SET revision = revision + 1")
                    tx.set_setting("embedder", name)
                    tx.set_setting("next embedder", None)
                    return done
                scopes = tx.tuples("SELECT user_id, project, environment FROM scopes")
            total = done + left
            for scope in scopes:
                while count := self._rebuild_some(Scope(*scope), code):
                    done += count
                    if progress:
                        progress(done, max(done, total))

    def _rebuild_some(self, scope: Scope, code: int) -> int:
        batch = f"SELECT * {UNINDEXED} AND scope = :scope ORDER BY id LIMIT 256"
        with self._store.read(scope) as tx:
            rows = tx.rows(batch, embedder=code)
        prepared = self.prepare(rows)
        with self._store.write(scope) as tx:
            now = {row["id"]: searchable(row) for row in tx.rows(batch, embedder=code)}
            unchanged = {
                row["id"]: made
                for row, made in zip(rows, prepared, strict=True)
                if now.get(row["id"]) == searchable(row)
            }
            self.save(tx, unchanged)
            items.announce(tx, unchanged)
        return len(rows)
