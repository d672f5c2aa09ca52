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
from wellkept.text.translation import in_english

SPARE = 10  # hits beyond `k`, so that the versions of one fact are seen together
# "This week" and "this month" ask about the present, and "since 2020" does not.
LATELY = 32 * 86_400 * 10**6

_PAST = re.compile(
    r"\b(?:(?<!\bis )(?<!\bbe )(?<!\bare )used to|previous(?:ly)?|former(?:ly)?|originally"
    r"|(?:my|our) old|in the past"
    r"|(?:did|was|were|had)\b[^.?!]{0,80}\b(?:use to|before|earlier|prior to))\b",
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

    def best(also: frozenset[int]) -> list[Found]:
        found = scoped.index.search(scoped.scope, query, k + SPARE, replace(only, also=also), now)
        return _judged_by_subject(scoped, query, found, then, now)

    kept = _sifted(scoped, query, found := best(also), then, now)
    if len(kept) < k and len(found) == k + SPARE:  # what was not asked for crowded out the rest
        kept = _sifted(scoped, query, best(also & {each.hit.id for each in kept}), then, now)
    return kept[:k]


def _periods(query: Query, now: int) -> Iterator[tuple[int, int]]:
    """The times other than the present that a query asks about."""
    named = [readings[0] for readings in query.times]
    if _FUTURE.search(in_english(query.text)):
        yield from [(start, end) for start, end in named if end > now] or [(now, NEVER)]
    elif _PAST.search(in_english(query.undated)):  # which leaves out "the day before yesterday"
        yield -NEVER, min([now, *(end for _, end in named)])
    else:
        yield from ((start, end) for start, end in named if not now - LATELY < start <= now < end)


def _judged_by_subject(
    scoped: Scoped, query: Query, found: list[Found], then: frozenset[int], now: int
) -> list[Found]:
    """The hits, with the relevance of facts judged by the query less its date.

    A version that held in March does not say "March", and the word hides how well the rest fits.
    """
    ids = frozenset(each.hit.id for each in found if each.hit.kind == "fact")
    if then.isdisjoint(ids) or not query.times or query.only_a_date:
        return found
    subject = scoped.index.parse(scoped.scope, query.undated, scoped.clock.local(now))
    only = Filter(("fact",), among=ids, also=ids)
    again = scoped.index.search(scoped.scope, subject, len(ids), only, now)
    relevant = {each.hit.id for each in again if each.relevant}
    return [replace(each, relevant=each.relevant or each.hit.id in relevant) for each in found]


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
    dated = max(_date_share(each) for each in found)
    for version in versions:
        hit, today = hits[version.id], current.get(version.lineage)
        rival = hits.get(today.id) if today else None
        if version.id not in then:
            if hit.relevant and _is_named(query, version, today, answers):
                kept.append(_lifted(hit, 0, rival))
        elif hit.relevant or (rival and rival.relevant):
            # To have held at the time counts for as much as to be dated then.
            kept.append(_lifted(replace(hit, relevant=True), dated - _date_share(hit), rival))
        elif rival and query.times:
            kept.append(_lifted(hit, 0, rival))
    return sorted(kept, key=lambda each: -each.hit.score)


def _is_named(
    query: Query, version: StoredItem, today: StoredItem | None, answers: Sequence[StoredItem]
) -> bool:
    """Whether a query is about this version, and not about the current one or another answer."""
    if version.reason and _WHY.search(in_english(query.text)):
        return True
    if today is None:
        shared = _terms(version).intersection(query.terms)
        return not any(shared <= _terms(answer) for answer in answers)
    # Two versions may word one topic differently, so only names, numbers and the reason count.
    names = [word for word in version.text.split()[1:] if not word.islower()]
    own = terms_of(" ".join([*names, version.reason or ""])) - _terms(today)
    return not own.isdisjoint(query.terms)


def _lifted(version: Found, lift: float, current: Found | None) -> Found:
    """A version with its score raised by this much, and at least to above the current one's."""
    hit = version.hit
    lift = max(lift, current.hit.score - hit.score + 0.01) if current else lift
    signals = hit.signals | {"date": _date_share(version) + lift}
    return replace(version, hit=replace(hit, score=sum(signals.values()), signals=signals))


def _date_share(found: Found) -> float:
    return found.hit.signals.get("date", 0.0)


def _terms(fact: StoredItem) -> frozenset[int]:
    return terms_of(" ".join(filter(None, (fact.key, fact.text, fact.reason))))
