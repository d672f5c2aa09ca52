"""What a scope holds, as the records of an export. What has expired is left out."""

from collections.abc import Iterable, Iterator

from wellkept.formats import native
from wellkept.formats.native import Record
from wellkept.records import Scope, as_dict
from wellkept.storage import Transaction, threads
from wellkept.storage.store import Row

PAGE = 200

ITEMS = """
    SELECT * FROM items WHERE scope = :scope AND id > :after ORDER BY id LIMIT :size
"""
THREADS = f"""
    SELECT * FROM threads WHERE scope = :scope AND id > :after AND {threads.LIVE}
    ORDER BY id LIMIT :size
"""
# These two are ordered so that equal stores give equal files.
LINKS = """
    SELECT * FROM links WHERE scope = :scope AND item > :after AND item <= :last
    ORDER BY item, origin, relation
"""
CONFIRMATIONS = """
    SELECT * FROM confirmations WHERE scope = :scope AND item > :after AND item <= :last
    ORDER BY item, batch
"""


def records(tx: Transaction, scopes: Iterable[Scope], now: int, **header: int) -> Iterator[Record]:
    yield {"type": native.HEADER, "version": native.VERSION, **header}
    for scope in scopes:
        tx.enter(scope)
        yield native.record("scope", as_dict(scope))
        yield from _contents(tx, now)
    yield {"type": native.END}


def _contents(tx: Transaction, now: int) -> Iterator[Record]:
    live: set[int | None] = {None}
    for page in _pages(tx, THREADS, now):
        live.update(row["id"] for row in page)
        yield from (native.record("thread", row) for row in page)

    expired, bounds = set(), []
    for page in _pages(tx, ITEMS, now):
        bounds.append({"after": page[0]["id"] - 1, "last": page[-1]["id"]})
        for row in page:
            ended = row["kind"] == "document" and row["until"] is not None and row["until"] <= now
            if ended or row["thread"] not in live:
                expired.add(row["id"])
            else:
                yield native.record(row["kind"], row)

    for type, sql in (("link", LINKS), ("confirmation", CONFIRMATIONS)):
        for row in (row for between in bounds for row in tx.rows(sql, **between)):
            if expired.isdisjoint((row["item"], row.get("origin"))):
                yield native.record(type, row)


def _pages(tx: Transaction, sql: str, now: int) -> Iterator[list[Row]]:
    after = 0
    while page := tx.rows(sql, after=after, size=PAGE, now=now):
        yield page
        after = page[-1]["id"]
