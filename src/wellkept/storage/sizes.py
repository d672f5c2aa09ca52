"""Queries on how many bytes a scope holds: a running total, which each change to an item moves."""

from collections.abc import Collection

from wellkept.records import Scope
from wellkept.storage.store import Transaction

COLUMNS = ("text", "content", "envelope", "metadata", "tags")
EACH_ITEM = 200  # stands for the short columns, so that no item is free
SIZE = f"{EACH_ITEM} + " + " + ".join(f"coalesce(octet_length({name}), 0)" for name in COLUMNS)


def add(tx: Transaction, ids: Collection[int]) -> None:
    """Count items that have just been written."""
    _move(tx, "+", ids)


def subtract(tx: Transaction, ids: Collection[int]) -> None:
    """Stop counting items that are about to be changed or deleted."""
    _move(tx, "-", ids)


def of_owner(tx: Transaction, scope: Scope) -> int:
    """The bytes of a shared scope, or of a person in all the projects of one environment."""
    sql = "SELECT sum(bytes) FROM scopes WHERE user_id = :user AND environment = :environment"
    names = {"user": scope.user, "environment": scope.environment}
    if scope.shared:
        sql, names = f"{sql} AND project = :project", names | {"project": scope.project}
    return int(tx.value(sql, **names) or 0)


def _move(tx: Transaction, sign: str, ids: Collection[int]) -> None:
    size = f"SELECT coalesce(sum({SIZE}), 0) FROM items WHERE scope = :scope AND id IN :ids"
    tx.run(f"UPDATE scopes SET bytes = bytes {sign} ({size}) WHERE id = :scope", ids=list(ids))
