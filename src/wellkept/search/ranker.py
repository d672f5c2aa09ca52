"""Orders a corpus for a query, by meaning and by keyword together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wellkept.storage.corpus import Corpus
from wellkept.storage.passages import Passage


@dataclass(frozen=True, slots=True)
class Ranked:
    id: int
    signals: dict[str, float]
    relevant: bool


def keywords(corpus: Corpus, query: Passage) -> NDArray[np.float64]:
    size = len(corpus.ids)
    scores = np.zeros(size)
    damping = 0.9 * (0.6 + 0.4 * corpus.lengths / max(corpus.lengths.mean(), 1))
    for term in np.unique(query.terms):
        counts = np.bincount(corpus.term_rows[corpus.terms == term], minlength=size)
        holders = np.count_nonzero(counts)
        scores += np.log1p((size - holders + 0.5) / (holders + 0.5)) * counts / (counts + damping)
    return scores / max(float(scores.max()), 1e-9)


def rank(corpus: Corpus, query: Passage, allowed: NDArray[np.bool_], k: int) -> list[Ranked]:
    if not allowed.any():
        return []
    signals = {
        "meaning": corpus.vectors @ query.vector,
        "keywords": 0.45 * keywords(corpus, query),
        "importance": 0.2 * (corpus.importance - 0.5),
    }
    order = np.argsort(-np.sum(list(signals.values()), axis=0), kind="stable")
    best: dict[int, Ranked] = {}
    for row in order[allowed[order]]:
        shares = {name: float(values[row]) for name, values in signals.items()}
        id = int(corpus.ids[row])
        best.setdefault(id, Ranked(id, shares, shares["meaning"] > 0.3 or shares["keywords"] > 0))
        if len(best) == k:
            break
    return list(best.values())
