"""Queries on what was made from what, and on what was forgotten."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict

from wellkept.storage import marks, synced
from wellkept.storage.marks import Mark
from wellkept.storage.store import Transaction
from wellkept.storage.stored import Link

SOURCE = "source"  # the relation of a fact or log entry to a message that it came from
ENDING = "ending"  # the relation of a fact to a message that ended it
DOUBTED = "doubted"  # the relation of a fact to a newer one that may outdate it
# The relation of a message to itself if it is never to be recalled, and of a fact to a message
# that is not to be recalled while the fact is past.
OFF_RECORD = "off record"
# A user's message has these to itself if it takes others off the record.
REPLIES_OFF_RECORD = "replies off record"
NEXT_OFF_RECORD = "next off record"
REST_OFF_RECORD = "rest off record"

_OFF_RECORD = f"""
    SELECT origin FROM links WHERE scope = :scope AND relation = '{OFF_RECORD}' AND NOT EXISTS (
        SELECT 1 FROM items WHERE scope = :scope AND id = links.item AND kind = 'fact'
        AND (until IS NULL OR scheduled = 1)
    )
"""


def add(tx: Transaction, links: Iterable[Link]) -> None:
    """Store links. One to or from an item that does not exist is passed over."""
    sql = """
        INSERT INTO links (scope, item, origin, relation)
        SELECT a.scope, a.id, b.id, :relation FROM items a, items b
        WHERE a.scope = :scope AND a.id = :item AND b.scope = :scope AND b.id = :origin
        ON CONFLICT DO NOTHING
    """
    tx.run_many(sql, map(asdict, links))


def origins(tx: Transaction, items: Collection[int], relation: str) -> list[int]:
    return [link.origin for link in of_items(tx, items, relation)]


def made_from(tx: Transaction, origins: Collection[int], relation: str) -> set[int]:
    return {link.item for link in to_origins(tx, origins, relation)}


def relations(tx: Transaction, id: int) -> set[str]:
    """The relations that an item has to itself."""
    sql = "SELECT relation FROM links WHERE scope = :scope AND item = :id AND origin = :id"
    return set(tx.column(sql, id=id))


def of_items(tx: Transaction, ids: Collection[int], relation: str) -> list[Link]:
    return _select(tx, "item", ids, relation)


def to_origins(tx: Transaction, ids: Collection[int], relation: str) -> list[Link]:
    return _select(tx, "origin", ids, relation)


def _select(tx: Transaction, end: str, ids: Collection[int], relation: str) -> list[Link]:
    sql = f"""
        SELECT item, origin, relation FROM links
        WHERE scope = :scope AND {end} IN :ids AND relation = :relation
    """
    return [Link(*row) for row in tx.tuples(sql, ids=list(ids), relation=relation)] if ids else []


def off_record(tx: Transaction) -> list[int]:
    """The ids of the items that must not be recalled."""
    return tx.column(_OFF_RECORD)


def keep_off_record(tx: Transaction, facts: Collection[int]) -> None:
    """Before facts are erased, see that the messages which they hid stay hidden."""
    hid = origins(tx, facts, OFF_RECORD)
    add(tx, [Link(id, id, OFF_RECORD) for id in off_record_among(tx, hid)])


def off_record_among(tx: Transaction, ids: Collection[int]) -> set[int]:
    return set(tx.column(f"{_OFF_RECORD} AND origin IN :ids", ids=list(ids))) if ids else set()


def every(tx: Transaction) -> Iterator[Link]:
    """All the scope's links in order, read a page at a time."""
    sql = """
        SELECT item, origin, relation FROM links
        WHERE scope = :scope AND (item, origin, relation) > (:item, :origin, :relation)
        ORDER BY item, origin, relation LIMIT 1000
    """
    last = Link(0, 0, "")
    while page := [Link(*row) for row in tx.tuples(sql, **asdict(last))]:
        yield from page
        last = page[-1]


def mark_forgotten(tx: Transaction, ids: Collection[int]) -> None:
    """Mark items that an erasure has changed, and the lines of those that it has deleted."""
    lines = synced.drop_wordings(tx, {*ids} - _existing(tx, ids))
    marks.add(tx, [*(Mark(marks.ID, id) for id in ids), *(Mark(marks.LINE, n) for n in lines)])


def edited_among(tx: Transaction, ids: Collection[int]) -> set[int]:
    """Those that an erasure took text from, and that still exist."""
    return _existing(tx, marks.ids_among(tx, ids))


def forgotten_among(tx: Transaction, ids: Collection[int]) -> set[int]:
    """Those that were forgotten, and that no import has since brought back."""
    marked = marks.ids_among(tx, ids)
    return marked - _existing(tx, marked)


def _existing(tx: Transaction, ids: Collection[int]) -> set[int]:
    sql = "SELECT id FROM items WHERE scope = :scope AND id IN :ids"
    return set(tx.column(sql, ids=list(ids))) if ids else set()
