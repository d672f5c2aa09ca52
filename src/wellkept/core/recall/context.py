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
from wellkept.core.recall import (
    excerpts,
    follow_ups,
    offers,
    persons,
    profile,
    prompt,
    recap,
    relevance,
    search,
)
from wellkept.core.recall.block import Block
from wellkept.core.recall.companions import Companions
from wellkept.core.recall.excerpts import Scored
from wellkept.core.recall.profile import Claims
from wellkept.core.recall.prompt import Note
from wellkept.core.recall.repeats import Repeats
from wellkept.core.recall.sources import Sources
from wellkept.core.recall.updates import Updates
from wellkept.core.topics import PROMOTED
from wellkept.records import Context, Fact, Item, Message
from wellkept.search.filters import Filter
from wellkept.search.index import Found
from wellkept.search.small_talk import is_small_talk
from wellkept.storage.stored import NEVER

SHORTEST_LINE = 3  # in tokens by any count, which bounds how many facts can fit
TOKENS_A_HIT = 16  # about as many hits are looked at as could fit if all were short
LEAST_HITS, MOST_HITS = 30, 400
FACTS_SHARE = 2 / 3  # of the budget, when past messages bear on the query too
FIRST_FACTS = 4  # of the profile, ahead of the history that a question asks for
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
    earlier: tuple[str, ...] = ()  # the turns just before the query, oldest first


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
    budget, only, sources = asked.budget, asked.only, Sources(scoped, asked.only)
    most, with_facts = budget // SHORTEST_LINE + 1, "fact" in only.kinds
    facts, total = sources.top_facts(most) if with_facts else ([], 0)
    has_subject = bool(asked.query) and not is_small_talk(asked.query)
    if only.kinds == ("fact",) and not asked.relevant_only and len(facts) == total:
        has_subject = has_subject and not _all_go_in(scoped, sources, facts, budget)
    query = follow_ups.parse(scoped, asked.query, asked.earlier) if has_subject else None
    k = min(max(budget // TOKENS_A_HIT, LEAST_HITS), MOST_HITS)
    k += min(total, k)  # so that facts do not crowd out the rest
    found = sources.search(query, k) if query else []
    named = persons.subject(scoped, sources, query, found, only)

    repeats = Repeats([f for f in found if f.hit.kind != "fact" and f.hit.id not in named.others])
    hits = _worth_quoting(repeats.distinct)
    recapped = recap.find(scoped, asked.query, query, hits, only)
    if recapped and not recapped.by_subject:  # what resembles the question is not its answer
        hits = [hit for hit in hits if hit.item.kind != "message"]
    for_messages = relevance.allowance([hit for hit in hits if hit.item.kind == "message"], budget)
    hits = [hit for hit in hits if for_messages or hit.item.kind != "message"]

    ranked = found
    if query and total and len(found) >= k:  # some facts may have been crowded out all the same
        ranked = sources.search_facts(query, min(most // 4 + 1, limits.K))
    relevant = named.without_others(_facts(each for each in ranked if each.relevant))
    claims = named.narrowed(profile.claims(sources, facts, query, limited=bool(asked.query)))
    wanted = [*(sources.open_facts(most) if with_facts and profile.is_agenda(query) else ())]
    # A question about the past is answered by history, so the profile waits for its room.
    is_personal = profile.is_personal(query)
    wanted += [*named.facts, *relevant, *(claims.called_for if is_personal else ())]
    said = [*named.messages, *(hit.item for hit in hits if hit.by_user)]
    updates = sources.updates([*facts, *wanted], said)
    block = Block(
        scoped.engine,
        budget,
        asked.known,
        asked.query,
        repeats,
        sources.origins,
        updates,
        only.exclude,
    )

    for_facts = round(budget * FACTS_SHARE) if for_messages == budget else budget
    fit = len(facts) == total and block.holds([*claims.pinned, *claims.saved], for_facts)
    if asked.relevant_only or (asked.top_facts_shown and not fit):
        claims, total = Claims(), 0
    elif asked.top_facts_shown:
        claims, total = Claims(claims.pinned, saved=claims.saved), 0
    block.take_facts([*claims.pinned, *(claims.saved if fit else ())], budget)
    first = [f for f in wanted if is_personal or f.source != PROMOTED or f in wanted[:FIRST_FACTS]]
    block.take_facts(first, max(for_facts, block.used + budget // 6) if hits else budget)
    if recapped:
        recapped.quote(block, sources, budget)
    if is_personal:
        block.take_facts(claims.profile, min(block.used + profile.TOKENS, for_facts))
    named.quote(block, updates, budget)
    _quote(
        sources, block, hits, updates if is_personal else None, budget, block.used + for_messages
    )
    block.take_facts(wanted, budget)
    if not is_personal:
        block.take_facts(claims.profile, block.used + profile.TOKENS)
    saved = {fact.id for fact in claims.saved}
    block.take_facts([*(f for f in _facts(ranked) if f.id in saved), *claims.saved], budget)

    missing = {hit.item.id for hit in hits if hit.found.relevant and not block.is_told(hit)}
    present = only.as_of == NEVER  # or else `total` has counted the facts that have ended since
    missing |= {fact.id for fact in relevant if not total or (present and fact.status == "past")}
    context = block.finish(total, missing)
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


def _all_go_in(scoped: Scoped, sources: Sources, facts: Sequence[Fact], budget: int) -> bool:
    """Whether the block holds these facts whatever is asked, so that nothing need be embedded."""
    claims = profile.claims(sources, facts, None, limited=True)
    text = prompt.render(map(Note, facts), 0, scoped.clock.timezone)
    is_unlimited = len(claims.pinned) + len(claims.saved) == len(facts)
    return is_unlimited and scoped.engine.count_tokens(text) <= budget


def _facts(found: Iterable[Found]) -> list[Fact]:
    return [each.hit.item for each in found if isinstance(each.hit.item, Fact)]


def _worth_quoting(found: Sequence[Found]) -> list[Scored]:
    """Messages are judged together, later. Other kinds must each be relevant."""
    return excerpts.of_hits([f for f in found if f.relevant or isinstance(f.hit.item, Message)])


def _quote(
    sources: Sources,
    block: Block,
    hits: Sequence[Scored],
    current: Updates | None,
    most: int,
    for_messages: int,
) -> None:
    """Take the worthiest offers, each with what it needs, until the block is full.

    With `current`, what it knows to be outdated is left out.
    """
    companions, misses = Companions(hits, sources.fetch(Companions.wanted(hits))), 0
    for offer in offers.ranked(hits):
        hit = offer.hit
        if current and any(
            current.is_outdated(hit.item.id, hit.sentences[at]) for at in offer.sentences
        ):
            continue
        room = for_messages if hit.item.kind == "message" else most
        if not (chosen := companions.worth_saying(hit, offer.sentences)):
            continue
        if block.quote([(hit, chosen), *companions.needed(hit, chosen)], room):
            for part in companions.welcome(hit):
                block.quote([part, *companions.needed(part[0], part[1])], room)
        elif (misses := misses + 1) == MISSES or most - block.used < SHORTEST_QUOTE:
            return
