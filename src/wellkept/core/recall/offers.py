"""What to quote of the hits, in the order in which it deserves the budget.

An offer is some sentences of one item. Its worth is the chance that the request needs them, over
their length. The ranker was fitted so that scores are log odds, and the chances add up to 1. So
the further a few hits lead, the less the others are worth, and the sooner quoting stops.

The numbers were chosen on the tuning halves of `benchmarks/prompt.py` and `benchmarks/profile.py`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from typing import TypeVar

from wellkept.core.recall import prompt, relevance
from wellkept.core.recall.excerpts import Scored
from wellkept.core.recall.repeats import shape
from wellkept.records import Message

Key = TypeVar("Key")
Part = tuple[Scored, Sequence[int]]

# The best hit may only echo the request, so it counts as no more than this far ahead of the fifth.
MOST_LEAD, FIFTH = 4, 4
BY_SCORE = 0.9  # what a point of score adds to the logarithm of a hit's chance
STATEMENT_BY_SCORE, STATEMENT_BY_FIT = 0.35, 14
LASTING = 5  # so many times more does help need a statement that tells of a taste, rule or change
FRESH, FRESH_FOR = 5, timedelta(days=14)  # and more again if it has just been said
LEAST_WORTH, USUAL_BUDGET = 2e-5, 1000  # a larger budget also takes what is worth less
OPEN_ENDED = 0.1  # of that for help and remarks, which no one hit settles
REST = 0.05  # the share of a hit's use that lies outside its better half
LINE_CHARS = 50  # what a line costs besides its sentences: speaker, id and a share of a date
SHORT_CHARS = 100  # a shorter message is quoted whole
LONG_CHARS = 320  # if half of a text is longer, its best sentence is also offered alone
SERIES = 2  # of texts that differ only in their figures, those after this many count for little
# The share of the chance that goes to what users said of themselves, by the kind of request.
FOR_QUESTION, FOR_HELP, FOR_REMARK = 0.06, 0.75, 0.35


@dataclass(frozen=True, slots=True)
class Offer:
    hit: Scored
    sentences: Sequence[int]
    chance: float

    @property
    def worth(self) -> float:
        chars = sum(len(self.hit.sentences[at]) for at in self.sentences)
        return self.chance / (chars + LINE_CHARS)


def ranked(hits: Sequence[Scored], budget: int, now: datetime) -> list[Offer]:
    """Return the offers that are worth their room, the worthiest first. `hits` are in rank."""
    if not hits:
        return []
    matches, variants = hits[0].matches, _variants(hits)
    leads = _leads(hits, variants)
    share = max(FOR_QUESTION, FOR_HELP * matches.request + FOR_REMARK * matches.remark)
    offers = [
        Offer(hit, sentences, chance * part)
        for hit, chance in _scaled(_chances(leads, variants), 1 - share)
        for sentences, part in _depths(hit)
    ]
    statements = _scaled(_statements(leads, now), share)
    offers += [Offer(hit, sentences, chance) for (hit, sentences), chance in statements]
    if not matches.query.asks_several:  # no hit shows that a list is complete
        least = LEAST_WORTH * USUAL_BUDGET / max(budget, USUAL_BUDGET)
        least *= OPEN_ENDED ** (matches.request + matches.remark)
        offers = [o for o in offers if o.worth >= least or o.hit in variants or _is_due(o.hit)]
    return sorted(offers, key=lambda offer: -offer.worth)


def _is_due(hit: Scored) -> bool:
    """Whether it is known to bear on the request. Of other kinds, only relevant ones are hits."""
    return hit.item.kind != "message" or hit.is_certain


def _variants(hits: Sequence[Scored]) -> set[Scored]:
    """Return the lesser hits of each series. They wait for spare room, as a total needs them."""
    series: dict[str, list[Scored]] = {}
    for hit in hits:
        series.setdefault(shape(hit.item), []).append(hit)
    return {hit for each in series.values() for hit in each[SERIES:]}


def _leads(hits: Sequence[Scored], variants: set[Scored]) -> dict[Scored, float]:
    """Return how far each hit's score lies above the fifth best, or below it."""
    usual = [hit.found.hit.score for hit in hits if hit not in variants][: FIFTH + 1][-1]
    return {hit: min(hit.found.hit.score - usual, MOST_LEAD) for hit in hits}


def _chances(leads: dict[Scored, float], variants: set[Scored]) -> dict[Scored, float]:
    """Return how likely each hit is to be needed."""
    on_topic = relevance.on_topic(list(leads))
    return {
        hit: math.exp(BY_SCORE * lead)
        * (0.2 if _is_unasked_answer(hit) else 1)
        * (0.001 if hit in variants else 1)
        for hit, lead in leads.items()
        if hit in on_topic
    }


def _is_unasked_answer(hit: Scored) -> bool:
    is_answer = isinstance(hit.item, Message) and not hit.by_user
    return is_answer and hit.matches.query.assistant_wanted < 0


def _depths(hit: Scored) -> Iterator[tuple[Sequence[int], float]]:
    """Ever more of a hit's sentences, each time with the share of its use that they add.

    Half of a message, best sentences first, mostly holds the answer and enough to understand it.
    """
    order = hit.by_worth()
    sizes = list(accumulate(len(hit.wordings[at]) for at in order))
    whole = sizes[-1] <= (SHORT_CHARS if isinstance(hit.item, Message) else prompt.EXCERPT_CHARS)
    half = (
        len(order) if whole else next(n for n, size in enumerate(sizes, 1) if 2 * size >= sizes[-1])
    )
    if not whole and sizes[half - 1] > LONG_CHARS:
        yield order[:1], 0.2
    if half > len(hit.best):
        yield order[: len(hit.best)], 0.2
    yield order[:half], 1
    if half < len(order):
        yield order, REST


def _statements(leads: dict[Scored, float], now: datetime) -> dict[Part, float]:
    """What users said of themselves. It may bear on a request where its turn does not."""
    chances: dict[Part, float] = {}
    for hit, lead in leads.items():
        if not hit.statements:
            continue
        lasting = LASTING * hit.matches.request * (hit.tells_a_taste + hit.tells_of_change)
        weight = 1 + lasting * (1 + FRESH * math.exp(-abs(now - hit.item.at) / FRESH_FOR))
        for part in [hit.best] if hit.is_brief else [(at,) for at in hit.statements]:
            odds = STATEMENT_BY_SCORE * lead + STATEMENT_BY_FIT * max(map(hit.fit, part))
            chances[hit, part] = weight * math.exp(odds)
    return chances


def _scaled(chances: dict[Key, float], total: float) -> list[tuple[Key, float]]:
    whole = sum(chances.values())
    return [(key, chance * total / whole) for key, chance in chances.items()]
