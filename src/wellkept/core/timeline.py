"""Search beyond the present: which past and upcoming facts a query asks for.

A query asks for one by its time ("Where did I live in March?") or by its words: those of the reason
why it ended, or of a plan. Any other query gets current facts only.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from wellkept.core.engine import Scoped
from wellkept.records import Fact
from wellkept.search.analysis import terms_of
from wellkept.search.filters import Filter
from wellkept.search.index import Found
from wellkept.search.query import Query
from wellkept.storage import facts, items
from wellkept.storage.stored import NEVER, StoredItem

SPARE = 10  # hits beyond `k`, so that the versions of one fact are seen together
LATELY = (
    32 * 86_400 * 10**6
)  # "this week" and "this month" ask about now, and "since 2020" does not

_PAST = re.compile(
    r"\b(?:(?<!\bis )(?<!\bbe )(?<!\bare )used to|previous(?:ly)?|former(?:ly)?|originally"
    r"|in the past|(?:did|was|were|had)\b[^.?!]{0,80}\b(?:use to|before|earlier|prior to))\b",
    re.IGNORECASE,
)
_FUTURE = re.compile(
    r"\b(?:will (?!you)|going to|upcoming|next (?:week|month|year)|when (?:do|does|am|is|are))\b",
    re.IGNORECASE,
)
_WHY = re.compile(r"\b(?:why|reasons?|what happened)\b", re.IGNORECASE)


def search(scoped: Scoped, query: Query, k: int, only: Filter) -> list[Found]:
    """The `k` best matches, with the past and upcoming facts that the query asks for."""
    now = scoped.now()
    with scoped.read() as tx:
        periods = _periods(query, now)
        then = frozenset(id for each in periods for id in facts.true_during(tx, *each, now))
        also = then.union(facts.explained_or_upcoming(tx, now))
    if not also:
        return scoped.index.search(scoped.scope, query, k, only, now)

    wanted = k + SPARE
    found = scoped.index.search(scoped.scope, query, wanted, replace(only, also=also), now)
    kept = _sifted(scoped, query, found, then, now)
    if len(kept) < k and len(found) == wanted:  # what was not asked for crowded out the rest
        also &= {each.hit.id for each in kept}
        found = scoped.index.search(scoped.scope, query, wanted, replace(only, also=also), now)
        kept = _sifted(scoped, query, found, then, now)
    return kept[:k]


def _periods(query: Query, now: int) -> Iterator[tuple[int, int]]:
    """The times other than the present that a query asks about."""
    named = [readings[0] for readings in query.times]
    if _FUTURE.search(query.text):
        yield from [(start, end) for start, end in named if end > now] or [(now, NEVER)]
    elif named:
        yield from ((start, end) for start, end in named if not now - LATELY < start <= now < end)
    elif _PAST.search(query.text):
        yield -NEVER, now


def _sifted(
    scoped: Scoped, query: Query, found: Sequence[Found], then: Collection[int], now: int
) -> list[Found]:
    """The hits, less the past and upcoming facts that were not asked for, best first."""
    hits = {each.hit.id: each for each in found}
    statuses = {id: f.hit.item.status for id, f in hits.items() if isinstance(f.hit.item, Fact)}
    if not (others := {id for id, status in statuses.items() if status != "current"}):
        return list(found)
    with scoped.read() as tx:
        stored = items.get(tx, statuses)
        versions = [fact for fact in stored if fact.id in others]
        current = {f.lineage: f for f in facts.current_in(tx, {v.lineage for v in versions}, now)}
    answers = [fact for fact in stored if fact.id not in others and hits[fact.id].relevant]

    kept = [each for each in found if each.hit.id not in others]
    for version in versions:
        hit, today = hits[version.id], current.get(version.lineage)
        if version.id in then or (hit.relevant and _is_named(query, version, today, answers)):
            kept.append(_ahead_of(hit, hits.get(today.id) if today else None))
    return sorted(kept, key=lambda each: -each.hit.score)


def _is_named(
    query: Query, version: StoredItem, today: StoredItem | None, answers: Sequence[StoredItem]
) -> bool:
    """Whether a query is about this version, and not about the current one or another answer."""
    if version.reason and _WHY.search(query.text):
        return True
    if today is None:
        shared = _terms(version).intersection(query.terms)
        return not any(shared <= _terms(answer) for answer in answers)
    # Two versions may word one topic differently, so only names, numbers and the reason count.
    names = [word for word in version.text.split()[1:] if not word.islower()]
    own = terms_of(" ".join([*names, version.reason or ""])) - _terms(today)
    return not own.isdisjoint(query.terms)


def _ahead_of(version: Found, current: Found | None) -> Found:
    """The version that was asked for, ranked just above the current one."""
    if current is None:
        return version
    hit, lift = version.hit, max(0.0, current.hit.score - version.hit.score + 0.01)
    signals = hit.signals | {"date": hit.signals.get("date", 0.0) + lift}
    lifted = replace(hit, score=sum(signals.values()), signals=signals)
    return replace(version, hit=lifted, relevant=version.relevant or current.relevant)


def _terms(fact: StoredItem) -> frozenset[int]:
    return terms_of(" ".join(filter(None, (fact.key, fact.text, fact.reason))))
