"""Queries on the receipts of writes that must not be done twice."""

import json

from wellkept.storage.store import Transaction


def find(tx: Transaction, token: str, now: int) -> tuple[str, list[int]] | None:
    """The request that a token was used for, and the ids that it gave."""
    sql = (
        "SELECT request, ids FROM receipts WHERE scope = :scope AND token = :token AND until > :now"
    )
    row = tx.row(sql, token=token, now=now)
    return (row["request"], json.loads(row["ids"])) if row else None


def add(tx: Transaction, token: str, request: str, ids: list[int], now: int, until: int) -> None:
    """Store a receipt, and clear away those that have expired."""
    tx.run("DELETE FROM receipts WHERE scope = :scope AND until <= :now", now=now)
    sql = "INSERT INTO receipts VALUES (:scope, :token, :request, :ids, :until)"
    tx.run(sql, token=token, request=request, ids=json.dumps(ids), until=until)
