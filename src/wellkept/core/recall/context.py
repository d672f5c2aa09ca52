"""Chooses what goes into the prompt, within a budget.

`material` finds what could go in. Facts go in whole, in the order that `profile` gives. Of history,
`offers` orders what could be quoted and `companions` adds what a quotation needs. `block` takes
what fits.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from wellkept import limits
from wellkept.core import checks, included
from wellkept.core.engine import Scoped
from wellkept.core.recall import (
    excerpts,
    later_words,
    offers,
    profile,
    prompt,
    search,
)
from wellkept.core.recall.block import Block
from wellkept.core.recall.companions import Companions
from wellkept.core.recall.material import Material, Request, facts_among, gather
from wellkept.core.recall.profile import Claims
from wellkept.core.recall.prompt import Note
from wellkept.core.recall.updates import Updates
from wellkept.core.topics import PROMOTED
from wellkept.records import Context, Item
from wellkept.search.filters import Filter
from wellkept.storage.stored import NEVER

FACTS_SHARE = 2 / 3  # of the budget, when past messages bear on the query too
FIRST_FACTS = 4  # of the profile, ahead of the history that a question asks for
SHORTEST_QUOTE = 10  # in tokens
MISSES = 12  # offers that do not fit, after which the block counts as full


def request(
    query: str | None,
    budget: int,
    only: Filter,
    exclude: Iterable[int],
    relevant_only: bool,
    earlier: Iterable[str] = (),
) -> Request:
    """Check the arguments of `context`."""
    shown = frozenset(checks.item_id(id) for id in checks.several(exclude, "exclude"))
    return Request(
        checks.string("" if query is None else query, "query", limits.QUERY_CHARS).strip(),
        checks.whole(budget, "budget", 0, limits.BUDGET_TOKENS),
        replace(only, exclude=shown),
        relevant_only,
        earlier=tuple(
            checks.string(each, "earlier", limits.CONTENT_CHARS)
            for each in checks.several(earlier, "earlier")
        ),
    )


def build(scoped: Scoped, asked: Request) -> Context:
    found = gather(scoped, asked)
    facts, hits, sources = found.facts, found.history.hits, found.sources
    said = [*found.named.messages, *(hit.item for hit in found.history.by_user)]
    updates = sources.updates([*facts.top, *facts.wanted], said)
    block = Block(
        scoped.engine,
        asked.budget,
        asked.known,
        asked.query,
        found.history.repeats,
        sources.origins,
        updates,
        asked.only.exclude,
    )
    _fill(block, asked, found, updates)

    total = 0 if asked.relevant_only or asked.top_facts_shown else facts.total
    present = asked.only.as_of == NEVER  # or else `total` has counted the facts that have ended
    missing = {
        hit.item.id
        for hit in hits
        if hit.found.relevant and not block.is_told(hit)
        if not (found.is_personal and updates.is_outdated(hit.item.id, hit.item.text))
    }
    missing |= {f.id for f in facts.relevant if not total or (present and f.status == "past")}
    context = block.finish(total, missing)
    if asked.mark_used:
        used = [each.hit for each in facts.ranked if each.relevant and each.hit.id in context.ids]
        search.mark_referenced(scoped, used)
    return context


def _fill(block: Block, asked: Request, found: Material, updates: Updates) -> None:
    """Give each part its room. A question is answered by history, so there the profile waits."""
    budget, facts, history, claims = asked.budget, found.facts, found.history, found.facts.claims
    for_facts = max(round(budget * FACTS_SHARE), budget - history.allowance)
    fit = len(facts.top) == facts.total and block.holds([*claims.pinned, *claims.saved], for_facts)
    if asked.relevant_only or (asked.top_facts_shown and not fit):
        claims = Claims()
    elif asked.top_facts_shown:
        claims = Claims(claims.pinned, saved=claims.saved)

    block.take_facts([*claims.pinned, *(claims.saved if fit else ())], budget)
    first = [
        fact
        for place, fact in enumerate(facts.wanted)
        if found.is_personal or fact.source != PROMOTED or place < FIRST_FACTS
    ]
    block.take_facts(first, max(for_facts, block.used + budget // 6) if history.hits else budget)
    if history.recapped:
        history.recapped.quote(block, found.sources, budget)
    if found.is_personal:
        block.take_facts(claims.profile, min(block.used + profile.TOKENS, for_facts))
    for part in later_words.after(block.facts, history.by_user, found.sources, updates):
        block.quote([part], budget)
    found.named.quote(block, updates, budget)
    _quote(block, found, updates, budget)
    block.take_facts(facts.wanted, budget)
    if not found.is_personal:
        block.take_facts(claims.profile, block.used + profile.TOKENS)
    saved = {fact.id for fact in claims.saved}
    best = [fact for fact in facts_among(facts.ranked) if fact.id in saved]
    block.take_facts([*best, *claims.saved], budget)


def shortened(scoped: Scoped, items: Sequence[Item], query: str, size: int) -> list[str]:
    """Each item's text or, of a long one, the sentences that fit a query best."""
    cuts = _best_sentences(
        scoped, frozenset(i.id for i in items if len(i.text) > size), query, size
    )
    return [cuts.get(item.id) or limits.cut(item.text, size) for item in items]


def _best_sentences(scoped: Scoped, ids: frozenset[int], query: str, size: int) -> dict[int, str]:
    """By id, as many of an item's best sentences as fit in `size` characters, and at least one."""
    only, cuts = Filter(checks.KINDS, among=ids), {}
    for hit in excerpts.of_hits(search.search_joined(scoped, query, len(ids), only) if ids else []):
        order = hit.by_worth()
        sizes = accumulate(len(hit.sentences[at]) + 3 for at in order)
        cuts[hit.item.id] = hit.quotation(order[: max(1, sum(s <= size for s in sizes))])
    return cuts


def quote(scoped: Scoped, items: Sequence[Item], query: str | None) -> str:
    """Items as a block. With a query, a long one is cut to the sentences that fit it best."""
    long = frozenset(i.id for i in items if i.kind != "fact" and len(i.text) > prompt.EXCERPT_CHARS)
    cuts = _best_sentences(scoped, long, query, prompt.EXCERPT_CHARS) if query else {}
    origins = included.origins(scoped, [item.id for item in items])
    notes = [Note(item, cuts.get(item.id), origin=origins.get(item.id)) for item in items]
    text, engine = prompt.render(notes, 0, scoped.clock.timezone), scoped.engine
    if items and engine.meter.is_on:  # a caller's own counter may be slow
        engine.meter.add(recalled_blocks=1, recalled_tokens=engine.count_tokens(text))
    return text


def _quote(block: Block, found: Material, updates: Updates, most: int) -> None:
    """Take the worthiest offers, each with what it needs, until they or the room run out.

    What is outdated is of no use to a personal request, and is left out of it.
    """
    hits, for_messages = found.history.hits, block.used + found.history.allowance
    companions, misses = Companions(hits, found.sources.fetch(Companions.wanted(hits))), 0
    for offer in offers.ranked(hits, most, found.now):
        hit, chosen = offer.hit, offer.sentences
        if found.is_personal:
            chosen = [n for n in chosen if not updates.is_outdated(hit.item.id, hit.sentences[n])]
        room = for_messages if hit.item.kind == "message" else most
        if not (chosen := companions.worth_saying(hit, chosen)):
            continue
        if block.quote([(hit, chosen), *companions.needed(hit, chosen)], room):
            for part in companions.welcome(hit):
                block.quote([part, *companions.needed(part[0], part[1])], room)
        elif (misses := misses + 1) == MISSES or most - block.used < SHORTEST_QUOTE:
            return
