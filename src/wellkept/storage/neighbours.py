"""Stored vectors and terms, a page at a time, for comparisons that must not load a whole scope."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.storage.passages import embedder_code, unpack
from wellkept.storage.store import Transaction

PAGE = 500

_SELECT = "SELECT item, vector, terms FROM passages WHERE scope = :scope AND embedder = :embedder"


@dataclass(frozen=True)
class PassageBatch:
    """Some passages. `terms` holds those of all of them, and `owners` the passage of each."""

    ids: Sequence[int]
    vectors: NDArray[np.float32]  # zeros where a vector is missing
    terms: NDArray[np.uint32]
    owners: NDArray[np.intp]

    def cosines(self, others: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
        """Return each passage's best cosine with any of these vectors, and at least 0."""
        best = np.zeros(len(self.ids), np.float32)
        for other in others:
            if len(other) == self.vectors.shape[1]:
                np.maximum(best, np.vecdot(self.vectors, other), out=best)
        return best


def of_items(tx: Transaction, ids: Sequence[int]) -> Iterator[PassageBatch]:
    sql = f"{_SELECT} AND item IN :ids AND position < :most"
    for start in range(0, len(ids), PAGE // 10):
        some = list(ids[start : start + PAGE // 10])
        if rows := tx.tuples(sql, embedder=_embedder(tx), ids=some, most=PAGE // 10):
            yield _page(rows)


def around(tx: Transaction, id: int, most: int) -> Iterator[PassageBatch]:
    """Yield about `most` passages of the items before an id, and as many of those after it."""
    for beyond, order in (("<", "DESC"), (">", "ASC")):
        sql, last = f"{_SELECT} AND item {beyond} :last ORDER BY item {order} LIMIT {PAGE}", id
        for _ in range(0, most, PAGE):
            if not (rows := tx.tuples(sql, embedder=_embedder(tx), last=last)):
                break
            yield _page(rows)
            last = rows[-1][0]


def _embedder(tx: Transaction) -> int:
    return embedder_code(tx.setting("embedder") or "")


def _page(rows: list[tuple[Any, ...]]) -> PassageBatch:
    ids, packed, terms = zip(*rows, strict=True)
    size = max(map(len, packed))
    vectors = np.empty((len(ids), size // 2), np.float32)
    unpack([each if len(each) == size else bytes(size) for each in packed], out=vectors)
    owners = np.repeat(np.arange(len(ids)), [len(each) // 4 for each in terms])
    return PassageBatch(ids, vectors, np.frombuffer(b"".join(terms), "<u4"), owners)
