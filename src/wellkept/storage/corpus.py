"""One scope's passages as columns in memory."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np

from wellkept.records import Scope
from wellkept.storage.passages import embedder_code, require_embedder
from wellkept.storage.store import Store, Transaction

SCOPES_KEPT = 64


class Corpus:
    def __init__(self, tx: Transaction, embedder: str) -> None:
        self.version = (tx.scope, tx.revision)
        rows = tx.rows(
            """
            SELECT id, kind, at, until, thread, importance, vector, terms FROM passages
            JOIN items ON items.scope = passages.scope AND items.id = passages.item
            WHERE passages.scope = :scope AND embedder = :embedder ORDER BY item, position
            """,
            embedder=embedder_code(embedder),
        )
        never = np.iinfo(np.int64).max
        self.ids = np.array([row["id"] for row in rows], np.int64)
        self.kinds = np.array([row["kind"] for row in rows], str)
        self.at = np.array([row["at"] for row in rows], np.int64)
        self.until = np.array([never if r["until"] is None else r["until"] for r in rows], np.int64)
        self.threads = np.array([row["thread"] or 0 for row in rows], np.int64)
        self.importance = np.array([row["importance"] for row in rows])
        self.vectors = np.array([np.frombuffer(row["vector"], "<f2") for row in rows], np.float32)
        self.lengths = np.array([len(row["terms"]) // 4 for row in rows], np.int64)
        self.terms = np.frombuffer(b"".join(row["terms"] for row in rows), "<u4")
        self.term_rows = np.repeat(np.arange(len(rows)), self.lengths)


class Corpora:
    """The corpora of the scopes searched most recently, each checked before every use."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = Lock()
        self._kept: OrderedDict[Scope, Corpus] = OrderedDict()

    @contextmanager
    def open(self, scope: Scope, embedder: str) -> Iterator[tuple[Transaction, Corpus]]:
        with self._store.read(scope) as tx:
            require_embedder(tx, embedder)
            with self._lock:
                corpus = self._kept.pop(scope, None)
                if corpus is None or corpus.version != (tx.scope, tx.revision):
                    corpus = Corpus(tx, embedder)
                self._kept[scope] = corpus
                if len(self._kept) > SCOPES_KEPT:
                    self._kept.popitem(last=False)
            yield tx, corpus
