"""Candidates from PostgreSQL's own indexes, for a scope too large to hold in every server.

The nearest vectors are found exactly. An approximate index such as HNSW would span all scopes, and
so tie one user's results and costs to everyone else's data.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wellkept.storage.store import Row, Transaction
from wellkept.storage.stored import Selection

LARGE_SCOPE = 150_000  # passages: about as many as fill the whole cache of corpora
LENGTH = 200  # of each list, at least
WITH_NEIGHBOURS = 40  # the best this many of each list bring in the turns around them
PERIODS = 8  # a date such as "in March" has several readings, the likeliest first
TERMS = 32  # of a longer query, the rarest are used

_ALLOWED = """
    (SELECT shortlist.*, at FROM shortlist
     JOIN items ON items.scope = shortlist.scope AND items.id = shortlist.item
     WHERE shortlist.scope = :scope AND embedder = :embedder
       AND kind IN :kinds AND at BETWEEN :since AND :latest AND id NOT IN :exclude {among}
       AND (until IS NULL OR until > CASE kind WHEN 'fact' THEN :true_at ELSE :now END
            OR id IN :also)
       AND (thread IS NULL OR thread NOT IN :hidden)) AS allowed
"""
_NEAREST = """
    SELECT item FROM {allowed} WHERE at >= :start AND at < :end
    ORDER BY vector <#> (SELECT :vector::real[]::halfvec), item DESC LIMIT :length
"""
_COUNT_HOLDERS = """
    SELECT (SELECT count(*) FROM shortlist WHERE terms @> ARRAY[term] AND embedder = :embedder)
    FROM unnest(:terms::bigint[]) AS term
"""
_BY_TERMS = """
    SELECT item FROM unnest(:terms::bigint[], :rarities::float8[]) AS asked (term, rarity)
    JOIN {allowed} ON terms @> ARRAY[term]
    GROUP BY item, position ORDER BY sum(rarity) DESC, item DESC LIMIT :length
"""
_NEIGHBOURS = """
    SELECT near.id FROM items AS own, LATERAL (
        (SELECT id FROM items WHERE scope = :scope AND thread = own.thread AND id < own.id
         AND text <> '' ORDER BY id DESC LIMIT 3)
        UNION ALL
        (SELECT id FROM items WHERE scope = :scope AND thread = own.thread AND id > own.id
         AND text <> '' ORDER BY id LIMIT 2)
    ) AS near
    WHERE own.scope = :scope AND own.id IN :ids
"""
_ALL_TIME = (-(2**63), 2**63 - 1)


@dataclass(frozen=True)
class Probe:
    """What to look for."""

    vector: NDArray[np.float32]
    k: int
    selection: Selection
    terms: Sequence[int] = ()
    periods: Sequence[tuple[int, int]] = ()
    always: Sequence[int] = ()  # ids to list whatever the selection says


@dataclass(frozen=True)
class Shortlist:
    """Some of a scope's items, and the counts over all its passages that rarity is judged by."""

    ids: list[int]
    passages: int
    holders: dict[int, int]


def save(tx: Transaction, passages: Sequence[Row]) -> None:
    tx.run_many(
        "INSERT INTO shortlist VALUES "
        "(:scope, :item, :embedder, :position, :vector::real[]::halfvec, :terms::bigint[])",
        (
            row
            | {
                "vector": row["vector"].tolist() or None,
                "terms": _in_scope(tx, _unpacked(row["terms"])),
            }
            for row in passages
        ),
    )


def set_terms(tx: Transaction, passages: Sequence[Row]) -> None:
    tx.run_many(
        "UPDATE shortlist SET terms = :terms::bigint[] WHERE scope = :scope "
        "AND item = :item AND position = :position AND terms <> :terms::bigint[]",
        (row | {"terms": _in_scope(tx, _unpacked(row["terms"]))} for row in passages),
    )


def is_large(tx: Transaction, embedder: int) -> bool:
    """Whether the scope is searched by shortlist."""
    # Every item has moved the revision on, and few have ten passages, so most scopes need no count.
    may_be = tx.dialect == "postgres" and tx.revision > LARGE_SCOPE // 10
    return may_be and _size(tx, embedder) > LARGE_SCOPE


def find(tx: Transaction, embedder: int, probe: Probe) -> Shortlist:
    """The best by vector, by vector within each period, and by terms; and their neighbours."""
    size = _size(tx, embedder)
    # The best plan depends on the terms and the filter, and a reused one can be ten times slower.
    tx.run("SET LOCAL plan_cache_mode = force_custom_plan")
    allowed = _ALLOWED.format(among="" if probe.selection.among is None else "AND id IN :among")
    given = vars(probe.selection) | {"embedder": embedder, "length": max(LENGTH, 2 * probe.k)}
    nearest, vector = _NEAREST.format(allowed=allowed), probe.vector.tolist() or None
    lists = [
        tx.column(nearest, start=start, end=end, vector=vector, **given)
        for start, end in (_ALL_TIME, *probe.periods[:PERIODS])
    ]

    counts = tx.column(_COUNT_HOLDERS, terms=_in_scope(tx, probe.terms), embedder=embedder)
    holders = dict(zip(probe.terms, counts, strict=True))
    if rarest := sorted(filter(holders.get, holders), key=holders.__getitem__)[:TERMS]:
        rarities = [math.log1p(size / holders[term]) for term in rarest]
        by_terms = _BY_TERMS.format(allowed=allowed)
        lists.append(tx.column(by_terms, terms=_in_scope(tx, rarest), rarities=rarities, **given))

    lists.append(tx.column(_NEIGHBOURS, ids=[id for ids in lists for id in ids[:WITH_NEIGHBOURS]]))
    return Shortlist(sorted(set(probe.always).union(*lists)), size, holders)


def _size(tx: Transaction, embedder: int) -> int:
    sql = "SELECT count(*) FROM shortlist WHERE scope = :scope AND embedder = :embedder"
    return int(tx.value(sql, embedder=embedder))


def _unpacked(terms: bytes) -> list[int]:
    return list(map(int, np.frombuffer(terms, "<u4")))


def _in_scope(tx: Transaction, terms: Sequence[int]) -> list[int]:
    return [tx.scope << 32 | term for term in terms]
