"""The second step of an import: passages for each row. What a scope already holds lends its own."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import cache
from itertools import groupby, islice
from operator import attrgetter

from wellkept.core import checks
from wellkept.core.engine import Engine
from wellkept.core.indexing import Prepared, Progress, searchable
from wellkept.core.transfer.arrivals import Arrival
from wellkept.records import Scope
from wellkept.storage import Transaction, passages
from wellkept.storage.passages import Passage
from wellkept.storage.store import Row

BATCH = 128

TEXTS = "SELECT id, text FROM items WHERE scope = :scope AND id > :after ORDER BY id LIMIT 1000"
PASSAGES = """
    SELECT * FROM passages WHERE scope = :scope AND embedder = :embedder AND item IN :ids
    ORDER BY item, position
"""


class Embedding:
    def __init__(self, engine: Engine) -> None:
        self._store, self._index = engine.store, engine.index
        self._ids_by_text = cache(self._scan)

    def run(
        self, arrivals: Iterator[Arrival], total: int, progress: Progress | None
    ) -> Iterator[Arrival]:
        done = 0
        while batch := list(islice(arrivals, BATCH)):
            made = self._prepare([each for each in batch if each.type in checks.KINDS])
            for each in batch:
                yield replace(each, prepared=next(made)) if each.type in checks.KINDS else each
            done += len(batch)
            if progress:
                progress(done, total)

    def _prepare(self, arrivals: Sequence[Arrival]) -> Iterator[Prepared]:
        # A row that looks present still gets passages: its twin may be gone by the last step.
        lent = [
            prepared
            for scope, group in groupby(arrivals, attrgetter("scope"))
            for prepared in self._borrow(scope, [each.row for each in group])
        ]
        new = [each.row for each, prepared in zip(arrivals, lent, strict=True) if not prepared]
        made = iter(self._index.prepare(new))
        return (prepared or next(made) for prepared in lent)

    def _borrow(self, scope: Scope, rows: Sequence[Row]) -> list[Prepared | None]:
        """For each row, the passages of a stored item that is indexed by the same words."""
        known = self._ids_by_text(scope)
        if not (ids := [id for row in rows if (id := known.get(hash(row["text"])))]):
            return [None] * len(rows)
        with self._store.read(scope) as tx:
            twins = tx.rows("SELECT * FROM items WHERE scope = :scope AND id IN :ids", ids=ids)
            stored = _passages_of(tx, self._index.embedder.name, ids)
        by_words = {searchable(twin): stored.get(twin["id"]) for twin in twins}
        return [by_words.get(searchable(row)) for row in rows]

    def _scan(self, scope: Scope) -> dict[int, int]:
        """The scope's ids, by the hash of their text."""
        ids, after = {}, 0
        with self._store.read(scope) as tx:
            while page := tx.tuples(TEXTS, after=after):
                ids.update({hash(text): id for id, text in page})
                after = page[-1][0]
        return ids


def _passages_of(tx: Transaction, embedder: str, ids: list[int]) -> dict[int, Prepared]:
    rows = tx.rows(PASSAGES, embedder=passages.embedder_code(embedder), ids=ids)
    signs = passages.signs(tx, embedder, [(row["item"], row["position"]) for row in rows])
    found: dict[int, Prepared] = {}
    for row, bits in zip(rows, signs, strict=True):
        columns: Row = row | {"signs": bits}
        passage = Passage(*(columns[field.name] for field in fields(Passage)))
        found.setdefault(row["item"], []).append(passage)
    return found
