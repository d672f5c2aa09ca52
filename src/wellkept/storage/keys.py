"""Queries on API keys, which belong to the store and to no scope."""

import json
from dataclasses import asdict
from typing import Any

from wellkept.records import ApiKey
from wellkept.storage.store import Row, Transaction
from wellkept.storage.stored import from_micros, to_json, to_micros

COLUMNS = """
    id, name, project, environment, user_id, created_at,
    read_only, any_project, read_shared, write_shared, expires_at, metrics_only
"""
FLAGS, LISTS = ("read_only", "any_project", "metrics_only"), ("read_shared", "write_shared")
TIMES = ("created_at", "expires_at")


def insert(tx: Transaction, key: ApiKey, hash: str) -> None:
    row: Row = asdict(key) | {"key_hash": hash}
    row |= {name: to_micros(row[name]) for name in TIMES if row[name] is not None}
    row |= {name: int(row[name]) for name in FLAGS} | {name: to_json(row[name]) for name in LISTS}
    row["user_id"] = row.pop("user")
    tx.run(f"INSERT INTO api_keys ({', '.join(row)}) VALUES (:{', :'.join(row)})", **row)


def with_hash(tx: Transaction, hash: str, now: int) -> list[ApiKey]:
    """The key with this hash, unless it has expired."""
    condition = "key_hash = :hash AND (expires_at IS NULL OR expires_at > :now)"
    return _keys(tx, f"SELECT {COLUMNS} FROM api_keys WHERE {condition}", hash=hash, now=now)


def every(tx: Transaction) -> list[ApiKey]:
    return _keys(tx, f"SELECT {COLUMNS} FROM api_keys ORDER BY created_at, id")


def delete(tx: Transaction, id: str) -> list[ApiKey]:
    return _keys(tx, f"DELETE FROM api_keys WHERE id = :id RETURNING {COLUMNS}", id=id)


def _keys(tx: Transaction, sql: str, /, **parameters: Any) -> list[ApiKey]:
    return [_decoded(row) for row in tx.rows(sql, **parameters)]


def _decoded(row: Row) -> ApiKey:
    row |= {name: bool(row[name]) for name in FLAGS}
    row |= {name: tuple(json.loads(row[name])) for name in LISTS}
    row |= {name: from_micros(row[name]) for name in TIMES if row[name] is not None}
    row["user"] = row.pop("user_id")
    return ApiKey(**row)
