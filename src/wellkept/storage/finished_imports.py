"""Queries on the reports of earlier imports, which hold while no item has come or gone."""

from collections.abc import Sequence

from wellkept.records import Scope
from wellkept.storage.store import Transaction


def find(tx: Transaction, digest: str) -> tuple[list[Scope], str] | None:
    """Return those of an import's scopes that stand as it left them, and its report."""
    sql = """
        SELECT user_id, project, environment, state, report
        FROM finished_imports JOIN scopes ON scopes.id = scope WHERE digest = :digest ORDER BY place
    """
    rows, unchanged = tx.tuples(sql, digest=digest), []
    for *names, state, _ in rows:
        tx.enter(scope := Scope(*names))
        if state == _state(tx):
            unchanged.append(scope)
    return (unchanged, rows[0][-1]) if rows and rows[0][-1] else None


def save(tx: Transaction, digest: str, scopes: Sequence[Scope], report: str) -> None:
    """Store an import's report, and drop its scopes' reports that no longer hold."""
    for place, scope in enumerate(scopes):
        tx.enter(scope)
        if tx.scope:
            given = {"digest": digest, "state": _state(tx)}
            tx.run(
                "DELETE FROM finished_imports "
                "WHERE scope = :scope AND (digest = :digest OR state <> :state)",
                **given,
            )
            tx.run(
                "INSERT INTO finished_imports VALUES (:scope, :digest, :state, :place, :report)",
                place=place,
                report=None if place else report,
                **given,
            )


def _state(tx: Transaction) -> str:
    """Ids are never used again, so this changes with every item that is added or deleted."""
    return str(tx.tuples("SELECT count(*), max(id) FROM items WHERE scope = :scope")[0])
