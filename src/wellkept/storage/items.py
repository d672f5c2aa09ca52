"""Rows of the `items` table. Every change goes through here, so that caches hear of it."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from wellkept.records import Document, Fact, Item, LogEntry, Message
from wellkept.storage import threads
from wellkept.storage.store import Row, Transaction

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
CHANGES_KEPT = 2_000  # a cache that is further behind than this starts afresh

DEFAULTS: Row = {"importance": 0.5, "pinned": 0} | dict.fromkeys(
    "until tags metadata source digest key section lineage referenced_at "
    "thread role speaker content envelope".split()
)
COLUMNS = ("scope", "id", "kind", "text", "at", "created_at", *DEFAULTS)
INSERT = f"INSERT INTO items ({', '.join(COLUMNS)}) VALUES (:{', :'.join(COLUMNS)})"

# What has expired is out of every read at once, although only a sweep erases it.
FETCH = f"""
    SELECT items.*, threads.name AS thread_name FROM items
    LEFT JOIN threads ON threads.scope = items.scope AND threads.id = items.thread
    WHERE items.scope = :scope AND items.id IN :ids
      AND {threads.LIVE}
      AND (items.kind <> 'document' OR items.until IS NULL OR items.until > :now)
"""


def to_micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + micros * MICROSECOND


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def insert(tx: Transaction, rows: Sequence[Mapping[str, Any]]) -> None:
    """Add rows, each with an id from `tx.new_ids`."""
    tx.run_many(INSERT, (DEFAULTS | dict(row) for row in rows))
    announce(tx, [row["id"] for row in rows])


def update(tx: Transaction, ids: Collection[int], **columns: Any) -> None:
    assignments = ", ".join(f"{column} = :{column}" for column in columns)
    sql = f"UPDATE items SET {assignments} WHERE scope = :scope AND id IN :ids"
    tx.run(sql, ids=list(ids), **columns)
    announce(tx, ids)


def delete(tx: Transaction, ids: Collection[int]) -> None:
    """Delete items, and by cascade all that is kept about them."""
    tx.run("DELETE FROM items WHERE scope = :scope AND id IN :ids", ids=list(ids))
    announce(tx, ids)


def announce(tx: Transaction, ids: Collection[int]) -> None:
    """Move the scope's revision on by one for each changed item."""
    if not ids:
        return
    changes = [{"revision": n, "item": id} for n, id in enumerate(ids, tx.revision + 1)]
    tx.revision += len(ids)
    tx.run_many("INSERT INTO changes VALUES (:scope, :revision, :item)", changes[-CHANGES_KEPT:])
    tx.run("UPDATE scopes SET revision = :revision WHERE id = :scope", revision=tx.revision)
    tx.run(
        "DELETE FROM changes WHERE scope = :scope AND revision <= :oldest",
        oldest=tx.revision - CHANGES_KEPT,
    )


def changed_since(tx: Transaction, revision: int) -> set[int] | None:
    """The items added, changed or deleted after a revision, or None if that is no longer known."""
    ids = tx.column(
        "SELECT item FROM changes WHERE scope = :scope AND revision > :seen", seen=revision
    )
    return set(ids) if len(ids) == tx.revision - revision else None


def link(tx: Transaction, item: int, origins: Iterable[int], relation: str) -> None:
    """Record that an item was made from others, or holds a copy of them."""
    tx.run_many(
        "INSERT INTO links VALUES (:scope, :item, :origin, :relation) ON CONFLICT DO NOTHING",
        [{"item": item, "origin": origin, "relation": relation} for origin in origins],
    )


def fetch(tx: Transaction, ids: Sequence[int], now: int) -> list[Item]:
    """The records of those ids that exist and have not expired, in the order asked for."""
    rows = {row["id"]: row for row in tx.rows(FETCH, ids=list(ids), now=now)}
    return [as_item(rows[id]) for id in ids if id in rows]


def as_item(row: Row) -> Item:
    match row["kind"]:
        case "fact":
            return as_fact(row)
        case "log":
            return as_log_entry(row)
        case "message":
            return as_message(row, row["thread_name"])
        case _:
            return as_document(row)


def as_fact(row: Row) -> Fact:
    return Fact(
        **_common(row),
        key=row["key"],
        section=row["section"],
        tags=tags_of(row),
        importance=row["importance"],
        pinned=bool(row["pinned"]),
        until=_until(row),
        source=row["source"],
    )


def as_log_entry(row: Row) -> LogEntry:
    return LogEntry(**_common(row), tags=tags_of(row), source=row["source"])


def as_message(row: Row, thread: str) -> Message:
    envelope = envelope_of(row)
    return Message(
        **_common(row),
        thread=thread,
        role=row["role"],
        content=_content(row),
        speaker=row["speaker"],
        tool_calls=envelope.get("tool_calls"),
        tool_call_id=envelope.get("tool_call_id"),
        recalled=envelope.get("recalled"),
    )


def as_document(row: Row) -> Document:
    return Document(
        **_common(row),
        key=row["key"],
        value=_content(row),
        created_at=from_micros(row["created_at"]),
        until=_until(row),
    )


def tags_of(row: Row) -> tuple[str, ...]:
    return tuple(json.loads(row["tags"])) if row["tags"] else ()


def metadata_of(row: Row) -> dict[str, Any]:
    return json.loads(row["metadata"]) if row["metadata"] else {}


def envelope_of(row: Row) -> dict[str, Any]:
    return json.loads(row["envelope"]) if row["envelope"] else {}


def envelope_with(row: Row, **entries: Any) -> str | None:
    """The row's envelope with these entries set, or removed where they are None."""
    merged = envelope_of(row) | entries
    kept = {name: value for name, value in merged.items() if value is not None}
    return to_json(kept) if kept else None


def _common(row: Row) -> Row:
    at = from_micros(row["at"])
    return {"id": row["id"], "text": row["text"], "at": at, "metadata": metadata_of(row)}


def _until(row: Row) -> datetime | None:
    return None if row["until"] is None else from_micros(row["until"])


def _content(row: Row) -> Any:
    return row["text"] if row["content"] is None else json.loads(row["content"])
