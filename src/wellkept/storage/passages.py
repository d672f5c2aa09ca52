"""The searchable pieces of items, and which embedder made them."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wellkept.errors import EmbedderMismatch
from wellkept.storage.store import Transaction


@dataclass(frozen=True, slots=True)
class Passage:
    vector: NDArray[np.float32]
    terms: NDArray[np.uint32]


def embedder_code(name: str) -> int:
    return zlib.crc32(name.encode())


def require_embedder(tx: Transaction, name: str) -> None:
    if (stored := tx.setting("embedder")) not in (None, name):
        raise EmbedderMismatch(
            f"This store was indexed with {stored}, and is now open with {name}. "
            "Open it with the first, or switch it over with `wellkept reindex`."
        )


def save(tx: Transaction, embedder: str, passages: Mapping[int, Sequence[Passage]]) -> None:
    """Store the passages of items, by item id. The first write decides the store's embedder."""
    if tx.setting("embedder") != embedder and tx.setting("next embedder") != embedder:
        tx.run("INSERT INTO settings VALUES ('embedder', :e) ON CONFLICT DO NOTHING", e=embedder)
        require_embedder(tx, embedder)
    tx.run_many(
        "INSERT INTO passages VALUES (:scope, :item, :embedder, :position, :vector, :terms)",
        (
            {
                "item": item,
                "embedder": embedder_code(embedder),
                "position": position,
                "vector": passage.vector.astype("<f2").tobytes(),
                "terms": passage.terms.astype("<u4").tobytes(),
            }
            for item, pieces in passages.items()
            for position, passage in enumerate(pieces)
        ),
    )


def discard(tx: Transaction, item: int) -> None:
    tx.run("DELETE FROM passages WHERE scope = :scope AND item = :item", item=item)
