"""Search within one scope."""

from collections.abc import Iterable

from wellkept import limits
from wellkept.core import checks, timeline
from wellkept.core.clock import When
from wellkept.core.engine import Scoped
from wellkept.errors import InvalidInput
from wellkept.records import Fact, Hit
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
    among = None
    section, source = (
        checks.optional_name(section, "section"),
        checks.optional_name(source, "source"),
    )
    if section or source:
        with scoped.read() as tx:
            among = frozenset(items.filed_under(tx, section, source))
    return Filter(checks.kinds(kinds), labels, *clock.period(since, until), moment, among)


def recall(scoped: Scoped, query: str, k: int, only: Filter, mark_used: bool = True) -> list[Hit]:
    """Search, and note that the facts which were found are still in use."""
    k = checks.whole(k, "k", 1, limits.K)
    hits = [found.hit for found in search(scoped, query, k, only)]
    if checks.flag(mark_used, "mark_used"):
        mark_referenced(scoped, [hit.id for hit in hits if hit.kind == "fact"])
    return hits


def search(
    scoped: Scoped, query: str | Query, k: int, only: Filter, *, current_only: bool = False
) -> list[Found]:
    """The best matches. Facts that are past or upcoming are among them if the query asks."""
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


def mark_referenced(scoped: Scoped, fact_ids: list[int]) -> None:
    if fact_ids:
        with scoped.read() as tx:
            scoped.engine.references.note(tx, scoped.scope, fact_ids, scoped.now())
        scoped.engine.references.flush(scoped.scope)
