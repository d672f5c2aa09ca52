"""Finds what stays after an erasure, and shares its words or its meaning.

It needs no embedder, since it compares stored vectors, and it reads a bounded part of the scope:
the items stored around the same time, and from anywhere those that share a long word.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from wellkept.core.erasure import statement
from wellkept.core.erasure.plan import ErasurePlan
from wellkept.core.erasure.request import Target
from wellkept.records import Hit, Item, Message
from wellkept.storage import Transaction, items, mentions, neighbours
from wellkept.storage.stored import StoredItem
from wellkept.text.forms import caseless
from wellkept.text.sentences import split

Signals = dict[str, float]

NEARBY = 2_000  # passages on each side of the forgotten item
HOLDERS = 500  # of each of its words, the newest
CANDIDATES = 200  # for each target, the items that are read
SIMILAR = 0.45  # the cosine from which a text is listed though it shares few words
LISTED = 10  # for each target, beside those that have all its key words
ROOT = 0.7  # the share of the shorter of two words that they must begin alike with, to be kin

_LONG_WORD = re.compile(rf"[^\W\d_]{{{mentions.STEM},}}")


def find(tx: Transaction, plan: ErasurePlan, now: int) -> list[Hit]:
    """Return what resembles a target as the plan leaves it.

    The plan is also made to withhold the sentences among them that may restate the target.
    """
    listed: dict[int, Signals] = {}
    read: dict[int, _Candidate] = {}
    kept = plan.request.kept
    for target, cosines in _candidates(tx, plan):
        sources, close = plan.sources.get(target, set()), {}
        ids = {*cosines, *sources, *kept}
        unread = items.each(tx, [id for id in ids if id not in read])
        read |= {item.id: _Candidate(plan, item) for item in unread}
        for id in sorted(ids & read.keys()):
            read[id].withhold(target)
            if signals := read[id].signals(target, cosines.get(id, 0.0), id in sources):
                close[id] = signals
        for place, id in enumerate(sorted(close, key=lambda id: -sum(close[id].values()))):
            if place < LISTED or close[id]["keywords"] == 1 or id in sources:
                listed.setdefault(id, close[id])
    for each in read.values():
        if each.withheld:
            plan.withhold(tx, each.item, each.withheld)
    return [_hit(plan, item, listed[item.id], now) for item in items.fetch(tx, list(listed), now)]


class _Sentence:
    def __init__(self, text: str) -> None:
        self.text, self.terms = text, statement.terms(text)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for word in _LONG_WORD.findall(caseless(text)):
            self._by_stem[word[: mentions.STEM]].append(word)

    def share(self, target: Target) -> float:
        """Its share of a target's key words, where "pregnancy" counts for "pregnant"."""
        kin = {
            term
            for key, term in target.statement.key_words.items()
            if term not in self.terms
            for word in self._by_stem.get(key[: mentions.STEM], ())
            if key.startswith(word[: math.ceil(ROOT * min(len(key), len(word)))])
        }
        return target.statement.share(self.terms | kin if kin else self.terms)


class _Candidate:
    """An item as the plan leaves it. It is read once, however many targets it is compared with."""

    def __init__(self, plan: ErasurePlan, item: StoredItem) -> None:
        change = plan.changes.get(item.id)
        left = change.after if change else item
        self.item, self.withheld = item, set[str]()
        self._is_whole = not (change and change.loses_text)
        self._sentences = [_Sentence(text) for text in split(left.text)] if left else []

    def withhold(self, target: Target) -> None:
        told = target.statement
        for each in self._sentences if self.item.kind == "message" else ():
            is_new = each.text not in self.withheld
            if is_new and told.share(each.terms) > 0.5 and told.may_be_in(each.text):
                self.withheld.add(each.text)

    def signals(self, target: Target, cosine: float, is_source: bool) -> Signals | None:
        """How close it comes to a target, or None if it is not worth listing."""
        if not self._sentences:
            return None
        cosine = cosine if self._is_whole else 0.0  # its vector is of the text before the edit
        share = max(each.share(target) for each in self._sentences)
        # A source that loses nothing told it in words that could not be matched.
        is_listed = (is_source and (self._is_whole or share)) or (share and share + cosine >= 0.5)
        return {"keywords": share, "meaning": cosine} if is_listed or cosine >= SIMILAR else None


def _hit(plan: ErasurePlan, item: Item, signals: Signals, now: int) -> Hit:
    thread = item.thread if isinstance(item, Message) else None
    if (change := plan.changes.get(item.id)) and change.after:
        item = change.after.as_item(str(thread), now)
    score = sum(signals.values())
    return Hit(item.id, item.kind, item.text, item.at, score, item.metadata, signals, thread, item)


def _candidates(tx: Transaction, plan: ErasurePlan) -> Iterator[tuple[Target, dict[int, float]]]:
    """Yield each target with the ids of the items closest to it, and their cosines."""
    region: _Region | None = None
    for target in sorted(plan.request.targets, key=lambda target: max(target.ids)):
        if region is None or max(target.ids) > region.serves_to:
            region = _Region(tx, max(target.ids), plan.request.gone)
        yield target, region.closest(target)


class _Region:
    """The passages stored around an id. All the targets that lie there share them."""

    def __init__(self, tx: Transaction, id: int, gone: set[int]) -> None:
        self._tx, self._gone = tx, gone
        self._gone_ids = np.fromiter(gone, np.int64)
        self._batches = list(neighbours.around(tx, id, NEARBY))
        self._ids = {id for batch in self._batches for id in batch.ids}
        self._holders: dict[int, tuple[list[int], float]] = {}
        later = sorted(each for batch in self._batches for each in batch.ids if each > id)
        self.serves_to = later[NEARBY // 2] if len(later) > NEARBY // 2 else math.inf

    def closest(self, target: Target) -> dict[int, float]:
        keys = np.array(list(target.statement.keys), np.uint32)
        batches = [*self._batches, *neighbours.of_items(self._tx, self._sharing_words(target))]
        if not batches:
            return {}
        ids = np.concatenate([batch.ids for batch in batches])
        cosines = np.concatenate([batch.cosines(target.vectors) for batch in batches])
        shared = np.concatenate(
            [np.bincount(b.owners[np.isin(b.terms, keys)], minlength=len(b.ids)) for b in batches]
        )
        scores = cosines + shared / max(len(keys), 1)
        scores[np.isin(ids, self._gone_ids)] = 0
        found: dict[int, float] = {}
        for at in np.argsort(-scores, kind="stable").tolist():
            if len(found) == CANDIDATES or not scores[at]:
                break
            found.setdefault(int(ids[at]), float(cosines[at]))
        return found

    def _sharing_words(self, target: Target) -> list[int]:
        """The ids further off that have most of a target's words. A rare word counts for more."""
        weights: dict[int, float] = defaultdict(float)
        for word in mentions.of_words(" ".join(sorted(target.statement.texts)), 4 * mentions.WORDS):
            if word not in self._holders:
                found = mentions.newest_holders(self._tx, word, HOLDERS)
                further = [id for id in found if id not in self._ids and id not in self._gone]
                self._holders[word] = further, math.log1p(HOLDERS / max(len(found), 1))
            holders, weight = self._holders[word]
            for id in holders:
                weights[id] += weight
        return sorted(weights, key=lambda id: -weights[id])[:CANDIDATES]
