"""Whether past messages bear on a request at all. Rank cannot tell: some message is always first.

The numbers were chosen on the tuning halves of `benchmarks/prompt.py`.
"""

import math
from collections.abc import Sequence

from wellkept.core.recall.excerpts import Scored
from wellkept.text.grammar import speaks_of_self

# The strength that unrelated messages reach by chance grows with their number.
CHANCE, CHANCE_SPREAD, MOST_CHANCE = 0.195, 0.064, 0.46
DOUBTFUL, SURE = -0.03, 0.08  # between these margins over chance, the allowance grows
LEAST_TOKENS = 60
FEW = 50  # items
FLOOR, SHARE_OF_BEST = 0.3, 0.36  # of cosine plus half of closeness
MULTILINGUAL_GAP = 0.08  # by which its cosines lie under those of the English embedder
OWN_CHARS = 180  # in a longer request, an "I" is ever more likely to be part of a pasted text


def allowance(messages: Sequence[Scored], budget: int) -> int:
    """How many tokens these messages deserve: none, a few, or the whole budget."""
    if not messages:
        return 0
    if any(each.is_certain for each in messages):
        return budget
    searched = messages[0].matches.searched
    chance = min(CHANCE + CHANCE_SPREAD * math.sqrt(2 * math.log(searched + 1)), MOST_CHANCE)
    sureness = (strength(messages) - chance - DOUBTFUL) / (SURE - DOUBTFUL)
    if sureness < 0:
        return min(budget, LEAST_TOKENS) if any(map(_is_worth_a_guess, messages)) else 0
    return min(budget, round(LEAST_TOKENS + sureness * budget))


def _is_worth_a_guess(hit: Scored) -> bool:
    """Whether to show a taste or need that no likeness ties to a personal request.

    Nothing in "find me a dinner spot" resembles "I'm allergic to peanuts". While little has been
    said, such a statement is worth its few tokens. After that, promotion has to carry it.
    """
    is_personal = speaks_of_self(hit.matches.query.text) or hit.matches.request > 0.5
    return (
        hit.matches.searched <= FEW and is_personal and hit.tells_a_taste and bool(hit.statements)
    )


def strength(messages: Sequence[Scored]) -> float:
    """How well the best of them match, and how much the request itself calls for memory."""
    matches = messages[0].matches
    query = matches.query
    is_own = speaks_of_self(query.text) * min(1, OWN_CHARS / len(query.text))
    return (
        0.5 * max(each.match.cosine for each in messages)
        + 0.2 * max(each.match.closeness for each in messages)
        + 0.3 * max((max(each.fits) for each in messages if each.by_user), default=0)
        + 0.04 * matches.request
        + 0.06 * matches.remark
        + (0.08 + 0.02 * (matches.request + matches.remark)) * is_own
        - 0.04 * query.reading.chance("general")
        + 0.24 * matches.names_a_speaker
    )


def on_topic(excerpts: Sequence[Scored]) -> set[Scored]:
    """Those that are not just the least unrelated of the rest."""
    gap = MULTILINGUAL_GAP * any(each.matches.query.is_multilingual for each in excerpts)
    evidence = {each: each.match.cosine + gap + 0.5 * each.match.closeness for each in excerpts}
    least = max(FLOOR, SHARE_OF_BEST * max(evidence.values(), default=0))
    return {each for each, value in evidence.items() if each.found.relevant or value > least}
