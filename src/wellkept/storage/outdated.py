"""Queries on the passages whose terms and traits were made by an earlier format."""

from collections.abc import Mapping, Sequence

from wellkept.records import Scope
from wellkept.storage import items, shortlist
from wellkept.storage.passages import Passage
from wellkept.storage.store import Row, Transaction
from wellkept.storage.stored import StoredItem


def scopes(tx: Transaction) -> list[Scope]:
    sql = "SELECT user_id, project, environment FROM outdated_terms JOIN scopes ON id = scope"
    return [Scope(*row) for row in tx.tuples(sql)]


def next_items(tx: Transaction, limit: int) -> list[StoredItem]:
    done_to = tx.value("SELECT done_to FROM outdated_terms WHERE scope = :scope")
    if done_to is None:
        return []
    return items.select(tx, "id > :after ORDER BY id LIMIT :limit", after=done_to, limit=limit)


def update(tx: Transaction, passages: Mapping[int, Sequence[Passage]]) -> None:
    """Store the terms and traits of `next_items`, by item id."""
    rows: list[Row] = [
        {"item": item, "position": position, "terms": passage.terms, "traits": passage.traits}
        for item, pieces in passages.items()
        for position, passage in enumerate(pieces)
    ]
    tx.run_many(
        "UPDATE passages SET terms = :terms, traits = :traits WHERE scope = :scope "
        "AND item = :item AND position = :position AND (terms <> :terms OR traits <> :traits)",
        rows,
    )
    if tx.dialect == "postgres":
        shortlist.set_terms(tx, rows)
    tx.run("UPDATE outdated_terms SET done_to = :id WHERE scope = :scope", id=max(passages))
    items.announce(tx, passages.keys())


def finish(tx: Transaction) -> None:
    tx.run("DELETE FROM outdated_terms WHERE scope = :scope")
