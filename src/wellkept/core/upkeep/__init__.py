"""Keeping facts true: feedback, settling what a review finds, and pruning."""

from collections.abc import Callable
from datetime import timedelta

from wellkept import limits
from wellkept.core import checks, versions
from wellkept.core.facts import Facts
from wellkept.core.upkeep.review import Reviewing
from wellkept.core.versions import current_row, fact_row
from wellkept.errors import Conflict, InvalidInput
from wellkept.records import Fact
from wellkept.storage import Transaction, items
from wellkept.storage.store import Row

FEEDBACK_STEP = 0.1

CONFIRM = """
    INSERT INTO confirmations VALUES (:scope, :id, :batch, :digest, :at)
    ON CONFLICT (scope, item, batch) DO UPDATE SET digest = excluded.digest, at = excluded.at
"""
LEAST_VALUED_FIRST = """
    SELECT id, pinned, referenced_at FROM items
    WHERE scope = :scope AND kind = 'fact' AND until IS NULL
    ORDER BY importance, referenced_at, id
"""


class Upkeep(Facts, Reviewing):
    def feedback(self, id: int, *, helpful: bool) -> Fact:
        """Move a fact's importance up or down by 0.1, within 0 and 1, and with it its rank."""
        step = FEEDBACK_STEP if checks.flag(helpful, "helpful") else -FEEDBACK_STEP
        with self._write() as tx:
            fact = fact_row(tx, id)
            changes = {"importance": min(1.0, max(0.0, round(fact["importance"] + step, 6)))}
            if helpful:
                changes["referenced_at"] = self._now()
            items.update(tx, [fact["id"]], **changes)
        return items.as_fact(fact | changes)

    def confirm(self, *ids: int) -> list[Fact]:
        """Say that these facts still hold, which counts as a reference to each.

        They are also taken to hold together, so `review` does not pair them with each other again.
        """
        if not ids:
            return []
        with self._write() as tx:
            facts = {fact["id"]: fact for fact in (current_row(tx, id) for id in ids)}
            now, batch = self._now(), versions.digest(str(sorted(facts)))
            tx.run_many(CONFIRM, (fact | {"batch": batch, "at": now} for fact in facts.values()))
            items.update(tx, facts, referenced_at=now)
        return [items.as_fact(fact) for fact in facts.values()]

    def merge(self, keep_id: int, other_id: int) -> Fact:
        """Make one fact of two that say the same. The other's wording goes into history.

        The one kept gains the other's tags, metadata and pin, the higher importance, and its
        key, section and source where it has none.
        """
        return self._supersede(other_id, keep_id, versions.merged)

    def replace(self, old_id: int, new_id: int) -> Fact:
        """End one fact in favour of another that is already stored, and give the one that stays.

        As with `remember(..., replaces=)`, the key, section and pin carry over.
        """
        return self._supersede(old_id, new_id, versions.inherited)

    def prune(
        self,
        *,
        stale_after: timedelta | None = None,
        max_facts: int | None = None,
        dry_run: bool = False,
    ) -> list[Fact]:
        """Retire facts by a policy, and give them. A pinned fact is never retired.

        First go those not referenced for `stale_after`. Then, while more than `max_facts` remain,
        go the least important, and among equals the one referenced longest ago.
        """
        if stale_after is None and max_facts is None:
            raise InvalidInput("Give stale_after, max_facts or both.")
        now = self._now()
        cutoff = (
            -limits.ID if stale_after is None else now - checks.span(stale_after, "stale_after")
        )
        most = checks.whole(
            limits.ID if max_facts is None else max_facts, "max_facts", 0, limits.ID
        )
        self._engine.references.flush(self._scope, wait=True)
        with self._read() if checks.flag(dry_run, "dry_run") else self._write() as tx:
            ids = _surplus(tx, cutoff, most)
            if not dry_run:
                versions.end(tx, ids, now)
            return [item for item in items.fetch(tx, ids, now) if isinstance(item, Fact)]

    def _supersede(self, old_id: int, new_id: int, gains: Callable[[Row, Row], Row]) -> Fact:
        with self._read() as tx:
            old, new = current_row(tx, old_id), current_row(tx, new_id)
        if old["id"] == new["id"]:
            raise InvalidInput("Give the ids of two different facts.")
        # A key is indexed with its fact, so one that is handed on needs a new embedding.
        rekeyed = [new | {"key": old["key"]}] if old["key"] and not new["key"] else []
        prepared = self._engine.index.prepare(rekeyed)
        with self._write() as tx:
            seen = [(row["key"], row["text"]) for row in (old, new)]
            old, new = current_row(tx, old_id), current_row(tx, new_id)
            if seen != [(row["key"], row["text"]) for row in (old, new)]:
                raise Conflict("One of the two facts has just been corrected. Look at them again.")
            changes = gains(new, old) | {"referenced_at": self._now()}
            # A fact that gives way to an older one was never the truth, so it keeps no period.
            versions.end(tx, [old["id"]], new["at"])
            versions.join(tx, old["lineage"], new["lineage"])
            items.update(tx, [new["id"]], **changes)
            for passages in prepared:
                self._engine.index.replace(tx, new["id"], passages)
        return items.as_fact(new | changes)


def _surplus(tx: Transaction, cutoff: int, most: int) -> list[int]:
    facts = tx.tuples(LEAST_VALUED_FIRST)
    stale = [id for id, pinned, referenced in facts if not pinned and referenced <= cutoff]
    fresh = [id for id, pinned, referenced in facts if not pinned and referenced > cutoff]
    return sorted(stale + fresh[: max(0, len(facts) - len(stale) - most)])
