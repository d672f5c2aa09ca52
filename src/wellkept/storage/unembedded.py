"""Queries on the items that are found by keyword, and whose vectors are still to be made."""

from collections.abc import Collection

from wellkept.records import Scope
from wellkept.storage.store import Transaction

ROWS = "FROM owed_vectors WHERE scope = :scope"


def add(tx: Transaction, embedder: int, ids: Collection[int]) -> None:
    sql = """
        INSERT INTO owed_vectors SELECT scope, id, :embedder, at FROM items
        WHERE scope = :scope AND id IN :ids ON CONFLICT DO NOTHING
    """
    if ids:
        tx.run(sql, embedder=embedder, ids=list(ids))


def discard(tx: Transaction, item: int) -> None:
    tx.run(f"DELETE {ROWS} AND item = :item", item=item)


def drop_other_embedders(tx: Transaction, embedder: int) -> None:
    tx.run("DELETE FROM owed_vectors WHERE embedder <> :embedder", embedder=embedder)


def newest(tx: Transaction, embedder: int, most: int) -> list[tuple[int, int]]:
    """Return the time and the id of the newest such items in the scope."""
    sql = f"SELECT at, item {ROWS} AND embedder = :embedder ORDER BY at DESC, item DESC LIMIT :most"
    return [(at, item) for at, item in tx.tuples(sql, embedder=embedder, most=most)]


def count(tx: Transaction) -> int:
    return int(tx.value(f"SELECT count(*) {ROWS}"))


def count_everywhere(tx: Transaction) -> int:
    return int(tx.value("SELECT count(*) FROM owed_vectors"))


def scopes(tx: Transaction) -> list[Scope]:
    """Return every scope that has such items."""
    sql = """
        SELECT user_id, project, environment FROM scopes
        WHERE id IN (SELECT scope FROM owed_vectors)
    """
    return [Scope(*row) for row in tx.tuples(sql)]
