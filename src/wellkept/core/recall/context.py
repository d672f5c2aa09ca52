"""Chooses what goes into the prompt, within a budget.

Facts go in whole. Of the other kinds, `repeats` folds copies, `excerpts` scores each sentence,
`relevance` says whether messages are called for, `offers` orders what could be quoted, `companions`
adds what a quotation needs, and `block` takes what fits.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from wellkept import limits
from wellkept.core import checks, included
from wellkept.core.engine import Scoped
from wellkept.core.recall import excerpts, offers, prompt, relevance, search
from wellkept.core.recall.block import Block
from wellkept.core.recall.companions import Companions
from wellkept.core.recall.excerpts import Scored
from wellkept.core.recall.prompt import Note
from wellkept.core.recall.reading import Reading
from wellkept.core.recall.repeats import Repeats
from wellkept.records import Context, Fact, Item, Message
from wellkept.search.filters import Filter
from wellkept.search.index import Found
from wellkept.search.query import Query
from wellkept.search.small_talk import is_small_talk
from wellkept.storage.stored import NEVER

SHORTEST_LINE = 3  # in tokens by any count, which bounds how many facts can fit
TOKENS_A_HIT = 16  # about as many hits are looked at as could fit if all were short
LEAST_HITS, MOST_HITS = 30, 400
FACTS_SHARE = 2 / 3  # of the budget, when past messages bear on the query too
SHORTEST_QUOTE = 10  # in tokens
MISSES = 12  # offers that do not fit, after which the block counts as full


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


def request(
    query: str | None,
    budget: int,
    only: Filter,
    exclude: Iterable[int],
    relevant_only: bool,
) -> Request:
    """Check the arguments of `context`."""
    shown = frozenset(checks.item_id(id) for id in checks.several(exclude, "exclude"))
    return Request(
        checks.string("" if query is None else query, "query", limits.QUERY_CHARS).strip(),
        checks.whole(budget, "budget", 0, limits.BUDGET_TOKENS),
        replace(only, exclude=shown),
        relevant_only,
    )


def build(scoped: Scoped, asked: Request) -> Context:
    budget, only, most = asked.budget, asked.only, asked.budget // SHORTEST_LINE + 1
    reading = Reading(scoped, only)
    facts: list[Fact] = []
    total = 0
    if "fact" in only.kinds and not asked.relevant_only:
        facts, total = reading.top_facts(most)

    has_subject = bool(asked.query) and not is_small_talk(asked.query)
    searches = has_subject and (only.kinds != ("fact",) or asked.relevant_only)
    query = search.parse(scoped, asked.query) if searches else asked.query
    k = min(max(budget // TOKENS_A_HIT, LEAST_HITS), MOST_HITS)
    k += min(total, k)  # so that facts do not crowd out the rest
    found = reading.search(query, k) if isinstance(query, Query) else []
    repeats = Repeats([each for each in found if each.hit.kind != "fact"])
    hits = _worth_quoting(repeats.distinct)
    for_messages = relevance.allowance([hit for hit in hits if hit.item.kind == "message"], budget)
    hits = [hit for hit in hits if for_messages or hit.item.kind != "message"]

    block = Block(scoped.engine, budget, asked.known, asked.query, repeats, reading.origins)
    for_facts = round(budget * FACTS_SHARE) if for_messages == budget else budget
    if len(facts) == total and block.take_all(facts, for_facts):
        ranked = found
    else:
        if asked.top_facts_shown:
            facts, total = [], 0
        block.take_facts((fact for fact in facts if fact.pinned), budget)
        ranked = reading.search_facts(query, min(most // 4 + 1, limits.K)) if has_subject else []
    relevant = _facts(each for each in ranked if each.relevant)
    block.take_facts(relevant, max(for_facts, block.used + budget // 6) if hits else budget)
    _quote(reading, block, hits, budget, block.used + for_messages)
    block.take_facts([*relevant, *(_facts(ranked) if facts else ()), *facts], budget)

    wanted = {hit.item.id for hit in hits if hit.found.relevant and not block.is_told(hit)}
    present = only.as_of == NEVER  # or else `total` has counted the facts that have ended since
    wanted |= {fact.id for fact in relevant if not total or (present and fact.status == "past")}
    context = block.finish(total, wanted)
    if asked.mark_used:
        search.mark_referenced(
            scoped, [f.hit for f in ranked if f.relevant and f.hit.id in context.ids]
        )
    return context


def quote(scoped: Scoped, items: Sequence[Item], query: str | None) -> str:
    """Items as a block. With a query, a long one is cut to the sentences that fit it best."""
    long = frozenset(i.id for i in items if i.kind != "fact" and len(i.text) > prompt.EXCERPT_CHARS)
    cuts = {}
    if query and long:
        only = Filter(("log", "message", "document"), among=long)
        for hit in excerpts.of_hits(search.search_joined(scoped, query, len(long), only)):
            order = hit.by_worth()
            sizes = accumulate(len(hit.sentences[at]) + 3 for at in order)
            cuts[hit.item.id] = hit.quotation(
                order[: sum(s <= prompt.EXCERPT_CHARS for s in sizes)]
            )
    origins = included.origins(scoped, [item.id for item in items])
    notes = [Note(item, cuts.get(item.id), origin=origins.get(item.id)) for item in items]
    text, engine = prompt.render(notes, 0, scoped.clock.timezone), scoped.engine
    if items and engine.meter.is_on:  # a caller's own counter may be slow
        engine.meter.add(recalled_blocks=1, recalled_tokens=engine.count_tokens(text))
    return text


def _facts(found: Iterable[Found]) -> list[Fact]:
    return [each.hit.item for each in found if isinstance(each.hit.item, Fact)]


def _worth_quoting(found: Sequence[Found]) -> list[Scored]:
    """Messages are judged together, later. Other kinds must each be relevant."""
    return excerpts.of_hits([f for f in found if f.relevant or isinstance(f.hit.item, Message)])


def _quote(
    reading: Reading, block: Block, hits: Sequence[Scored], most: int, for_messages: int
) -> None:
    """Take the worthiest offers, each with what it needs, until the block is full."""
    companions, misses = Companions(hits, reading.fetch(Companions.wanted(hits))), 0
    for offer in offers.ranked(hits):
        hit = offer.hit
        room = for_messages if hit.item.kind == "message" else most
        if block.quote([(hit, offer.sentences), *companions.needed(hit, offer.sentences)], room):
            for part in companions.welcome(hit, offer.sentences):
                block.quote([part, *companions.needed(part[0], part[1])], room)
        elif (misses := misses + 1) == MISSES or most - block.used < SHORTEST_QUOTE:
            return
