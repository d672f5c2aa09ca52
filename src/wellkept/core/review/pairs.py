"""Which facts may conflict with or repeat each other. These are hints for a person, never acted on.

The thresholds are cosine similarities, set for the default embedder on benchmarks/review_pairs.tsv.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Literal

from wellkept.core.review.claims import Claim, Words
from wellkept.core.review.neighbours import Vectors, close_pairs

Pair = tuple[int, int]
Verdict = Literal["conflict", "duplicate"] | None

SAME_FIELD = 0.15  # two values of one attribute may have little else in common
SAME_TOPIC = 0.5
SAME_STATEMENT = 0.7
PARAPHRASE = 0.84
NEAR_COPY = 0.95
SERIES = 4  # this many facts that differ only in a figure are a list of things, not a disagreement
LOOK_BACK = 3
OTHER_WORDS = 5  # with more that they do not share, a change in one may be about anything


def find(
    claims: Sequence[Claim], vectors: Vectors, settled: Callable[[int, int], bool]
) -> tuple[list[Pair], list[Pair]]:
    """Conflicts and duplicates among claims that are in time order, as pairs of positions.

    A claim is the newer side of at most one of each, so the lists grow no faster than the facts.
    """
    series = _variants(claims)
    found: dict[Verdict, dict[int, int]] = defaultdict(dict)
    for older, newer in (
        *_same_attribute(claims),
        *(pair for group in series.values() if len(group) < SERIES for pair in pairwise(group)),
        *close_pairs(vectors, SAME_TOPIC),
    ):
        a, b = claims[older], claims[newer]
        if a.figures != b.figures and a.words == b.words and len(series[a.words]) >= SERIES:
            continue
        verdict = _judge(a, b, float(vectors[older] @ vectors[newer]))
        if verdict and not settled(older, newer):
            found[verdict].setdefault(newer, older)
    conflicts = [(older, newer) for newer, older in sorted(found["conflict"].items(), reverse=True)]
    return conflicts, [(older, newer) for newer, older in found["duplicate"].items()]


def _judge(a: Claim, b: Claim, similarity: float) -> Verdict:
    if not a.attributes.keys() & b.attributes.keys():
        verdict = _by_wording(a, b, similarity)
        return verdict or ("conflict" if _overtaken(a, b, similarity) else None)
    same_subject = _nested(a.subject, b.subject) and bool(a.subject) == bool(b.subject)
    if not same_subject or similarity < SAME_FIELD:
        return None
    if not all(
        _nested(value, b.attributes.get(name, value)) for name, value in a.attributes.items()
    ):
        return None if a.negative or b.negative else "conflict"
    if a.negative != b.negative:
        return "conflict"
    return _by_wording(a, b, similarity) or ("duplicate" if similarity >= PARAPHRASE else None)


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


def _overtaken(a: Claim, b: Claim, similarity: float) -> bool:
    """The newer tells of a change to the older, as in "Is dating Jo" and "Broke up with Jo"."""
    if a.change or not b.change or similarity < SAME_TOPIC:
        return False
    return bool(a.words & b.words) and len(a.words ^ b.words) <= OTHER_WORDS


def _same_attribute(claims: Sequence[Claim]) -> Iterator[Pair]:
    """Each statement of an attribute with the last few before it, however unlike they read."""
    earlier: dict[tuple[Words, str], list[int]] = defaultdict(list)
    for position, claim in enumerate(claims):
        for name in claim.attributes:
            group = earlier[claim.subject, name]
            yield from ((older, position) for older in reversed(group[-LOOK_BACK:]))
            group.append(position)


def _variants(claims: Sequence[Claim]) -> dict[Words, list[int]]:
    """Claims grouped by their words apart from figures."""
    groups = defaultdict(list)
    for position, claim in enumerate(claims):
        groups[claim.words].append(position)
    return groups
