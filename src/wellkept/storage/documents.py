"""Queries on documents."""

from collections.abc import Sequence

from wellkept.storage.items import select
from wellkept.storage.store import Transaction
from wellkept.storage.stored import StoredItem

ALL = "FROM items WHERE scope = :scope AND kind = 'document'"
LIVE = "(until IS NULL OR until > :now)"


def find(tx: Transaction, key: str, now: int) -> StoredItem | None:
    condition = f"kind = 'document' AND {LIVE} AND key = :key ORDER BY id DESC"
    return next(iter(select(tx, condition, key=key, now=now)), None)


def ids_by_key(tx: Transaction, prefix: str, now: int) -> dict[str, int]:
    """In order of key. They are sorted here, because each database has its own idea of order."""
    sql = f"SELECT key, id {ALL} AND {LIVE} AND substr(key, 1, length(:prefix)) = :prefix"
    if tx.dialect == "sqlite":  # which compares bytes, so the keys are one range of its index
        sql += " AND key >= :prefix AND key < :prefix || x'ff'"
    return dict(sorted(tx.tuples(sql, prefix=prefix, now=now)))


def with_keys(tx: Transaction, keys: Sequence[str]) -> list[int]:
    """The ids of the documents under these keys, expired or not."""
    return tx.column(f"SELECT id {ALL} AND key IN :keys", keys=list(keys))


def times_to_live(tx: Transaction, keys: Sequence[str], now: int) -> dict[int, int]:
    """By id, for those that will expire: the span from the last renewal or write to the end."""
    sql = f"SELECT id, until - coalesce(referenced_at, at) {ALL} AND key IN :keys AND until > :now"
    return dict(tx.tuples(sql, keys=list(keys), now=now))


def expired(tx: Transaction, now: int) -> list[int]:
    return tx.column(f"SELECT id {ALL} AND until <= :now", now=now)
