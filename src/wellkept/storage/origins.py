"""Queries on the items of other scopes that a scope's messages have recalled."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from typing import Self

from wellkept.records import Scope
from wellkept.storage.store import Transaction
from wellkept.storage.stored import StoredItem, digest

Identity = tuple[str, int, int]


@dataclass(frozen=True, slots=True)
class Origin:
    """The id that recalled notes give an item, and what that item is known by in any store."""

    id: int
    kind: str
    at: int
    digest: int

    @classmethod
    def of(cls, item: StoredItem) -> Self:
        return cls(item.id, item.kind, item.at, digest(item.text))

    @property
    def identity(self) -> Identity:
        return self.kind, self.at, self.digest


def at(tx: Transaction, kind: str, times: Collection[int]) -> list[Origin]:
    """Return the scope's own items of a kind at these times."""
    sql = "SELECT id, at, text FROM items WHERE scope = :scope AND kind = :kind AND at IN :times"
    rows = tx.tuples(sql, kind=kind, times=list(times))
    return [Origin(id, kind, time, digest(text)) for id, time, text in rows]


def awaited(tx: Transaction) -> list[Origin]:
    sql = "SELECT id, kind, at, digest FROM awaited_origins WHERE scope = :scope ORDER BY id"
    return [Origin(*row) for row in tx.tuples(sql)]


def scopes_awaiting(tx: Transaction) -> list[Scope]:
    sql = """
        SELECT user_id, project, environment FROM scopes
        WHERE user_id <> '' AND id IN (SELECT scope FROM awaited_origins)
    """
    return [Scope(*row) for row in tx.tuples(sql)]


def add_awaited(tx: Transaction, new: Iterable[Origin]) -> None:
    sql = "INSERT INTO awaited_origins VALUES (:scope, :id, :kind, :at, :digest)"
    tx.run_many(f"{sql} ON CONFLICT DO NOTHING", map(asdict, new))


def delete_awaited(tx: Transaction, ids: Collection[int]) -> None:
    tx.run("DELETE FROM awaited_origins WHERE scope = :scope AND id IN :ids", ids=list(ids))
