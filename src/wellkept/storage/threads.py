"""Rows of the `threads` table, and the messages under them."""

from collections.abc import Collection, Iterator
from typing import Any

from wellkept import limits
from wellkept.storage.store import Row, Transaction

LIVE = "(threads.ttl IS NULL OR threads.updated_at + threads.ttl > :now)"
EXPIRED = "(ttl IS NOT NULL AND updated_at + ttl <= :now)"
PAGE = 100


class Stale(Exception):
    """Rolls back a write that rests on an outdated read, so that not even its scope is made."""


def find(tx: Transaction, name: str, now: int) -> Row | None:
    """The thread of this name, unless it has expired."""
    return tx.row(
        f"SELECT * FROM threads WHERE scope = :scope AND name = :name AND {LIVE}",
        name=name,
        now=now,
    )


def update(tx: Transaction, id: int, **columns: Any) -> None:
    assignments = ", ".join(f"{column} = :{column}" for column in columns)
    tx.run(f"UPDATE threads SET {assignments} WHERE scope = :scope AND id = :id", id=id, **columns)


def require_unrevised(tx: Transaction, seen: Row, *columns: str) -> None:
    """Go on only if nothing was taken from a thread since it was read, and these columns stand."""
    now = tx.row("SELECT * FROM threads WHERE scope = :scope AND id = :id", id=seen["id"])
    if now is None or any(now[name] != seen[name] for name in ("revision", *columns)):
        raise Stale


def revise(tx: Transaction, thread: Row, *, drop_summary: bool) -> None:
    """Note that messages were taken or rewritten, which voids any model call now reading them."""
    dropped = {"summary": None, "summarised_to": 0} if drop_summary else {}
    update(tx, thread["id"], revision=thread["revision"] + 1, **dropped)


def messages(
    tx: Transaction, thread: int, *, after: int = 0, before: int = limits.ID, back: bool = False
) -> Iterator[Row]:
    """The messages between two ids, read a page at a time. With `back`, the newest come first."""
    sql = f"""
        SELECT * FROM items WHERE scope = :scope AND thread = :thread
        AND id > :after AND id < :before ORDER BY id {"DESC" if back else "ASC"} LIMIT {PAGE}
    """
    while True:
        page = tx.rows(sql, thread=thread, after=after, before=before)
        yield from page
        if len(page) < PAGE:
            return
        after, before = (after, page[-1]["id"]) if back else (page[-1]["id"], before)


def forgotten_among(tx: Transaction, ids: Collection[int]) -> set[int]:
    """Those that were forgotten, and that no import has since brought back."""
    sql = """
        SELECT id FROM forgotten WHERE scope = :scope AND id IN :ids
        AND NOT EXISTS (SELECT 1 FROM items WHERE scope = :scope AND items.id = forgotten.id)
    """
    return set(tx.column(sql, ids=list(ids))) if ids else set()
