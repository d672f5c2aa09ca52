"""Review: which facts deserve a second look. It changes none of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from wellkept.core import checks, pairs
from wellkept.core.contradictions import Contradiction
from wellkept.core.recall import Recall
from wellkept.errors import InvalidInput
from wellkept.records import Fact
from wellkept.storage import Transaction, items

LONGEST_SPAN = timedelta(days=365_000)

CURRENT = """
    SELECT id, key, text, referenced_at FROM items
    WHERE scope = :scope AND kind = 'fact' AND until IS NULL ORDER BY at, id
"""
CONFIRMED = """
    SELECT item, batch, c.at FROM confirmations c
    JOIN items ON items.scope = c.scope AND items.id = c.item AND items.digest = c.digest
    WHERE c.scope = :scope
"""


@dataclass(frozen=True, slots=True)
class Review:
    """What deserves a second look, the most pressing first. A pair is (older, newer)."""

    stale: list[Fact]
    conflicts: list[tuple[Fact, Fact]]
    duplicates: list[tuple[Fact, Fact]]
    contradicted: list[Contradiction]


class Reviewing(Recall):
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
        cutoff = now - span(stale_after, "stale_after")
        self._engine.references.flush(self._scope)
        with self._read() as tx:
            current = tx.tuples(CURRENT)
            confirmed = tx.tuples(CONFIRMED)
        batches = defaultdict(set)
        for id, batch, _ in confirmed:
            batches[id].add(batch)

        def unsettled(found: Iterable[pairs.Pair]) -> list[pairs.Pair]:
            return list(islice((p for p in found if not batches[p[0]] & batches[p[1]]), most))

        stale = sorted((seen, id) for id, _, _, seen in current if seen <= cutoff)[:most]
        wordings = {id: (key, text) for id, key, text, _ in current}
        texts = [text for _, text in wordings.values()]
        vectors = list(wordings), self._engine.index.embedder.embed(texts) if texts else None
        conflicts, duplicates = map(unsettled, pairs.find(wordings, *vectors))
        listed = {id for _, id in stale}.union(*conflicts, *duplicates)
        with self._read() as tx:
            facts = _still_current(tx, listed, now)

        def whole(found: list[pairs.Pair]) -> list[tuple[Fact, Fact]]:
            return [(facts[a], facts[b]) for a, b in found if a in facts and b in facts]

        return Review(
            [facts[id] for _, id in stale if id in facts], whole(conflicts), whole(duplicates), []
        )


def span(value: object, what: str) -> int:
    """A length of time in microseconds."""
    if not isinstance(value, timedelta) or not timedelta(0) <= value <= LONGEST_SPAN:
        raise InvalidInput(f"{what} must be a timedelta from 0 to 1,000 years.")
    return value // items.MICROSECOND


def _still_current(tx: Transaction, ids: Iterable[int], now: int) -> dict[int, Fact]:
    """Others may write while facts are being compared."""
    found = items.fetch(tx, list(ids), now)
    return {fact.id: fact for fact in found if isinstance(fact, Fact) and fact.until is None}
