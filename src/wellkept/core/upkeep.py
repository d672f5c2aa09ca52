"""Keeping facts true: feedback, settling what a review finds, and pruning."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from wellkept import limits, storage
from wellkept.core import checks, facts, versions
from wellkept.core.engine import Scoped
from wellkept.errors import Conflict, InvalidInput
from wellkept.records import Fact
from wellkept.storage import items
from wellkept.storage.stored import NEVER, Confirmation, StoredItem, digest

FEEDBACK_STEP = 0.1


def feedback(scoped: Scoped, id: int, helpful: bool) -> Fact:
    step = FEEDBACK_STEP if checks.flag(helpful, "helpful") else -FEEDBACK_STEP
    with scoped.write() as tx:
        fact, now = versions.get(tx, id), scoped.now()
        importance = min(1.0, max(0.0, round(fact.importance + step, 6)))
        referenced = now if helpful else fact.referenced_at
        items.update(tx, [fact.id], importance=importance, referenced_at=referenced)
    return replace(fact, importance=importance).as_fact(now)


def confirm(scoped: Scoped, ids: Sequence[int]) -> list[Fact]:
    if not ids:
        return []
    with scoped.write() as tx:
        now = scoped.now()
        held = {fact.id: fact for fact in (versions.get_unended(tx, id, now) for id in ids)}
        batch = digest(str(sorted(held)))
        storage.facts.confirm(tx, [Confirmation(f.id, batch, f.digest, now) for f in held.values()])
        items.update(tx, held, referenced_at=now)
    return [fact.as_fact(now) for fact in held.values()]


def supersede(
    scoped: Scoped,
    old_id: int,
    new_id: int,
    combine: Callable[[StoredItem, StoredItem], StoredItem],
    reason: str | None = None,
) -> Fact:
    """End one fact in favour of another, which becomes `combine(new, old)`."""
    with scoped.read() as tx:
        old, new = (versions.get_unended(tx, id, scoped.now()) for id in (old_id, new_id))
    if old.id == new.id:
        raise InvalidInput("Give the ids of two different facts.")
    why = None if reason is None else facts.prepare_reason(scoped, old.id, reason)
    # A key is indexed with its fact, so one that is handed on needs a new embedding.
    prepared = scoped.index.prepare([replace(new, key=old.key)] if old.key and not new.key else [])
    with scoped.write() as tx:
        seen, now = [(fact.key, fact.text) for fact in (old, new)], scoped.now()
        old, new = (versions.get_unended(tx, id, now) for id in (old_id, new_id))
        if seen != [(fact.key, fact.text) for fact in (old, new)]:
            raise Conflict("One of the two facts has just been corrected. Look at them again.")
        items.rewrite(tx, replace(combine(new, old), referenced_at=now))
        versions.supersede(tx, old, new, now)
        for passages in prepared:
            scoped.index.replace(tx, new.id, passages)
        if why:
            versions.explain(tx, scoped.index, why)
        return versions.get(tx, new.id).as_fact(now)


def prune(
    scoped: Scoped, stale_after: timedelta | None, max_facts: int | None, dry_run: bool
) -> list[Fact]:
    if stale_after is None and max_facts is None:
        raise InvalidInput("Give stale_after, max_facts or both.")
    now = scoped.now()
    cutoff = -NEVER if stale_after is None else now - checks.span(stale_after, "stale_after")
    most = checks.whole(limits.ID if max_facts is None else max_facts, "max_facts", 0, limits.ID)
    scoped.engine.last_used.flush(scoped.scope, wait=True)
    with scoped.read() if checks.flag(dry_run, "dry_run") else scoped.write() as tx:
        current = storage.facts.current(tx, now)
        loose = sorted((f.importance, f.last_used, f.id) for f in current if not f.pinned)
        stale = [id for _, referenced, id in loose if referenced <= cutoff]
        fresh = [id for _, referenced, id in loose if referenced > cutoff]
        ids = sorted(stale + fresh[: max(0, len(current) - len(stale) - most)])
        if not dry_run:
            versions.end(tx, ids, now)
        return facts.fetch(tx, ids, now)
