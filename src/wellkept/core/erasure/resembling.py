"""Finds what stays after an erasure, and shares its words or its meaning.

It needs no embedder, since it compares stored vectors, and it reads a bounded part of the scope:
the items stored around the same time, and from anywhere those that share a long word.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from wellkept.core.erasure import statement
from wellkept.core.erasure.plan import Plan
from wellkept.core.erasure.turns import Target
from wellkept.records import Hit, Message
from wellkept.search.sentences import split
from wellkept.storage import Transaction, items, mentions, neighbours
from wellkept.storage.stored import StoredItem

NEARBY = 2_000  # passages on each side of the forgotten item
HOLDERS = 500  # of each of its words, the newest
CANDIDATES = 200  # for each target, the items that are read
SIMILAR = 0.45  # the cosine from which a text is listed though it shares few words
LISTED = 10  # for each target, beside those that have all its key words
VERSIONS = 10  # of a long history, only the latest are compared


@dataclass(frozen=True)
class Candidate:
    item: StoredItem
    target: Target
    cosine: float


def candidates(tx: Transaction, plan: Plan) -> list[Candidate]:
    """Return the items that come closest to each target, by words and by meaning."""
    found = []
    for target in plan.request.targets:
        scores, cosines = _scores(tx, target)
        best = sorted(scores.keys() - plan.request.gone, key=lambda id: -scores[id])[:CANDIDATES]
        for item in items.each(tx, {*best, *plan.sources, *plan.request.kept}):
            found.append(Candidate(item, target, cosines.get(item.id, 0.0)))
    return found


def hits(tx: Transaction, plan: Plan, found: Sequence[Candidate], now: int) -> tuple[Hit, ...]:
    """Return those that resemble their target as the plan leaves them, the closest first."""
    listed: dict[int, dict[str, float]] = {}
    for target in plan.request.targets:
        near = (each for each in found if each.target is target)
        signals = {each.item.id: s for each in near if (s := _signals(plan, each))}
        ranked = sorted(signals, key=lambda id: -sum(signals[id].values()))
        for place, id in enumerate(ranked):
            if place < LISTED or signals[id]["keywords"] == 1 or id in plan.sources:
                listed.setdefault(id, signals[id])
    made = []
    for item in items.fetch(tx, list(listed), now):
        thread = item.thread if isinstance(item, Message) else None
        if (change := plan.changes.get(item.id)) and change.after:
            item = change.after.as_item(str(thread), now)
        own, score = listed[item.id], sum(listed[item.id].values())
        made.append(
            Hit(item.id, item.kind, item.text, item.at, score, item.metadata, own, thread, item)
        )
    return tuple(sorted(made, key=lambda hit: -hit.score))


def _signals(plan: Plan, candidate: Candidate) -> dict[str, float] | None:
    """How close an item comes, or None if it is not worth listing."""
    item, cosine = candidate.item, candidate.cosine
    # A source that loses nothing told it in words that could not be matched.
    is_unmatched = item.id in plan.sources
    if (change := plan.changes.get(item.id)) and change.loses_text:
        if not change.after:
            return None
        item, cosine, is_unmatched = change.after, 0.0, False  # its vector is of the old text
    told = candidate.target.statement
    share = max((told.share(statement.terms(each)) for each in split(item.text)), default=0.0)
    is_close = share > 0 and (share + cosine >= 0.5 or item.id in plan.sources)
    is_listed = is_unmatched or is_close or cosine >= SIMILAR
    if not (is_listed and item.text) or item.id in plan.request.gone:
        return None
    return {"keywords": share, "meaning": cosine}


def _scores(tx: Transaction, target: Target) -> tuple[dict[int, float], dict[int, float]]:
    """By item id, a rough score and the best cosine with any version."""
    latest = sorted(target.ids)[-VERSIONS:]
    own = [v for each in neighbours.of_items(tx, latest) for v in each.vectors if v.any()]
    keys = np.array(list(target.statement.keys), np.uint32)
    scores: dict[int, float] = {}
    cosines: dict[int, float] = {}
    for batch in chain(
        neighbours.around(tx, latest[-1], NEARBY),
        neighbours.of_items(tx, _sharing_words(tx, target)),
    ):
        closest = batch.cosines(own[:VERSIONS])
        shared = np.bincount(batch.owners[np.isin(batch.terms, keys)], minlength=len(batch.ids))
        rough = closest + shared / max(len(keys), 1)
        for id, cosine, score in zip(batch.ids, closest.tolist(), rough.tolist(), strict=True):
            if score > scores.get(id, 0):
                scores[id], cosines[id] = score, cosine
    return scores, cosines


def _sharing_words(tx: Transaction, target: Target) -> list[int]:
    """The ids of the items that have most of a target's words. A rare word counts for more."""
    weights: dict[int, float] = {}
    for word in mentions.of_words(" ".join(sorted(target.statement.texts)), 4 * mentions.WORDS):
        holders = mentions.newest_holders(tx, word, HOLDERS)
        for id in holders:
            weights[id] = weights.get(id, 0) + math.log1p(HOLDERS / len(holders))
    return sorted(weights, key=lambda id: -weights[id])[:CANDIDATES]
