"""Queries on items of any kind. Every change goes through here, so that caches hear of it."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from wellkept.records import Item, Kind, Metadata
from wellkept.storage import mentions, sizes
from wellkept.storage.store import Row, Transaction
from wellkept.storage.stored import NEVER, StoredItem, to_json

CHANGES_KEPT = 2_000  # a cache that is further behind than this starts afresh
PAGE = 100

FIELDS = tuple(each.name for each in fields(StoredItem))
FLAGS = ("pinned", "scheduled")
COLUMNS = ", ".join(f"items.{name}" for name in FIELDS)
INSERT = f"INSERT INTO items (scope, digest, {', '.join(FIELDS)}) "
INSERT += f"VALUES (:scope, :digest, :{', :'.join(FIELDS)})"

# What has expired is out of every read at once, although only a sweep erases it.
LIVE_THREAD = "(threads.ttl IS NULL OR threads.updated_at + threads.ttl > :now)"
LIVE = f"""
    FROM items LEFT JOIN threads ON threads.scope = items.scope AND threads.id = items.thread
    WHERE items.scope = :scope AND {LIVE_THREAD}
      AND (items.kind <> 'document' OR items.until IS NULL OR items.until > :now)
"""


class Labelled(NamedTuple):
    tags: tuple[str, ...]
    metadata: Metadata
    ids: list[int]


def select(tx: Transaction, condition: str, /, **parameters: Any) -> list[StoredItem]:
    """The scope's items that meet a condition in SQL. Only other queries call this."""
    sql = f"SELECT {COLUMNS} FROM items WHERE scope = :scope AND {condition}"
    return [_decoded(row) for row in tx.rows(sql, **parameters)]


def get(tx: Transaction, ids: Collection[int]) -> list[StoredItem]:
    """The items with these ids, expired or not."""
    return select(tx, "id IN :ids", ids=list(ids))


def each(tx: Transaction, ids: Collection[int]) -> Iterator[StoredItem]:
    """Like `get`, in order of id and read a page at a time."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), PAGE):
        yield from sorted(get(tx, ordered[start : start + PAGE]), key=lambda item: item.id)


def fetch(tx: Transaction, ids: Sequence[int], now: int) -> list[Item]:
    """The public records of those ids that exist and have not expired, in the order asked for."""
    sql = f"SELECT {COLUMNS}, threads.name {LIVE} AND items.id IN :ids"
    found = {row["id"]: _public(row, now) for row in tx.rows(sql, ids=list(ids), now=now)}
    return [found[id] for id in ids if id in found]


def every(tx: Transaction) -> Iterator[StoredItem]:
    """All the scope's items by id, read a page at a time."""
    after = 0
    while page := select(tx, f"id > :after ORDER BY id LIMIT {PAGE}", after=after):
        yield from page
        after = page[-1].id


def log(
    tx: Transaction, first: int, last: int, after: tuple[int, int] | None, newest_first: bool
) -> Iterator[StoredItem]:
    """The log between two times, read a page at a time. `after` is a time and an id."""
    beyond, order = ("<", "DESC") if newest_first else (">", "ASC")
    condition = f"""
        kind = 'log' AND (at, id) {beyond} (:at, :id) AND at BETWEEN :first AND :last
        ORDER BY at {order}, id {order} LIMIT {PAGE}
    """
    at, id = after or ((last, NEVER) if newest_first else (first, 0))
    while page := select(tx, condition, at=at, id=id, first=first, last=last):
        yield from page
        at, id = page[-1].at, page[-1].id


def facts_and_log(tx: Transaction) -> list[StoredItem]:
    return select(tx, "kind IN ('fact', 'log') ORDER BY id")


def alike(tx: Transaction, item: StoredItem) -> list[StoredItem]:
    """The items of the same kind, time and text."""
    condition = "kind = :kind AND at = :at AND text = :text ORDER BY id"
    return select(tx, condition, kind=item.kind, at=item.at, text=item.text)


def latest_from_user(tx: Transaction, kind: Kind, since: int, most: int) -> list[int]:
    """The ids of the newest log entries, or messages by the user outside private threads."""
    sql = """
        SELECT id FROM items WHERE scope = :scope AND kind = :kind AND at >= :since
        AND (kind = 'log' OR role = 'user') AND text <> '' AND NOT EXISTS (
            SELECT 1 FROM threads WHERE scope = :scope AND id = items.thread AND private = 1
        ) ORDER BY at DESC, id DESC LIMIT :most
    """
    return tx.column(sql, kind=kind, since=since, most=most)


def filed_under(tx: Transaction, section: str | None, source: str | None) -> list[int]:
    """The ids of the facts and log entries that have this section and source, where given."""
    sql = "SELECT id FROM items WHERE scope = :scope AND kind IN ('fact', 'log')"
    condition, named = equal_to(section=section, source=source)
    return tx.column(f"{sql} {condition}", **named)


def equal_to(**columns: str | None) -> tuple[str, Row]:
    """A condition to add for each column that is given a value, and their parameters."""
    named = {name: value for name, value in columns.items() if value}
    return " ".join(f"AND {name} = :{name}" for name in named), named


def by_labels(tx: Transaction, ids: Collection[int] | None = None) -> list[Labelled]:
    """Each set of tags and metadata that these items have or, with no ids, that any item has."""
    groups: dict[tuple[str, str], list[int]] = {}
    sql = "SELECT id, tags, metadata FROM items WHERE scope = :scope"
    rows = tx.tuples(sql) if ids is None else tx.tuples(f"{sql} AND id IN :ids", ids=list(ids))
    for id, tags, metadata in rows:
        groups.setdefault((tags or "[]", metadata or "{}"), []).append(id)
    return [
        Labelled(tuple(json.loads(tags)), json.loads(metadata), having)
        for (tags, metadata), having in groups.items()
    ]


def insert(tx: Transaction, new: Sequence[StoredItem]) -> None:
    """Add items, each with an id from `tx.new_ids`."""
    tx.run_many(INSERT, map(_row, new))
    sizes.add(tx, [item.id for item in new])
    mentions.save(tx, new)
    announce(tx, [item.id for item in new])


def rewrite(tx: Transaction, item: StoredItem) -> None:
    """Store an item over the one with its id."""
    _set(tx, [item.id], {name: value for name, value in _row(item).items() if name != "id"})


def update(tx: Transaction, ids: Collection[int], **changes: Any) -> None:
    """Set some fields of these items. To change text or content, use `rewrite`."""
    _set(tx, ids, _encoded(changes))


def delete(tx: Transaction, ids: Collection[int]) -> None:
    """Delete items, and by cascade all that is kept about them."""
    listed = list(ids)
    for start in range(0, len(listed), PAGE):  # SQLite keeps in memory all that a statement changes
        sizes.subtract(tx, listed[start : start + PAGE])
        sql = "DELETE FROM items WHERE scope = :scope AND id IN :ids"
        tx.run(sql, ids=listed[start : start + PAGE])
    announce(tx, ids)


def announce(tx: Transaction, ids: Collection[int]) -> None:
    """Move the scope's revision on by one for each changed item."""
    if not ids:
        return
    stamp = int.from_bytes(os.urandom(8), signed=True)
    changes = [{"n": n, "item": id, "stamp": stamp} for n, id in enumerate(ids, tx.revision + 1)]
    tx.revision += len(ids)
    tx.run_many("INSERT INTO changes VALUES (:scope, :n, :item, :stamp)", changes[-CHANGES_KEPT:])
    tx.run("UPDATE scopes SET last_change = :revision WHERE id = :scope", revision=tx.revision)
    tx.run(
        "DELETE FROM changes WHERE scope = :scope AND revision <= :oldest",
        oldest=tx.revision - CHANGES_KEPT,
    )


def stamp_of(tx: Transaction, revision: int) -> int | None:
    """The random number of a recent revision. A restored store reaches it again with another."""
    sql = "SELECT stamp FROM changes WHERE scope = :scope AND revision = :seen"
    stamp: int | None = tx.value(sql, seen=revision)
    return stamp


def changed_since(tx: Transaction, revision: int) -> set[int] | None:
    """The items added, changed or deleted after a revision, or None if that is no longer known."""
    ids = tx.column(
        "SELECT item FROM changes WHERE scope = :scope AND revision > :seen", seen=revision
    )
    return set(ids) if len(ids) == tx.revision - revision else None


def _set(tx: Transaction, ids: Collection[int], columns: Row) -> None:
    assignments = ", ".join(f"{column} = :{column}" for column in columns)
    sql = f"UPDATE items SET {assignments} WHERE scope = :scope AND id IN :ids"
    if resized := columns.keys() & sizes.COLUMNS:
        sizes.subtract(tx, ids)
    tx.run(sql, ids=list(ids), **columns)
    if resized:
        sizes.add(tx, ids)
    if columns.keys() & mentions.COLUMNS:
        mentions.discard(tx, ids)
        mentions.save(tx, get(tx, ids))
    announce(tx, ids)


def _encoded(values: Row) -> Row:
    for name in values.keys() & {"tags", "metadata", "envelope"}:
        values[name] = to_json(values[name]) if values[name] else None
    return values | {name: int(values[name]) for name in FLAGS if name in values}


def _row(item: StoredItem) -> Row:
    is_note = item.kind in ("fact", "log")
    return _encoded({name: getattr(item, name) for name in FIELDS}) | {
        "digest": item.digest if is_note else None,
        "content": None if is_note or item.content == item.text else to_json(item.content),
    }


def _decoded(row: Row) -> StoredItem:
    row["tags"] = tuple(json.loads(row["tags"])) if row["tags"] else ()
    for name in ("metadata", "envelope"):
        row[name] = json.loads(row[name]) if row[name] else {}
    for name in FLAGS:
        row[name] = bool(row[name])
    if row["kind"] in ("message", "document"):
        row["content"] = row["text"] if row["content"] is None else json.loads(row["content"])
    return StoredItem(**row)


def _public(row: Row, now: int) -> Item:
    thread_name = row.pop("name")
    return _decoded(row).as_item(thread_name, now)
