"""Queries on the receipts of writes that must not be done twice."""

import json
from typing import Any, NamedTuple

from wellkept.storage.store import Transaction
from wellkept.storage.stored import to_json


class StoredReceipt(NamedTuple):
    request: str
    ids: list[int]  # of what the write gave
    undo: Any  # what takes it back, or None


def find(tx: Transaction, token: str, now: int) -> StoredReceipt | None:
    sql = """
        SELECT request, ids, coalesce(undo, 'null') FROM receipts
        WHERE scope = :scope AND token = :token AND until > :now
    """
    for request, ids, undo in tx.tuples(sql, token=token, now=now):
        return StoredReceipt(request, json.loads(ids), json.loads(undo))
    return None


def add(tx: Transaction, token: str, receipt: StoredReceipt, now: int, until: int) -> None:
    """Store a receipt, and clear away those that have expired."""
    tx.run("DELETE FROM receipts WHERE scope = :scope AND until <= :now", now=now)
    tx.run(
        "INSERT INTO receipts VALUES (:scope, :token, :request, :ids, :until, :undo)",
        token=token,
        request=receipt.request,
        ids=to_json(receipt.ids),
        until=until,
        undo=receipt.undo and to_json(receipt.undo),
    )
