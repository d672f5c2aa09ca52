"""The one ranker: a weighted sum of signals, the same for every kind and store."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

from dataclasses import dataclass

import numpy as np

from wellkept.search import signals, traits
from wellkept.search.candidates import Candidates
from wellkept.search.corpus import Corpus
from wellkept.search.query import Query
from wellkept.search.replacements import Texts
from wellkept.search.scan import Flags, Scores

RELATED = 0.3  # the cosine of two facts
RELEVANT = 0.4


@dataclass(frozen=True, slots=True)
class Ranked:
    id: int
    signals: dict[str, float]
    relevant: bool


def rank(found: Candidates, k: int, texts: Texts) -> list[Ranked]:
    """The `k` best candidates. Of equals, the one stored last comes first."""
    own = signals.fitted_for(found.query)
    weights = np.array(list(own.values())) @ found.scan.blend
    fitted = _shares(found, dict(zip(own, weights, strict=True)))
    newer = signals.newer(found, fitted.sum(axis=0), texts)
    table = np.vstack([fitted, newer, _shares(found, signals.FIXED)]) + 0.0  # no minus on a zero
    shares = dict(zip(signals.BY_NAME, table, strict=True))
    ids, relevant = found["id"], _relevant(found, shares)
    order = np.lexsort((-ids, -table.sum(axis=0)))
    if shares["period"].any():  # asked for a day's log, give no other day's to make up the number
        order = order[relevant[order]]
    best = order[:k]
    columns = ids[best].tolist(), table.T[best].tolist(), relevant[best].tolist()
    return [
        Ranked(id, dict(zip(shares, values, strict=True)), is_relevant)
        for id, values, is_relevant in zip(*columns, strict=True)
    ]


def resembling(corpus: Corpus, id: int, allowed: Flags, k: int) -> list[int]:
    """The ids of the allowed items that are on the same subject as this one, the closest first."""
    ids = corpus.items["id"]
    own, others = np.flatnonzero(ids == id), np.flatnonzero(allowed & (ids != id))
    if not (len(own) and len(others)):
        return []
    cosines = np.vecdot(corpus.vectors(others), corpus.vectors(own))
    closest = np.argsort(-cosines, kind="stable")[:k]
    return ids[others[closest[cosines[closest] > RELATED]]].tolist()


def _shares(found: Candidates, weights: dict[signals.Signal, float]) -> Scores:
    """What each signal (row) adds to each candidate (column)."""
    table = np.zeros((len(weights), len(found.rows)))
    for row, signal in enumerate(weights):
        if weights[signal] and (values := signal(found)) is not None:
            table[row] = values
    return table * np.fromiter(weights.values(), float)[:, None]


def _is_unreadable(query: Query) -> bool:
    """Whether it is short, in another script, and embedded by what may be an English model."""
    if query.word_vectors is None or query.is_multilingual:
        return False
    return len(query.text) <= 16 and not any(
        map(str.isalnum, query.text.encode("ascii", "ignore").decode())
    )


def _relevant(found: Candidates, shares: dict[str, Scores]) -> Flags:
    """A mask of the candidates that are relevant. The top one may well be unrelated."""
    certain: Flags = shares["exact"] + shares["identifier"] + shares["period"] > 0
    if found.query.only_a_date:
        return certain | found.holds[:, found.query.in_date[found.scan.words]].all(axis=1)
    held = found.weighted(found.holds)
    if _is_unreadable(found.query):
        return certain | (held > 0.3)  # to an English model, all such words look alike
    evidence = found.cosines + 0.5 * found.closeness + 0.2 * held
    answers = found.has(traits.QUESTION)[found.before] & (evidence[found.before] > 2 * RELEVANT)
    return certain | (evidence > max(RELEVANT, evidence.max() / 2)) | (held > 0.6) | answers
