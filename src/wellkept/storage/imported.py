"""Queries on what has come in from outside. They hold only digests."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any

from wellkept.storage.store import Transaction

PAGE = 1_000


@dataclass(frozen=True, slots=True)
class ImportedItem:
    """A message or a note's section that was imported or merged. See the table of that name."""

    digest: int
    source: int
    words: int
    at: int
    item: int = 0
    by_user: bool = False
    provisional: bool = False


FIELDS = tuple(each.name for each in fields(ImportedItem))


def find(tx: Transaction, digests: Collection[int]) -> dict[int, ImportedItem]:
    return {each.digest: each for each in _select(tx, "digest IN :ids", ids=list(digests))}


def from_source(tx: Transaction, source: int) -> list[ImportedItem]:
    """Return all that was imported into one thread or from one file, oldest first."""
    return _select(tx, "source = :source ORDER BY at, item", source=source)


def provisional(tx: Transaction, words: Collection[int]) -> list[ImportedItem]:
    return _select(tx, "provisional = 1 AND words IN :ids ORDER BY at, item", ids=list(words))


def living(tx: Transaction, entries: Iterable[ImportedItem]) -> set[int]:
    """Return the ids of those entries' items that have not been deleted."""
    sql = "SELECT id FROM items WHERE scope = :scope AND id IN :ids"
    return set(tx.column(sql, ids=[each.item for each in entries]))


def left_out(tx: Transaction) -> list[ImportedItem]:
    """Return the entries whose item was never stored, or has been deleted."""
    return _select(tx, "NOT EXISTS (SELECT 1 FROM items WHERE scope = :scope AND id = item)")


def every(tx: Transaction) -> Iterator[ImportedItem]:
    """Yield all the scope's entries in order of digest, reading a page at a time."""
    page = _select(tx, f"1 = 1 ORDER BY digest LIMIT {PAGE}")
    while page:
        yield from page
        page = _select(tx, f"digest > :after ORDER BY digest LIMIT {PAGE}", after=page[-1].digest)


def add(tx: Transaction, entries: Iterable[ImportedItem]) -> None:
    """Store entries. One whose digest is there already takes over only to name another item."""
    sql = f"""
        INSERT INTO taken (scope, {", ".join(FIELDS)}) VALUES (:scope, :{", :".join(FIELDS)})
        ON CONFLICT (scope, digest) DO UPDATE SET item = excluded.item WHERE excluded.item <> 0
    """
    tx.run_many(sql, ({name: int(getattr(each, name)) for name in FIELDS} for each in entries))


def delete(tx: Transaction, digests: Collection[int]) -> None:
    if digests:
        tx.run("DELETE FROM taken WHERE scope = :scope AND digest IN :ids", ids=list(digests))


def _select(tx: Transaction, condition: str, /, **parameters: Any) -> list[ImportedItem]:
    sql = f"SELECT {', '.join(FIELDS)} FROM taken WHERE scope = :scope AND {condition}"
    return [_decoded(*row) for row in tx.tuples(sql, **parameters)]


def _decoded(digest: int, source: int, words: int, at: int, item: int, *flags: int) -> ImportedItem:
    return ImportedItem(digest, source, words, at, item, *map(bool, flags))
