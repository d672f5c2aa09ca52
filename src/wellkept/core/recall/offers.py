"""What to quote of the hits, in the order in which it deserves the budget.

An offer is some sentences of one item. Its worth is the chance that the request needs them, over
their length. The numbers were chosen on the tuning halves of `benchmarks/prompt.py`.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from wellkept.core.recall import prompt, relevance
from wellkept.core.recall.excerpts import Scored, speaks_of_self
from wellkept.core.recall.repeats import shape
from wellkept.records import Message

Key = TypeVar("Key")

FIT_WEIGHT, RANK_POWER = 3, 1.5  # how fast a hit's chance rises with its fit, and falls with rank
REST = 0.02  # the share of a hit's use that lies outside its better half
LINE_CHARS = 50  # what a line costs besides its sentences: speaker, id and a share of a date
SHORT_CHARS = 100  # a shorter message is quoted whole
LONG_CHARS = 320  # if half of a text is longer, its best sentence is also offered alone
SERIES = 2  # of texts that differ only in their figures, those after this many count for little
# The share of the chance that goes to what users said of themselves, by the kind of request.
FOR_ADVICE, FOR_SELF, FOR_OTHER = 0.45, 0.08, 0.04


@dataclass(frozen=True, slots=True)
class Offer:
    hit: Scored
    sentences: Sequence[int]
    chance: float

    @property
    def worth(self) -> float:
        chars = sum(len(self.hit.sentences[at]) for at in self.sentences)
        return self.chance / (chars + LINE_CHARS)


def ranked(hits: Sequence[Scored]) -> list[Offer]:
    """The offers from these hits, which are in the order of their rank, the worthiest first."""
    if not hits:
        return []
    matches = hits[0].matches
    personal = speaks_of_self(matches.query.text) and not matches.names_a_speaker
    share = FOR_ADVICE if matches.request > 0.5 else FOR_SELF if personal else FOR_OTHER
    offers = [
        Offer(hit, sentences, chance * part)
        for hit, chance in _scaled(_chances(hits), 1 - share)
        for sentences, part in _depths(hit)
    ]
    offers += [Offer(hit, [at], chance) for (hit, at), chance in _scaled(_statements(hits), share)]
    return sorted(offers, key=lambda offer: -offer.worth)


def _chances(hits: Sequence[Scored]) -> dict[Scored, float]:
    """How likely each hit is to be needed, by its rank and its best sentence."""
    on_topic, series, rank = relevance.on_topic(hits), Counter[str](), 0
    chances: dict[Scored, float] = {}
    for hit in hits:
        if hit in on_topic:
            series[shape(hit.item)] += 1
            is_variant = series[shape(hit.item)] > SERIES
            rank += not is_variant
            unasked = (
                isinstance(hit.item, Message)
                and not hit.by_user
                and hit.matches.query.assistant_wanted < 0
            )
            chance = (
                math.exp(FIT_WEIGHT * (1 - hit.matches.remark) * max(hit.fits)) / rank**RANK_POWER
            )
            chances[hit] = chance * (0.2 if unasked else 1) * (0.001 if is_variant else 1)
    return chances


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


def _statements(hits: Sequence[Scored]) -> dict[tuple[Scored, int], float]:
    """What users said of themselves. It may bear on a request where its turn does not."""
    return {
        (hit, at): math.exp(17 * hit.fit(at) + 2.5 * hit.tells_a_taste) / math.sqrt(rank)
        for rank, hit in enumerate(hits, 2)
        for at in hit.statements
        if hit.fit(at) > relevance.STATEMENT_FLOOR or relevance.is_worth_a_guess(hit, at)
    }


def _scaled(chances: dict[Key, float], total: float) -> list[tuple[Key, float]]:
    whole = sum(chances.values())
    return [(key, chance * total / whole) for key, chance in chances.items()]
