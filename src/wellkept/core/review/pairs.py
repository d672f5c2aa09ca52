"""Which facts may conflict with or repeat each other. These are hints for a person, never acted on.

The thresholds are cosine similarities, set for the default embedder on benchmarks/review_pairs.tsv.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from wellkept.core.review.claims import Claim, Words
from wellkept.core.review.neighbours import Vectors, close_pairs

Pair = tuple[int, int]
Verdict = Literal["conflict", "duplicate"] | None

SAME_FIELD = 0.15  # two values of one attribute may have little else in common
RELATED = 0.3  # close enough to be worth a model's judgement
SAME_TOPIC = 0.5
SAME_STATEMENT = 0.7
PARAPHRASE = 0.84
NEAR_COPY = 0.95
SERIES = 4  # this many facts that differ only in a figure are a list of things, not a disagreement
LOOK_BACK = 3
MOST_RELATED = 200


class Pairs(NamedTuple):
    conflicts: list[Pair]
    duplicates: list[Pair]
    related: list[Pair]  # on one subject, and the wording does not tell how


def find(claims: Sequence[Claim], vectors: Vectors, settled: Callable[[int, int], bool]) -> Pairs:
    """Pair up claims that are in time order, by their positions.

    A claim is the newer side of at most one conflict and one duplicate, so those lists grow no
    faster than the facts. The related pairs are those of the newest claims, the closest first.
    """
    series, close = _variants(claims), close_pairs(vectors, RELATED)
    found: dict[Verdict, dict[int, int]] = defaultdict(dict)
    for older, newer in (
        *_same_attribute(claims),
        *(pair for group in series.values() if len(group) < SERIES for pair in pairwise(group)),
        *(pair for pair, similarity in close.items() if similarity >= SAME_TOPIC),
    ):
        a, b = claims[older], claims[newer]
        if a.figures != b.figures and a.words == b.words and len(series[a.words]) >= SERIES:
            close.pop((older, newer), None)
            continue
        verdict = _judge(a, b, float(vectors[older] @ vectors[newer]))
        if verdict and not settled(older, newer):
            found[verdict].setdefault(newer, older)
            close.pop((older, newer), None)
    newest = (pair for pair in sorted(close, key=lambda pair: -pair[1]) if not settled(*pair))
    return Pairs(
        [(older, newer) for newer, older in sorted(found["conflict"].items(), reverse=True)],
        [(older, newer) for newer, older in found["duplicate"].items()],
        sorted(islice(newest, MOST_RELATED), key=lambda pair: -close[pair]),
    )


def _judge(a: Claim, b: Claim, similarity: float) -> Verdict:
    if a.attribute and b.attribute and a.attribute[1] == b.attribute[1]:
        if a.attribute != b.attribute or similarity < SAME_FIELD:  # of two different people
            return None
        if not _nested(a.value, b.value):
            return None if a.negative or b.negative else "conflict"
    return _by_wording(a, b, similarity)


def _by_wording(a: Claim, b: Claim, similarity: float) -> Verdict:
    if similarity < SAME_TOPIC or not (a.sequence and b.sequence):
        return None
    if (a.rejected - b.rejected) & b.words or (b.rejected - a.rejected) & a.words:
        return "conflict"
    if _rival_preferences(a, b) or _rival_names(a, b):
        return "conflict"
    # Sentences about the same people are all similar, so they must share their words as well.
    shared, differing = len(a.words & b.words), len(a.words ^ b.words)
    alike = shared and differing <= max(3, shared)
    if not alike and similarity < NEAR_COPY:
        return None
    if a.negative != b.negative:
        denied = _nested(a.words, b.words) and _nested(a.figures, b.figures)
        return "conflict" if denied and not (a.rejected or b.rejected) else None
    if a.event != b.event:  # as in "Has a gym membership" and "Cancelled the gym membership"
        return "conflict" if b.event and a.words < b.words else None
    if similarity < SAME_STATEMENT or not _nested(a.rejected, b.rejected):
        return None
    if not _nested(a.figures, b.figures):
        return "conflict" if a.words == b.words and not a.negative else None
    if _one_word_apart(a, b) or not (a.names <= b.words and b.names <= a.words):
        chosen = a.choice is not None and a.choice == b.choice and not _nested(a.words, b.words)
        return "conflict" if chosen and not a.negative else None
    return "duplicate" if _nested(a.words, b.words) or similarity >= PARAPHRASE else None


def _nested(a: Words, b: Words) -> bool:
    return a <= b or b <= a


def _one_word_apart(a: Claim, b: Claim) -> bool:
    """The same sentence about another thing, which an embedding hardly tells from a paraphrase."""
    return len(a.sequence) == len(b.sequence) and sum(map(str.__ne__, a.sequence, b.sequence)) == 1


def _rival_preferences(a: Claim, b: Claim) -> bool:
    """As in "Prefers tea at breakfast" and "Prefers coffee at breakfast"."""
    if not (a.preference and b.preference) or a.negative or b.negative or a.choice != b.choice:
        return False
    rest = len(a.choice or ()) + 1
    return _one_word_apart(a, b) and a.sequence[rest:] == b.sequence[rest:]


def _rival_names(a: Claim, b: Claim) -> bool:
    """As in "Laptop is a ThinkPad" and "Laptop is a MacBook Air"."""
    if not a.choice or a.choice != b.choice or a.negative or b.negative:
        return False
    one, other = a.words - a.choice, b.words - a.choice
    return one <= a.names and other <= b.names and not _nested(one, other)


def _same_attribute(claims: Sequence[Claim]) -> Iterator[Pair]:
    """Each statement of an attribute with the last few before it, however unlike they read."""
    earlier: dict[tuple[Words, str], list[int]] = defaultdict(list)
    for position, claim in enumerate(claims):
        if claim.attribute:
            group = earlier[claim.attribute]
            yield from ((older, position) for older in reversed(group[-LOOK_BACK:]))
            group.append(position)


def _variants(claims: Sequence[Claim]) -> dict[Words, list[int]]:
    """Claims grouped by their words apart from figures."""
    groups = defaultdict(list)
    for position, claim in enumerate(claims):
        groups[claim.words].append(position)
    return groups
