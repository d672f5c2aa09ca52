"""Queries on threads, and on the messages under them."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from wellkept.storage import items
from wellkept.storage.items import LIVE_THREAD, PAGE
from wellkept.storage.store import Transaction
from wellkept.storage.stored import NEVER, StoredItem, StoredThread, digest

EXPIRED = "(ttl IS NOT NULL AND updated_at + ttl <= :now)"
LISTED = f"""
    {LIVE_THREAD} AND EXISTS (SELECT 1 FROM items WHERE scope = :scope AND thread = threads.id)
"""

FIELDS = tuple(each.name for each in fields(StoredThread))
INSERT = f"INSERT INTO threads (scope, {', '.join(FIELDS)}) VALUES (:scope, :{', :'.join(FIELDS)})"


class Stale(Exception):
    """Rolls back a write that rests on an outdated read, so that not even its scope is made."""


@dataclass(frozen=True)
class Settings:
    """What stays with a thread's name, before its first message and after its last."""

    ttl: int | None = None
    private: bool = False


def settings(tx: Transaction, name: str) -> Settings:
    """The settings of the thread of this name, or else those that it will start with."""
    sql = """
        SELECT 0, ttl, private FROM threads WHERE scope = :scope AND name = :name UNION ALL
        SELECT 1, ttl, private FROM thread_settings WHERE scope = :scope AND name = :digest
        ORDER BY 1
    """
    found = tx.tuples(sql, name=name, digest=_digest(name))
    return next((Settings(ttl, bool(private)) for _, ttl, private in found), Settings())


def keep_settings(tx: Transaction, name: str, kept: Settings) -> None:
    """Store what the next thread of this name will start with."""
    key = _digest(name)
    tx.run("DELETE FROM thread_settings WHERE scope = :scope AND name = :name", name=key)
    if kept != Settings():
        sql = "INSERT INTO thread_settings VALUES (:scope, :name, :ttl, :private)"
        tx.run(sql, name=key, **_encoded(asdict(kept)))


def find(tx: Transaction, name: str, now: int | None = None) -> StoredThread | None:
    """The thread of this name, unless it has expired by `now`."""
    condition = "name = :name" if now is None else f"name = :name AND {LIVE_THREAD}"
    return next(iter(_select(tx, condition, name=name, now=now)), None)


def get(tx: Transaction, ids: Collection[int]) -> list[StoredThread]:
    return _select(tx, "id IN :ids", ids=list(ids))


def every(tx: Transaction) -> Iterator[StoredThread]:
    """All the scope's threads by id, expired or not, read a page at a time."""
    after = 0
    while page := _select(tx, f"id > :after ORDER BY id LIMIT {PAGE}", after=after):
        yield from page
        after = page[-1].id


def newest(
    tx: Transaction, now: int, archived: bool | None, after: tuple[int, int] | None, most: int
) -> list[tuple[str, int, int]]:
    """The name, time and id of the threads that hold a message, the most recently written first."""
    sql = f"""
        SELECT name, updated_at, id FROM threads
        WHERE scope = :scope AND {LISTED} AND archived IN :states
        AND (updated_at, id) < (:at, :id) ORDER BY updated_at DESC, id DESC LIMIT :most
    """
    at, id = after or (NEVER, NEVER)
    states = [0, 1] if archived is None else [int(archived)]
    return tx.tuples(sql, now=now, states=states, at=at, id=id, most=most)


def expired(tx: Transaction, now: int) -> list[int]:
    return tx.column(f"SELECT id FROM threads WHERE scope = :scope AND {EXPIRED}", now=now)


def private(tx: Transaction) -> list[int]:
    return tx.column("SELECT id FROM threads WHERE scope = :scope AND private = 1")


def insert(tx: Transaction, thread: StoredThread) -> None:
    """Add a thread, with the settings that were kept for its name."""
    kept = settings(tx, thread.name)
    thread = replace(thread, ttl=thread.ttl or kept.ttl, private=thread.private or kept.private)
    tx.run(INSERT, **_encoded(asdict(thread)))


def touch(tx: Transaction, name: str, now: int, ttl: int | None = None) -> int | None:
    """Create or reopen a thread for a write, and give its id. One that has expired gives None."""
    sql = f"""
        INSERT INTO threads (scope, id, name, created_at, updated_at, ttl, private)
        VALUES (:scope, :id, :name, :now, :now, :ttl, :private)
        ON CONFLICT (scope, name) DO UPDATE SET updated_at = :now, archived = 0, ttl = :ttl
        WHERE {LIVE_THREAD} RETURNING id
    """
    kept = settings(tx, name)
    given = {"ttl": ttl or kept.ttl, "private": int(kept.private)}
    id: int | None = tx.value(sql, id=tx.new_ids(1)[0], name=name, now=now, **given)
    return id


def update(tx: Transaction, id: int, **changes: Any) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in changes)
    sql = f"UPDATE threads SET {assignments} WHERE scope = :scope AND id = :id"
    tx.run(sql, id=id, **_encoded(changes))


def delete(tx: Transaction, ids: Collection[int]) -> None:
    """Delete threads with their messages. Their settings stay, in case they go on."""
    for thread in get(tx, ids):
        keep_settings(tx, thread.name, Settings(thread.ttl, thread.private))
    items.delete(tx, message_ids(tx, ids))
    tx.run("DELETE FROM threads WHERE scope = :scope AND id IN :ids", ids=list(ids))


def message_ids(tx: Transaction, ids: Collection[int]) -> list[int]:
    return tx.column("SELECT id FROM items WHERE scope = :scope AND thread IN :ids", ids=list(ids))


def require_unrevised(tx: Transaction, seen: StoredThread, *unchanged: str) -> None:
    """Raise `Stale` if a thread has lost anything since it was read, or these fields differ."""
    now = _select(tx, "id = :id", id=seen.id)
    if not now or any(getattr(now[0], n) != getattr(seen, n) for n in ("revision", *unchanged)):
        raise Stale


def revise(tx: Transaction, thread: StoredThread, *, drop_summary: bool) -> None:
    """Note that messages were removed or rewritten, which voids any model call now reading them."""
    dropped = {"summary": None, "summarised_to": 0} if drop_summary else {}
    update(tx, thread.id, revision=thread.revision + 1, **dropped)


def messages(
    tx: Transaction, thread: int, *, after: int = 0, before: int = NEVER, back: bool = False
) -> Iterator[StoredItem]:
    """The messages between two ids, read a page at a time. With `back`, the newest come first."""
    condition = f"""
        thread = :thread AND id > :after AND id < :before
        ORDER BY id {"DESC" if back else "ASC"} LIMIT :size
    """
    size = 4  # many callers want only the first few
    while True:
        page = items.select(tx, condition, thread=thread, after=after, before=before, size=size)
        yield from page
        if len(page) < size:
            return
        after, before = (after, page[-1].id) if back else (page[-1].id, before)
        size = PAGE


def count_messages(tx: Transaction, thread: int) -> int:
    sql = "SELECT count(*) FROM items WHERE scope = :scope AND thread = :thread"
    return int(tx.value(sql, thread=thread))


def _select(tx: Transaction, condition: str, /, **parameters: Any) -> list[StoredThread]:
    sql = f"SELECT {', '.join(FIELDS)} FROM threads WHERE scope = :scope AND {condition}"
    rows = tx.rows(sql, **parameters)
    return [
        replace(StoredThread(**r), archived=bool(r["archived"]), private=bool(r["private"]))
        for r in rows
    ]


def _digest(name: str) -> int:
    return digest(name.encode().hex())  # names that differ only in spacing are different threads


def _encoded(values: dict[str, Any]) -> dict[str, Any]:
    return {name: int(each) if isinstance(each, bool) else each for name, each in values.items()}
