"""Which facts may conflict with or repeat each other. These are hints for a person, never acted on.

The thresholds were set for the default embedder on the `check` rows of benchmarks/review_pairs.tsv.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from wellkept.core.review.neighbours import Vectors, close_pairs
from wellkept.text import forms
from wellkept.text.reader import Reader, Text

Pair = tuple[int, int]

# The cosines at which a pair is worth the reader's judgement, and a model's. Two values of one
# attribute may have little else in common.
JUDGED, RELATED = 0.15, 0.3
CONFLICT, DUPLICATE = 0.55, 0.55  # probabilities
SERIES = 4  # this many facts that differ only in a figure are a list of things, not a disagreement
MOST_RELATED = 200
MOST_JUDGED = 20_000  # the closest pairs
BATCH = 1_000

_FIGURES = re.compile(r"\d+")


class Pairs(NamedTuple):
    conflicts: list[Pair]
    duplicates: list[Pair]
    related: list[Pair]  # on one subject, and the reader cannot tell how


def find(
    texts: Sequence[str], vectors: Vectors, reader: Reader, settled: Callable[[int, int], bool]
) -> Pairs:
    """Pair up facts that are in time order, by their positions.

    A fact is the newer side of at most one conflict and one duplicate, so those lists grow no
    faster than the facts. The related pairs are those of the newest facts, the closest first.
    """
    shapes = [_FIGURES.sub("0", text) for text in texts]
    series = Counter(shapes)
    close = {
        (a, b): cosine
        for (a, b), cosine in close_pairs(vectors, JUDGED).items()
        if not (shapes[a] == shapes[b] and series[shapes[a]] >= SERIES) and not settled(a, b)
    }
    conflicts, duplicates = dict[int, int](), dict[int, int]()
    judged = list(islice(close, MOST_JUDGED))
    for start in range(0, len(judged), BATCH):
        pairs = judged[start : start + BATCH]
        read = {at: Text(texts[at], vectors[at]) for pair in pairs for at in pair}
        relations = reader.compare([(read[older], read[newer]) for older, newer in pairs])
        for (older, newer), relation in zip(pairs, relations, strict=True):
            if relation.same >= DUPLICATE or forms.wording(texts[older]) == forms.wording(
                texts[newer]
            ):
                duplicates.setdefault(newer, older)
            elif relation.outdates >= CONFLICT:
                conflicts.setdefault(newer, older)
            else:
                continue
            del close[older, newer]
    related = (pair for pair, cosine in close.items() if cosine >= RELATED)
    newest = sorted(related, key=lambda pair: -pair[1])[:MOST_RELATED]
    return Pairs(
        [(older, newer) for newer, older in sorted(conflicts.items(), reverse=True)],
        [(older, newer) for newer, older in duplicates.items()],
        sorted(newest, key=lambda pair: -close[pair]),
    )
