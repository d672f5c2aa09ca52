"""Writes that go ahead only on the facts that their caller has seen, as they were seen."""

from collections.abc import Iterable

from wellkept import limits, storage
from wellkept.core import facts, undo
from wellkept.errors import InvalidInput, OutOfDate, SideEffects
from wellkept.storage import Transaction, items
from wellkept.storage.stored import NEVER, StoredItem, from_micros


class Expectations:
    """Stands at both ends of one write's transaction."""

    def __init__(self, fingerprints: Iterable[str]) -> None:
        self._seen = {_id_in(each): each for each in fingerprints}

    def begin(self, tx: Transaction, now: int) -> None:
        """Refuse the write if a fact is no longer as it was seen."""
        stored = {fact.id: fact.fingerprint for fact in facts.fetch(tx, list(self._seen), now)}
        if changed := [id for id, seen in self._seen.items() if stored.get(id) != seen]:
            raise OutOfDate(f"Fact {changed[0]} has changed since it was read.", changed)
        self._revision, self._last_id = tx.revision, tx.last_id()
        self._now = now
        # A fact that comes back takes its key from whichever has it now.
        keys = [fact.key for fact in items.each(tx, self._seen) if fact.key]
        holders = (storage.facts.holders_outlasting(tx, key, now) for key in keys)
        rivals = [fact.id for each in holders for fact in each]
        self._before = undo.Histories.read(tx, {*self._seen, *rivals})

    def finish(self, tx: Transaction, secret: bytes) -> undo.Undo | None:
        """Refuse the write if it changed a fact that was not seen. Gives what takes it back."""
        if (changed := items.changed_since(tx, self._revision)) is None:
            raise InvalidInput(f"With expect, the limit is {items.CHANGES_KEPT:,} changes.")
        # A fact's past versions follow it, as when two histories become one.
        past = {
            id for id, fact in self._before.versions.items() if fact.status(self._now) == "past"
        }
        unseen = changed - self._seen.keys() - past
        older = items.each(tx, [id for id in unseen if id <= self._last_id])
        if others := [fact for fact in older if fact.kind == "fact" and self._held(fact)]:
            ends = {f.id: None if f.until is None else from_micros(f.until) for f in others}
            raise SideEffects(f"This would also change fact {others[0].id}.", ends)
        return None if unseen else undo.record(tx, self._before, secret)

    def _held(self, fact: StoredItem) -> bool:
        """Whether a changed fact had not ended before the write, which may backdate its end."""
        return fact.id in self._before.versions or (fact.until or NEVER) >= self._now


def _id_in(fingerprint: object) -> int:
    id, _, digest = fingerprint.partition("-") if isinstance(fingerprint, str) else ("", "", "")
    if not (digest and id.isdecimal() and len(id) < 20 and int(id) <= limits.ID):
        raise InvalidInput("expect must be a list of facts' fingerprints.")
    return int(id)
