"""Review: which facts deserve a second look. It changes none of them."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta

from wellkept import storage
from wellkept.core import checks, facts
from wellkept.core.engine import Scoped
from wellkept.core.review import contradictions, verdicts
from wellkept.core.review.contradictions import Contradiction
from wellkept.records import Fact
from wellkept.search.filters import Filter
from wellkept.storage.stored import Confirmation, StoredItem


@dataclass(frozen=True, slots=True)
class Review:
    """What deserves a second look, the most pressing first. A pair is (older, newer).

    `related` pairs are on one subject, and nothing has judged whether they can both be true.
    """

    stale: list[Fact]
    conflicts: list[tuple[Fact, Fact]]
    duplicates: list[tuple[Fact, Fact]]
    contradicted: list[Contradiction]
    related: list[tuple[Fact, Fact]] = field(default_factory=list)


def review(scoped: Scoped, stale_after: timedelta, limit: int | None, use_model: bool) -> Review:
    most, cutoff = checks.page_size(limit), scoped.now() - checks.span(stale_after, "stale_after")
    model = scoped.engine.model if checks.flag(use_model, "use_model") else None
    scoped.engine.last_used.flush(scoped.scope)
    with scoped.read() as tx:
        current = {fact.id: fact for fact in storage.facts.current(tx, scoped.now())}
        confirmed = storage.facts.confirmations(tx)
    confirmed = [c for c in confirmed if c.item in current and current[c.item].digest == c.digest]
    by_use = sorted(current.values(), key=lambda fact: fact.last_used)
    stale = [fact.id for fact in by_use if fact.last_used <= cutoff][:most]
    confirmed_at = {each.item: each.at for each in sorted(confirmed, key=lambda each: each.at)}
    contradicted = contradictions.find(scoped, model, confirmed_at)[:most] if model else []
    pairs = _pairs(scoped, current, confirmed)
    if model:
        pairs = verdicts.judged(scoped, model, pairs)
    pairs = [found[:most] for found in pairs]

    with scoped.read() as tx:  # others may have written while the facts were being compared
        ids = set(stale).union(*(pair for found in pairs for pair in found))
        listed = facts.fetch(tx, list(ids), scoped.now())
    held = {fact.id: fact for fact in listed if fact.status == "current"}
    conflicts, duplicates, related = (
        [(held[a], held[b]) for a, b in found if a in held and b in held] for found in pairs
    )
    stale_facts = [held[id] for id in stale if id in held]
    return Review(stale_facts, conflicts, duplicates, contradicted, related)


def _pairs(
    scoped: Scoped, current: dict[int, StoredItem], confirmed: list[Confirmation]
) -> list[list[tuple[int, int]]]:
    """The ids of the conflicts, duplicates and related pairs that nobody has chosen to keep."""
    from wellkept.core.review import pairs
    from wellkept.text.reader import reader_for

    indexed, vectors = scoped.index.vectors(scoped.scope, Filter(("fact",)), scoped.now())
    place = {id: position for position, id in enumerate(indexed)}
    ids = [id for id in current if id in place]
    batches = defaultdict(set)
    for confirmation in confirmed:
        batches[confirmation.item].add(confirmation.batch)
    found = pairs.find(
        [current[id].statement for id in ids],
        vectors[[place[id] for id in ids]],
        reader_for(scoped.index.embedder.name),
        settled=lambda a, b: not batches[ids[a]].isdisjoint(batches[ids[b]]),
    )
    return [[(ids[a], ids[b]) for a, b in positions] for positions in found]
