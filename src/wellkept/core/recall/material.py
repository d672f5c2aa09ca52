"""Finds all that a block could hold, before any of it is given room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from wellkept import limits
from wellkept.core.engine import Scoped
from wellkept.core.recall import excerpts, follow_ups, persons, profile, prompt, recap, relevance
from wellkept.core.recall.excerpts import Scored
from wellkept.core.recall.profile import Claims
from wellkept.core.recall.prompt import Note
from wellkept.core.recall.repeats import Repeats
from wellkept.core.recall.sources import Sources
from wellkept.records import Fact, Message
from wellkept.search.filters import Filter
from wellkept.search.index import Found
from wellkept.search.query import Query
from wellkept.search.small_talk import is_small_talk

SHORTEST_LINE = 3  # in tokens by any count, which bounds how many facts can fit
# About as many hits are looked at as could fit if all were this short, by the caller's count.
SHORT_LINE = "- user: We should probably leave before the traffic starts (#4)"
LEAST_HITS, MOST_HITS = 30, 400


@dataclass(frozen=True)
class Request:
    """What a block is for. `known` is text that the model sees anyway."""

    query: str
    budget: int
    only: Filter
    relevant_only: bool = False
    top_facts_shown: bool = False  # so unless all other facts fit, only the relevant ones follow
    known: str = ""
    mark_used: bool = True
    earlier: tuple[str, ...] = ()  # the turns just before the query, oldest first


@dataclass(frozen=True)
class HistoryFound:
    """What could be quoted, and the tokens that the messages among it deserve.

    `by_user` has the user's turns among the hits, even where they deserve none.
    """

    hits: list[Scored]
    by_user: list[Scored]
    allowance: int
    repeats: Repeats
    recapped: recap.Recap | None


@dataclass(frozen=True)
class FactsFound:
    """`top` holds the first of the `total` facts, and `wanted` those that the request needs."""

    top: list[Fact]
    total: int
    claims: Claims
    ranked: list[Found]
    relevant: list[Fact]
    wanted: list[Fact]


@dataclass(frozen=True)
class Material:
    sources: Sources
    now: datetime
    is_personal: bool
    named: persons.Subject
    history: HistoryFound
    facts: FactsFound


def gather(scoped: Scoped, asked: Request) -> Material:
    sources, most = Sources(scoped, asked.only), asked.budget // SHORTEST_LINE + 1
    with_facts = "fact" in asked.only.kinds
    top, total = sources.top_facts(most) if with_facts else ([], 0)
    query = None
    if _needs_search(scoped, sources, asked, top, total):
        query = follow_ups.parse(scoped, asked.query, asked.earlier)
    line = max(scoped.engine.count_tokens(SHORT_LINE), 1)
    k = min(max(asked.budget // line, LEAST_HITS), MOST_HITS)
    k += min(total, k)  # so that facts do not crowd out the rest
    ranked = found = sources.search(query, k) if query else []
    named = persons.subject(scoped, sources, query, found, asked.only)
    history = _history(scoped, asked, query, [f for f in found if f.hit.id not in named.others])

    if query and total and len(found) >= k:  # some facts may have been crowded out all the same
        ranked = sources.search_facts(query, min(most // 4 + 1, limits.K))
    relevant = named.without_others(facts_among(each for each in ranked if each.relevant))
    claims = named.narrowed(profile.claims(sources, top, query, limited=bool(asked.query)))
    is_personal = profile.is_personal(query)
    wanted = sources.open_facts(most) if with_facts and profile.is_agenda(query) else []
    wanted += [*named.facts, *relevant, *(claims.called_for if is_personal else ())]
    facts = FactsFound(top, total, claims, ranked, relevant, wanted)
    return Material(sources, scoped.clock.local(scoped.now()), is_personal, named, history, facts)


def facts_among(found: Iterable[Found]) -> list[Fact]:
    return [each.hit.item for each in found if isinstance(each.hit.item, Fact)]


def _needs_search(
    scoped: Scoped, sources: Sources, asked: Request, top: Sequence[Fact], total: int
) -> bool:
    """Nothing is embedded for small talk, or if the block holds all facts whatever is asked."""
    if not asked.query or is_small_talk(asked.query):
        return False
    if asked.only.kinds != ("fact",) or asked.relevant_only:
        return True
    claims = profile.claims(sources, top, None, limited=True)
    if len(claims.pinned) + len(claims.saved) < total:
        return True
    text = prompt.render(map(Note, top), 0, scoped.clock.timezone)
    return scoped.engine.count_tokens(text) > asked.budget


def _history(
    scoped: Scoped, asked: Request, query: Query | None, found: list[Found]
) -> HistoryFound:
    """Messages are judged together. Other kinds must each be relevant."""
    repeats = Repeats([each for each in found if each.hit.kind != "fact"])
    quotable = [f for f in repeats.distinct if f.relevant or isinstance(f.hit.item, Message)]
    hits = excerpts.of_hits(quotable)
    recapped = recap.find(scoped, asked.query, query, hits, asked.only)
    messages = [hit for hit in hits if hit.item.kind == "message"]
    by_user = [hit for hit in messages if hit.by_user]
    if recapped and not recapped.by_subject:  # what resembles the question is not its answer
        messages = []
    allowance = relevance.allowance(messages, asked.budget)
    hits = [hit for hit in hits if allowance or hit.item.kind != "message"]
    return HistoryFound(hits, by_user, allowance, repeats, recapped)
