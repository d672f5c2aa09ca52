"""Queries on API keys, which belong to the store and to no scope."""

from dataclasses import asdict
from typing import Any

from wellkept.records import ApiKey
from wellkept.storage.store import Transaction
from wellkept.storage.stored import from_micros, to_micros

COLUMNS = "id, name, project, environment, user_id, read_only, created_at"


def insert(tx: Transaction, key: ApiKey, hash: str) -> None:
    values = ":id, :name, :project, :environment, :user, :read_only, :created_at, :hash"
    row = asdict(key) | {"read_only": int(key.read_only), "created_at": to_micros(key.created_at)}
    tx.run(f"INSERT INTO api_keys ({COLUMNS}, hash) VALUES ({values})", **row, hash=hash)


def with_hash(tx: Transaction, hash: str) -> list[ApiKey]:
    return _keys(tx, f"SELECT {COLUMNS} FROM api_keys WHERE hash = :hash", hash=hash)


def every(tx: Transaction) -> list[ApiKey]:
    return _keys(tx, f"SELECT {COLUMNS} FROM api_keys ORDER BY created_at, id")


def delete(tx: Transaction, id: str) -> list[ApiKey]:
    return _keys(tx, f"DELETE FROM api_keys WHERE id = :id RETURNING {COLUMNS}", id=id)


def _keys(tx: Transaction, sql: str, /, **parameters: Any) -> list[ApiKey]:
    return [
        ApiKey(id, name, project, environment, user, bool(read_only), from_micros(at))
        for id, name, project, environment, user, read_only, at in tx.tuples(sql, **parameters)
    ]
