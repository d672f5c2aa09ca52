"""Finds what stays after an erasure, and shares its words or its meaning.

It needs no embedder, since it compares stored vectors, and it reads a bounded part of the scope:
the items stored around the same time, and from anywhere those that share a long word.
"""

import math
from itertools import chain

import numpy as np

from wellkept.core.erasure import statement
from wellkept.core.erasure.plan import ErasurePlan
from wellkept.core.erasure.turns import Target
from wellkept.records import Hit, Item, Message
from wellkept.storage import Transaction, items, mentions, neighbours
from wellkept.storage.stored import StoredItem
from wellkept.text.sentences import split

Signals = dict[str, float]

NEARBY = 2_000  # passages on each side of the forgotten item
HOLDERS = 500  # of each of its words, the newest
CANDIDATES = 200  # for each target, the items that are read
SIMILAR = 0.45  # the cosine from which a text is listed though it shares few words
LISTED = 10  # for each target, beside those that have all its key words
VERSIONS = 10  # of a long history, only the latest are compared


def find(tx: Transaction, plan: ErasurePlan, now: int) -> tuple[Hit, ...]:
    """Return what resembles a target as the plan leaves it, the closest first.

    The plan is also made to withhold the sentences among them that may restate the target.
    """
    listed: dict[int, Signals] = {}
    for target in plan.request.targets:
        scores, cosines = _scores(tx, target)
        best = sorted(scores.keys() - plan.request.gone, key=lambda id: -scores[id])[:CANDIDATES]
        sources, close = plan.sources.get(target, set()), {}
        for item in items.each(tx, {*best, *sources, *plan.request.kept}):
            plan.withhold(tx, item, target.statement)
            if signals := _signals(plan, target, item, cosines.get(item.id, 0.0)):
                close[item.id] = signals
        for place, id in enumerate(sorted(close, key=lambda id: -sum(close[id].values()))):
            if place < LISTED or close[id]["keywords"] == 1 or id in sources:
                listed.setdefault(id, close[id])
    hits = (_hit(plan, item, listed[item.id], now) for item in items.fetch(tx, list(listed), now))
    return tuple(sorted(hits, key=lambda hit: -hit.score))


def _hit(plan: ErasurePlan, item: Item, signals: Signals, now: int) -> Hit:
    thread = item.thread if isinstance(item, Message) else None
    if (change := plan.changes.get(item.id)) and change.after:
        item = change.after.as_item(str(thread), now)
    score = sum(signals.values())
    return Hit(item.id, item.kind, item.text, item.at, score, item.metadata, signals, thread, item)


def _signals(plan: ErasurePlan, target: Target, item: StoredItem, cosine: float) -> Signals | None:
    """How close an item comes to a target, or None if it is not worth listing."""
    is_source = item.id in plan.sources.get(target, ())
    is_whole = not ((change := plan.changes.get(item.id)) and change.loses_text)
    if not (left := change.after if change else item) or not left.text:
        return None
    cosine = cosine if is_whole else 0.0  # its vector is of the text before the edit
    share = max(map(target.statement.share, map(statement.terms, split(left.text))), default=0.0)
    # A source that loses nothing told it in words that could not be matched.
    is_listed = (is_source and (is_whole or share)) or (share and share + cosine >= 0.5)
    return {"keywords": share, "meaning": cosine} if is_listed or cosine >= SIMILAR else None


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
