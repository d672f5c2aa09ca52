"""Queries on facts, their histories and their confirmations."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict

from wellkept.records import Section
from wellkept.storage.items import PAGE, select
from wellkept.storage.store import Transaction
from wellkept.storage.stored import NEVER, Confirmation, StoredItem

CURRENT = "kind = 'fact' AND until IS NULL"
# A retired fact is the last version of its history, and has ended.
RETIRED = """
    kind = 'fact' AND until IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM items later WHERE later.scope = :scope AND later.lineage = items.lineage
        AND (later.until IS NULL OR (later.until, later.id) > (items.until, items.id))
    )
"""


def listed(
    tx: Transaction, after: int, retired: bool, key: str | None, section: str | None
) -> Iterator[StoredItem]:
    """The current or the retired facts by id, read a page at a time."""
    named = {name: value for name, value in {"key": key, "section": section}.items() if value}
    condition = f"""
        id > :after AND {RETIRED if retired else CURRENT}
        {" ".join(f"AND {name} = :{name}" for name in named)} ORDER BY id LIMIT {PAGE}
    """
    while page := select(tx, condition, after=after, **named):
        yield from page
        after = page[-1].id


def current(tx: Transaction, most: int = NEVER) -> list[StoredItem]:
    """The current facts, oldest first."""
    return select(tx, f"{CURRENT} ORDER BY at, id LIMIT :most", most=most)


def foremost(tx: Transaction, exclude: Collection[int], most: int) -> tuple[list[StoredItem], int]:
    """Current facts, the pinned, important and recent first; and how many there are in all."""
    condition = f"{CURRENT} AND id NOT IN :exclude"
    order = "ORDER BY pinned DESC, importance DESC, at DESC, id DESC LIMIT :most"
    facts = select(tx, f"{condition} {order}", exclude=list(exclude), most=most)
    if len(facts) < most:
        return facts, len(facts)
    sql = f"SELECT count(*) FROM items WHERE scope = :scope AND {condition}"
    return facts, tx.value(sql, exclude=list(exclude))


def sections(tx: Transaction) -> list[Section]:
    sql = f"SELECT section, count(*) FROM items WHERE scope = :scope AND {CURRENT} GROUP BY section"
    return [Section(*row) for row in tx.tuples(sql)]


def under(tx: Transaction, section: str | None, skip: int, most: int) -> list[StoredItem]:
    """The current facts under a heading, or under none, by id."""
    condition = "coalesce(section, '') = :section ORDER BY id LIMIT :most OFFSET :skip"
    return select(tx, f"{CURRENT} AND {condition}", section=section or "", most=most, skip=skip)


def versions(tx: Transaction, lineage: int | None) -> list[StoredItem]:
    """Every version in a history, oldest first."""
    found = select(tx, "lineage = :lineage", lineage=lineage)
    return sorted(found, key=lambda fact: (fact.at, fact.id))


def with_keys(tx: Transaction, keys: Iterable[str]) -> list[StoredItem]:
    return [item for item in select(tx, "key IN :keys", keys=list(keys)) if item.kind == "fact"]


def with_digests(tx: Transaction, digests: Iterable[int]) -> list[StoredItem]:
    found = select(tx, "digest IN :digests", digests=list(digests))
    return [item for item in found if item.kind == "fact"]


def join(tx: Transaction, lineage: int | None, into: int | None) -> None:
    """Make two histories one. No search depends on lineage, so caches need not hear of it."""
    if lineage != into:
        sql = "UPDATE items SET lineage = :into WHERE scope = :scope AND lineage = :lineage"
        tx.run(sql, lineage=lineage, into=into)


def unreferenced(tx: Transaction, ids: Collection[int], since: int) -> list[int]:
    """Those of the facts that no search has found since a time."""
    sql = "SELECT id FROM items WHERE scope = :scope AND id IN :ids AND referenced_at < :since"
    return tx.column(sql, ids=list(ids), since=since)


def mark_referenced(tx: Transaction, times: Mapping[int, int]) -> None:
    tx.run_many(
        "UPDATE items SET referenced_at = :at "
        "WHERE scope = :scope AND id = :id AND referenced_at < :at",
        [{"id": id, "at": at} for id, at in times.items()],
    )


def confirm(tx: Transaction, confirmations: Iterable[Confirmation]) -> None:
    """Store confirmations. One of a fact that does not exist is passed over."""
    sql = """
        INSERT INTO confirmations (scope, item, batch, digest, at)
        SELECT scope, id, :batch, :digest, :at FROM items WHERE scope = :scope AND id = :item
        ON CONFLICT (scope, item, batch) DO UPDATE SET digest = excluded.digest, at = excluded.at
        WHERE excluded.at >= confirmations.at
    """
    tx.run_many(sql, map(asdict, confirmations))


def confirmations(tx: Transaction) -> list[Confirmation]:
    sql = "SELECT item, batch, digest, at FROM confirmations WHERE scope = :scope ORDER BY 1, 2"
    return [Confirmation(*row) for row in tx.tuples(sql)]
