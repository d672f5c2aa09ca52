"""The searchable pieces of items, and which embedder made them."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.errors import EmbedderMismatch, NotFound
from wellkept.storage import items, shortlist, unembedded
from wellkept.storage.store import Row, Transaction
from wellkept.storage.stored import NEVER, StoredItem

SWITCHED = "turns to read again"  # a setting, which a switch of embedder leaves
FIXED_POINT = 32_767
_REPAIR = "`wellkept reindex` embeds again whatever does not fit."

_UNINDEXED = """
    EXISTS (SELECT 1 FROM passages p WHERE p.scope = items.scope AND item = id)
    AND NOT EXISTS (
        SELECT 1 FROM passages p WHERE p.scope = items.scope AND item = id AND embedder = :embedder
    )
"""
_FOR_CORPUS = f"""
    SELECT id, kind, at, coalesce(until, {NEVER}), coalesce(thread, 0),
           coalesce(role, '') = 'assistant', importance, subject,
           traits, length, vector, terms, section
    FROM passages JOIN items ON items.scope = passages.scope AND items.id = passages.item
    WHERE passages.scope = :scope AND {{embedder}} = :embedder AND {{which}}
    ORDER BY item, embedder, position
"""


@dataclass(frozen=True)
class Passage:
    vector: bytes  # see `pack`; empty until it is embedded
    terms: bytes  # distinct, uint32
    word_bits: bytes  # for each word, the sign bits of its vector; empty if the embedder gives none
    length: int  # in words
    traits: int
    subject: int  # the term of the speaker's name, or of a fact's first word; or 0


def pack(vector: NDArray[np.float32]) -> bytes:
    """A unit vector in 16-bit fixed point: as small as float16, and much quicker to read back."""
    return np.rint(vector * FIXED_POINT).astype("<i2").tobytes()


def unpack(vectors: Sequence[bytes], out: NDArray[np.float32]) -> None:
    """An unembedded passage reads as zeros."""
    zeros = bytes(2 * out.shape[-1])
    joined = b"".join([vector or zeros for vector in vectors])
    if len(joined) != 2 * out.size:
        raise EmbedderMismatch(f"This user's vectors are not all of one length. {_REPAIR}")
    whole = np.frombuffer(joined, "<i2").reshape(out.shape)
    np.multiply(whole, np.float32(1 / FIXED_POINT), out=out)


def _unpacked(packed: bytes) -> NDArray[np.float32]:
    vector = np.empty(len(packed) // 2, np.float32)
    unpack([packed], out=vector)
    return vector


def embedder_code(name: str) -> int:
    return zlib.crc32(name.encode())


def require_embedder(tx: Transaction, name: str) -> None:
    if (stored := tx.setting("embedder")) not in (None, name):
        raise EmbedderMismatch(
            f"This store was indexed with {stored}, and is now open with {name}. "
            "Open it with the first, or switch it over with `wellkept reindex`. "
            "If it was switched while this program ran, start the program again."
        )


def dimensions(tx: Transaction, embedder: str) -> int | None:
    """The length of an embedder's vectors, which its first one in the store decides."""
    return int(tx.setting(_dimensions_setting(embedder)) or 0) or None


def set_dimensions(tx: Transaction, embedder: str, size: int) -> None:
    tx.set_setting(_dimensions_setting(embedder), str(size))


def _dimensions_setting(embedder: str) -> str:
    return f"dimensions of {embedder_code(embedder)}"


def require_dimensions(name: str, stored: int | None, given: int) -> None:
    if stored not in (None, given):
        raise EmbedderMismatch(
            f"The embedder {name} gave vectors of {stored} numbers, and now gives {given}. "
            f"If it is another model, give it a name of its own. {_REPAIR}"
        )


def save(tx: Transaction, embedder: str, passages: Mapping[int, Sequence[Passage]]) -> None:
    """Store the passages of items, by item id. The first write decides the store's embedder."""
    if tx.setting("embedder") != embedder and tx.setting("next embedder") != embedder:
        tx.run("INSERT INTO settings VALUES ('embedder', :e) ON CONFLICT DO NOTHING", e=embedder)
        require_embedder(tx, embedder)
    code = embedder_code(embedder)
    rows: list[Row] = [
        {"item": item, "embedder": code, "position": position, **vars(passage)}
        for item, pieces in passages.items()
        for position, passage in enumerate(pieces)
    ]
    unembedded.add(tx, code, {row["item"] for row in rows if not row["vector"]})
    for size in {len(row["vector"]) // 2 for row in rows} - {0}:
        if dimensions(tx, embedder) is None:
            sql = "INSERT INTO settings VALUES (:name, :size) ON CONFLICT DO NOTHING"
            tx.run(sql, name=_dimensions_setting(embedder), size=str(size))
        require_dimensions(embedder, dimensions(tx, embedder), size)
    key = ":scope, :item, :embedder, :position"
    tx.run_many(
        f"INSERT INTO passages VALUES ({key}, :length, :traits, :subject, :vector, :terms)", rows
    )
    with_bits = [row for row in rows if row["word_bits"]]
    tx.run_many(f"INSERT INTO word_signs VALUES ({key}, :word_bits)", with_bits)
    if tx.dialect == "postgres":
        shortlist.save(tx, [row | {"vector": _unpacked(row["vector"])} for row in rows])


def first_vector(tx: Transaction, embedder: str, item: int) -> NDArray[np.float32]:
    """The vector of an item's first passage."""
    vector = tx.value(
        "SELECT vector FROM passages "
        "WHERE scope = :scope AND item = :item AND embedder = :embedder AND position = 0",
        item=item,
        embedder=embedder_code(embedder),
    )
    if vector is None:
        raise NotFound(f"Nothing has the id {item}.")
    return _unpacked(vector)


def item_ids(tx: Transaction) -> list[int]:
    """The item of each of the scope's passages, in rising order."""
    return tx.column("SELECT item FROM passages WHERE scope = :scope ORDER BY item")


def for_corpus(tx: Transaction, embedder: str, ids: list[int] | range) -> list[tuple[Any, ...]]:
    """The passages of these items, each with what a search needs to know of its item."""
    code = embedder_code(embedder)
    # Given the bare column, SQLite would sort rows that its index gives in order: a third slower.
    select = partial(
        _FOR_CORPUS.format, embedder="+embedder" if tx.dialect == "sqlite" else "embedder"
    )
    if isinstance(ids, list):
        return tx.tuples(select(which="item IN :ids"), embedder=code, ids=ids)
    sql = select(which="item >= :start AND item < :stop")
    return tx.tuples(sql, embedder=code, start=ids.start, stop=ids.stop)


def of_items(tx: Transaction, embedder: str, ids: list[int]) -> dict[int, list[Passage]]:
    """The stored passages of these items, by item id."""
    sql = """
        SELECT item, position, vector, terms, length, traits, subject FROM passages
        WHERE scope = :scope AND embedder = :embedder AND item IN :ids ORDER BY item, position
    """
    rows = tx.tuples(sql, embedder=embedder_code(embedder), ids=ids)
    found: dict[int, list[Passage]] = {}
    all_bits = word_bits(tx, embedder, [row[:2] for row in rows])
    for (item, _, vector, terms, *rest), bits in zip(rows, all_bits, strict=True):
        found.setdefault(item, []).append(Passage(vector, terms, bits, *rest))
    return found


def word_bits(tx: Transaction, embedder: str, wanted: Sequence[tuple[int, int]]) -> list[bytes]:
    """The words' sign bits for each (item, position)."""
    select = """
        SELECT item, signs FROM word_signs
        WHERE scope = :scope AND embedder = :embedder AND item IN :items AND position = :position
    """
    by_position: dict[int, list[int]] = {}
    for item, position in wanted:
        by_position.setdefault(position, []).append(item)
    code = embedder_code(embedder)
    found = {
        (item, position): bits
        for position, ids in by_position.items()
        for item, bits in tx.tuples(select, embedder=code, items=ids, position=position)
    }
    return [found.get(key, b"") for key in wanted]


def count_unindexed(tx: Transaction, embedder: str) -> int:
    """How many items in the whole store have passages from other embedders only."""
    named = "scope IN (SELECT id FROM scopes WHERE user_id <> '')"
    sql = f"SELECT count(*) FROM items WHERE {named} AND {_UNINDEXED}"
    return int(tx.value(sql, embedder=embedder_code(embedder)))


def unindexed(tx: Transaction, embedder: str, after: int, limit: int) -> list[StoredItem]:
    """The next such items in this scope."""
    condition = f"{_UNINDEXED} AND id > :after ORDER BY id LIMIT :limit"
    return items.select(tx, condition, embedder=embedder_code(embedder), after=after, limit=limit)


def count_sound(tx: Transaction, one_passage: int) -> dict[int, int]:
    """By item id, how many of its passages have a vector of the right length, or wait for one.

    It leaves out the items that are plainly whole: up to `one_passage` characters, with one.
    """
    embedder = tx.setting("embedder") or ""
    sql = """
        SELECT id, count(passages.item) FROM items
        LEFT JOIN passages ON passages.scope = items.scope AND passages.item = id
            AND passages.embedder = :embedder
            AND (length(vector) = :bytes OR length(vector) = 0 AND EXISTS (
                SELECT 1 FROM owed_vectors u WHERE u.scope = :scope AND u.item = id
            ))
        WHERE items.scope = :scope AND text <> '' GROUP BY id
        HAVING count(passages.item) = 0 OR max(length(text)) > :most
    """
    size = 2 * (dimensions(tx, embedder) or 0) or -1
    return dict(tx.tuples(sql, embedder=embedder_code(embedder), bytes=size, most=one_passage))


def switch_to(tx: Transaction, embedder: str) -> None:
    """Drop every other embedder's passages, and have all caches start afresh."""
    tx.run("DELETE FROM passages WHERE embedder <> :embedder", embedder=embedder_code(embedder))
    unembedded.drop_other_embedders(tx, embedder_code(embedder))
    void_caches(tx)
    if tx.setting("embedder") not in (None, embedder):
        tx.set_setting(SWITCHED, "yes")
    tx.set_setting("embedder", embedder)
    tx.set_setting("next embedder", None)


def void_caches(tx: Transaction) -> None:
    tx.run("UPDATE scopes SET last_change = last_change + 1")


def discard(tx: Transaction, item: int) -> None:
    tx.run("DELETE FROM passages WHERE scope = :scope AND item = :item", item=item)
    unembedded.discard(tx, item)
