"""The query that finds conversations by when they took place."""

from collections.abc import Iterator

from wellkept.storage import items
from wellkept.storage.store import Transaction
from wellkept.storage.stored import StoredItem


def newest(tx: Transaction, since: int, before: int) -> Iterator[StoredItem]:
    """What users said in a period in any thread, the newest first, read a page at a time."""
    condition = f"""
        kind = 'message' AND role = 'user' AND text <> '' AND at >= :since
        AND (at, id) < (:at, :id) ORDER BY at DESC, id DESC LIMIT {items.PAGE}
    """
    at, id = before, 0
    while page := items.select(tx, condition, since=since, at=at, id=id):
        yield from page
        at, id = page[-1].at, page[-1].id
