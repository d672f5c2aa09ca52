"""Review: which facts deserve a second look. It changes none of them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from operator import itemgetter

from wellkept.core import checks
from wellkept.core.upkeep.contradictions import Contradiction, Contradictions
from wellkept.records import Fact
from wellkept.storage import items
from wellkept.storage.store import Row

CURRENT = """
    SELECT id, key, text, referenced_at FROM items
    WHERE scope = :scope AND kind = 'fact' AND until IS NULL ORDER BY at, id
"""
CONFIRMATIONS = """
    SELECT item, batch, c.at FROM confirmations c
    JOIN items ON items.scope = c.scope AND items.id = c.item AND items.digest = c.digest
    WHERE c.scope = :scope ORDER BY c.at
"""


@dataclass(frozen=True, slots=True)
class Review:
    """What deserves a second look, the most pressing first. A pair is (older, newer)."""

    stale: list[Fact]
    conflicts: list[tuple[Fact, Fact]]
    duplicates: list[tuple[Fact, Fact]]
    contradicted: list[Contradiction]


class Reviewing(Contradictions):
    def review(
        self,
        *,
        stale_after: timedelta = timedelta(days=30),
        limit: int | None = None,
        use_model: bool = True,
    ) -> Review:
        """Facts not referenced for `stale_after`, likely conflicts, and near-duplicates.

        With a model, one call to it also finds the facts that recent log entries and messages
        contradict. `limit` cuts each list. Settle the findings with `confirm`, `merge`, `replace`
        and `retire`.
        """
        now, most = self._now(), checks.page_size(limit)
        cutoff = now - checks.span(stale_after, "stale_after")
        model = self._engine.model if checks.flag(use_model, "use_model") else None
        self._engine.references.flush(self._scope)
        with self._read() as tx:
            current = tx.rows(CURRENT)
            confirmations = tx.rows(CONFIRMATIONS)
        unused = (row for row in current if row["referenced_at"] <= cutoff)
        stale = [row["id"] for row in sorted(unused, key=itemgetter("referenced_at"))[:most]]
        conflicts, duplicates = (found[:most] for found in self._pairs(current, confirmations))
        confirmed_at = {row["item"]: row["at"] for row in confirmations}
        contradicted = self._contradicted(model, confirmed_at)[:most] if model else []

        with self._read() as tx:  # others may have written while the facts were being compared
            listed = items.fetch(tx, list(set(stale).union(*conflicts, *duplicates)), now)
        facts = {fact.id: fact for fact in listed if isinstance(fact, Fact) and not fact.until}

        def whole(found: list[tuple[int, int]]) -> list[tuple[Fact, Fact]]:
            return [(facts[a], facts[b]) for a, b in found if a in facts and b in facts]

        stale_facts = [facts[id] for id in stale if id in facts]
        return Review(stale_facts, whole(conflicts), whole(duplicates), contradicted)

    def _pairs(self, current: list[Row], confirmations: list[Row]) -> list[list[tuple[int, int]]]:
        """The ids of the conflicts and of the duplicates that nobody has yet chosen to keep."""
        from wellkept.core.upkeep import claims, pairs

        indexed, vectors = self._engine.index.vectors(self._scope)
        place = {id: position for position, id in enumerate(indexed)}
        rows = [row for row in current if row["id"] in place]
        ids = [row["id"] for row in rows]
        batches = defaultdict(set)
        for confirmation in confirmations:
            batches[confirmation["item"]].add(confirmation["batch"])
        found = pairs.find(
            [claims.read(row["key"], row["text"]) for row in rows],
            vectors[[place[id] for id in ids]],
            settled=lambda a, b: not batches[ids[a]].isdisjoint(batches[ids[b]]),
        )
        return [[(ids[a], ids[b]) for a, b in positions] for positions in found]
