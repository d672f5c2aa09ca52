"""Taking back a decision about facts: a retirement, a merge, a replacement or a confirmation.

What is stored for that holds no text, so `forget` has nothing to find in it. It can do without,
since a decision only moves dates and adds to a fact, and so undoing it only takes away.
"""

import hmac
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from wellkept import storage
from wellkept.core import facts
from wellkept.core.engine import Scoped
from wellkept.errors import OutOfDate
from wellkept.storage import Transaction, items
from wellkept.storage.stored import Confirmation, StoredItem

OldValues = dict[str, Any]
"""By field. For tags and metadata, the positions of the entries that were there before."""


class Undo(TypedDict):
    facts: list[tuple[int, OldValues]]
    confirmations: list[tuple[int, int]]  # those to withdraw, as fact and batch
    seal: str  # of the histories as the write left them


@dataclass(frozen=True)
class Histories:
    """Every version of some facts, by id, and their confirmations."""

    versions: dict[int, StoredItem]
    confirmations: set[Confirmation]

    @classmethod
    def read(cls, tx: Transaction, ids: Collection[int]) -> "Histories":
        lineages = {fact.lineage for fact in items.get(tx, ids)}
        versions = {v.id: v for each in lineages for v in storage.facts.versions(tx, each)}
        confirmations = storage.facts.confirmations(tx, versions)
        return cls(dict(sorted(versions.items())), set(confirmations))

    def seal(self, secret: bytes) -> str:
        """A keyed hash that any change alters, except being found by a search."""
        versions = [replace(fact, referenced_at=None) for fact in self.versions.values()]
        return hmac.new(secret, repr(versions).encode(), "sha256").hexdigest()


def record(tx: Transaction, before: Histories, secret: bytes) -> Undo | None:
    """What takes these histories back to how they were, or None if that would need text."""
    after = Histories.read(tx, before.versions)
    if not before.versions or after.versions.keys() != before.versions.keys():
        return None
    old = [(id, _old_values(fact, after.versions[id])) for id, fact in before.versions.items()]
    if any(_reverted(after.versions[id], values) != before.versions[id] for id, values in old):
        return None
    added = [(each.item, each.batch) for each in after.confirmations - before.confirmations]
    return Undo(facts=old, confirmations=added, seal=after.seal(secret))


def apply(scoped: Scoped, undo: Undo, secret: bytes) -> list[int]:
    """Take a write back, unless its facts have changed since. Gives the ids that it restored."""
    old = {id: values for id, values in undo["facts"] if values}

    def reverted(tx: Transaction) -> list[StoredItem]:
        now = Histories.read(tx, ids := [id for id, _ in undo["facts"]])
        if now.seal(secret) != undo["seal"]:
            raise OutOfDate("Its facts have changed since, so it cannot be undone.", [*old] or ids)
        return [_reverted(now.versions[id], values) for id, values in old.items()]

    with scoped.read() as tx:
        reworded = [fact for fact in reverted(tx) if old[fact.id].keys() & {"key", "reason"}]
    prepared = scoped.index.prepare(reworded)
    with scoped.write() as tx:
        now, restored = scoped.now(), reverted(tx)
        for fact in restored:
            items.rewrite(tx, fact)
        for fact, passages in zip(reworded, prepared, strict=True):
            scoped.index.replace(tx, fact.id, passages)
        for fact in restored:
            if "until" in old[fact.id] and fact.status(now) != "past":
                facts.require_unique(tx, fact, now, known=old)
        storage.facts.withdraw_confirmations(tx, undo["confirmations"])
    return list(old)


def _old_values(before: StoredItem, after: StoredItem) -> OldValues:
    values: OldValues = {}
    for field in items.FIELDS:
        old, new = getattr(before, field), getattr(after, field)
        if old != new and field in ("tags", "metadata"):
            entries = list(new)
            values[field] = [entries.index(each) for each in old if each in entries]
        elif old != new and isinstance(old, int | float | None):
            values[field] = old
    return values


def _reverted(fact: StoredItem, values: OldValues) -> StoredItem:
    values, entries = dict(values), list(fact.metadata.items())
    if "tags" in values:
        values["tags"] = tuple(fact.tags[position] for position in values["tags"])
    if "metadata" in values:
        values["metadata"] = dict(entries[position] for position in values["metadata"])
    return replace(fact, **values)
