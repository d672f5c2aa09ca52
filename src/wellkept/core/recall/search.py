"""Search within a scope, and in those that are read with it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

from wellkept import limits
from wellkept.core import checks, included
from wellkept.core.clock import When
from wellkept.core.engine import Scoped
from wellkept.core.recall import timeline
from wellkept.errors import InvalidInput
from wellkept.records import Fact, Hit
from wellkept.search.background import Background
from wellkept.search.filters import Filter
from wellkept.search.index import Found
from wellkept.search.labels import Labels
from wellkept.search.query import Query
from wellkept.storage import items
from wellkept.storage.stored import NEVER


def filter_of(
    scoped: Scoped,
    kinds: Iterable[str],
    labels: Labels,
    since: When | None,
    until: When | None,
    as_of: When | None,
    section: str | None = None,
    source: str | None = None,
) -> Filter:
    """Check the filters of `recall`."""
    clock = scoped.clock
    moment = clock.last(as_of, "as_of", NEVER)
    if moment > clock.start(as_of, "as_of", NEVER):
        moment -= 1  # a day is read just before its end, so a fact that lasts until then holds
    among: frozenset[int] | None = None
    section, source = (
        checks.optional_name(section, "section"),
        checks.optional_name(source, "source"),
    )
    if section or source:
        with scoped.read() as tx:
            filed = [items.filed_under(tx, section, source) for _ in included.visit(tx, scoped)]
        among = frozenset().union(*filed)
    return Filter(checks.kinds(kinds), labels, *clock.period(since, until), moment, among)


def recall(scoped: Scoped, query: str, k: int, only: Filter, mark_used: bool = True) -> list[Hit]:
    """Search, and note that the facts which were found are still in use."""
    k = checks.whole(k, "k", 1, limits.K)
    hits = [found.hit for found in search_joined(scoped, query, k, only)]
    if checks.flag(mark_used, "mark_used"):
        mark_referenced(scoped, hits)
    return hits


def search_joined(scoped: Scoped, query: str | Query, k: int, only: Filter) -> list[Found]:
    """The best matches of all the scopes, each with its origin. Of equals, the user's own lead."""
    if not scoped.included:
        return search(scoped, query, k, only)
    parsed = query if isinstance(query, Query) else parse(scoped, query)
    parts = list(included.parts(scoped))
    parsed = replace(parsed, background=_common_background([p for _, p in parts], parsed, only))
    found = [
        replace(each, hit=replace(each.hit, origin=origin)) if origin else each
        for origin, part in parts
        for each in search(part, parsed, k, only)
    ]
    return sorted(found, key=lambda each: -each.hit.score)[:k]


def _common_background(parts: Sequence[Scoped], query: Query, only: Filter) -> Background | None:
    """Return what makes scores comparable between scopes, if several have anything to search."""

    def background(part: Scoped) -> Background | None:
        return part.index.background(part.scope, query, only, part.now())

    *others, last = parts
    found = list(filter(None, map(background, others)))
    if found and (of_last := background(last)):
        found.append(of_last)
    return reduce(add, found) if len(found) > 1 else None


def search(
    scoped: Scoped, query: str | Query, k: int, only: Filter, *, current_only: bool = False
) -> list[Found]:
    """The scope's best matches. Past or upcoming facts are among them if the query asks."""
    parsed = query if isinstance(query, Query) else parse(scoped, query)
    if current_only or "fact" not in only.kinds or only.as_of != NEVER:
        return scoped.index.search(scoped.scope, parsed, k, only, scoped.now())
    return timeline.search(scoped, parsed, k, only)


def parse(scoped: Scoped, query: str) -> Query:
    query = checks.text(query, "query", limits.QUERY_CHARS)
    return scoped.index.parse(scoped.scope, query, scoped.clock.local(scoped.now()))


def related(scoped: Scoped, id: int, k: int) -> list[Fact]:
    if not isinstance(fact := scoped.get(id), Fact):
        raise InvalidInput(f"{id} is a {fact.kind}, and only facts have related facts.")
    k = checks.whole(k, "k", 1, limits.K)
    found = scoped.index.related(scoped.scope, fact.id, k, Filter(("fact",)), scoped.now())
    return [item for item in found if isinstance(item, Fact)]


def mark_referenced(scoped: Scoped, hits: Sequence[Hit]) -> None:
    """Note that the facts among these were used."""
    for origin, part in included.parts(scoped):
        if ids := [hit.id for hit in hits if hit.kind == "fact" and hit.origin == origin]:
            with part.read() as tx:
                part.engine.last_used.note(tx, part.scope, ids, part.now())
            part.engine.last_used.flush(part.scope)
