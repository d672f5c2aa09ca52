"""Folds log entries and messages that say the very same into one note."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from wellkept.core.engine import Scoped
from wellkept.core.recall import search
from wellkept.core.recall.prompt import Note
from wellkept.models.embedders import unit
from wellkept.records import Item, LogEntry, Message
from wellkept.search.filters import Filter
from wellkept.search.index import Found
from wellkept.search.query import Query
from wellkept.text import forms

SLACK = 0.05  # in cosine, by which a copy that was not seen may be further off than those seen
SHORTEST = (
    20  # in characters. A shorter message, like "yes, please", answers something new each time.
)

_FIGURES = re.compile(r"\d+")


class Repeats:
    """The hits of one search with each text once, as its latest copy at its best copy's rank."""

    def __init__(self, found: Sequence[Found]) -> None:
        copies: dict[object, list[Found]] = {}
        for each in found:
            copies.setdefault((each.hit.origin, _sameness(each.hit.item)), []).append(each)
        self.distinct: list[Found] = []
        self._notes: dict[int, Note] = {}
        for group in copies.values():
            first, *_, last = sorted(group + group[:1], key=lambda f: (f.hit.at, f.hit.id))
            self.distinct.append(last)
            if len(group) > 1:
                self._notes[last.hit.id] = Note(last.hit.item, times=len(group), since=first.hit.at)

    def note(self, item: Item) -> Note:
        return self._notes.get(item.id) or Note(item)


def search_past_copies(scoped: Scoped, query: Query, k: int, only: Filter) -> list[Found]:
    """The best hits. If one text and its variants fill the list, those behind them are added."""
    found = search.search_joined(scoped, query, k, only)
    shapes = [shape(each.hit.item) for each in found]
    [(commonest, count)] = Counter(shapes).most_common(1) or [("", 0)]
    if len(found) < k or 2 * count < k:
        return found
    crowd = [
        f.matches.of(f.hit.id).vector for f, s in zip(found, shapes, strict=True) if s == commonest
    ]
    centre = unit(np.mean(crowd, axis=0))
    least, copies = np.vecdot(crowd, centre).min() - SLACK, set[int]()
    for scope in (scoped.scope, *scoped.included):
        ids, vectors = scoped.index.vectors(scope, only, scoped.now())
        copies.update(compress(ids, np.vecdot(vectors, centre) > least) if ids else ())
    seen = only.exclude | copies | {each.hit.id for each in found}
    return found + search.search_joined(scoped, query, k // 2, replace(only, exclude=seen))


def shape(item: Item) -> str:
    """The same for texts that differ only in their figures."""
    return _FIGURES.sub("", item.text[:200])


def _sameness(item: Item) -> object:
    if isinstance(item, LogEntry):
        return item.section, forms.wording(item.text) or item.id
    if isinstance(item, Message) and len(item.text) >= SHORTEST:
        return item.role, item.speaker, " ".join(item.text.casefold().split())
    return item.id
