"""Sentences that must come with others, or those would mislead."""

from collections.abc import Sequence

import numpy as np

from wellkept.core.recall.excerpts import Excerpt, Scored, of_item
from wellkept.records import Item, Message
from wellkept.search import text, traits
from wellkept.text.sentences import is_question

Part = tuple[Excerpt, Sequence[int]]

SHORT_REPLY = 6  # in words that carry meaning
ANSWERED = 3  # only the best this many hits bring what is merely welcome
ANSWER_SENTENCES = 2
NEAR_SUBJECT, SAME_SUBJECT, RESTATED = 0.15, 0.3, 0.7  # the cosine of two sentences


class Companions:
    """Finds, among the hits and the turns next to them, what a quotation needs."""

    def __init__(self, hits: Sequence[Scored], neighbours: Sequence[Item]) -> None:
        self._best = hits[:ANSWERED]
        self._hits = {hit.item.id: hit for hit in hits}
        self._turns: dict[int, Excerpt] = {item.id: of_item(item) for item in neighbours}
        self._turns |= self._hits
        self._said = [(hit, at) for hit in hits for at in hit.statements]
        self._vectors = np.array([hit.vector(at) for hit, at in self._said])
        self._changes = np.array([hit.match.traits & traits.CHANGE > 0 for hit, _ in self._said])

    @staticmethod
    def wanted(hits: Sequence[Scored]) -> list[int]:
        """The ids of the turns that may be needed, and are not among the hits."""
        ids = {hit.match.before for hit in hits if _is_short(hit)}
        ids |= {hit.match.after for hit in hits[:ANSWERED] if is_question(hit.sentences[-1])}
        return list(ids - {0, *(hit.item.id for hit in hits)})

    def needed(self, hit: Excerpt, chosen: Sequence[int]) -> list[Part]:
        """The question that a reply answers, and what its speaker later said instead."""
        if not isinstance(hit, Scored):
            return []
        return self._question(hit) + self._updates(hit, chosen, SAME_SUBJECT)

    def welcome(self, hit: Scored, chosen: Sequence[int]) -> list[Part]:
        """For one of the best hits: the reply to it, and later changes that may concern it."""
        if hit not in self._best:
            return []
        return self._answer(hit) + self._updates(hit, chosen, NEAR_SUBJECT)

    def _answer(self, hit: Scored) -> list[Part]:
        reply = self._turns.get(hit.match.after)
        if not (reply and is_question(hit.sentences[-1])):
            return []
        if reply.speaker == hit.speaker or (hit.statements and not reply.by_user):
            return []  # the user's own statement is what matched, and not the request after it
        order = reply.by_worth() if isinstance(reply, Scored) else range(len(reply.sentences))
        return [(reply, order[:ANSWER_SENTENCES])]

    def _question(self, hit: Scored) -> list[Part]:
        asking = self._turns.get(hit.match.before)
        if not asking or asking.speaker == hit.speaker or not asking.sentences:
            return []
        last = len(asking.sentences) - 1
        found_by_it = isinstance(asking, Scored) and asking.match.cosine > hit.match.cosine + 0.15
        is_needed = is_question(asking.sentences[last]) and (_is_short(hit) or found_by_it)
        return [(asking, [last])] if is_needed else []

    def _updates(self, hit: Scored, chosen: Sequence[int], least: float) -> list[Part]:
        """Later statements by the same speaker that tell of a change, or say the thing anew.

        For each chosen statement, they are the closest of those and the latest.
        """
        parts: list[Part] = []
        for at in set(chosen).intersection(hit.statements):
            alike, later = np.vecdot(self._vectors, hit.vector(at)), []
            for place in np.flatnonzero(alike > np.where(self._changes, least, RESTATED)).tolist():
                other, _ = self._said[place]
                if other.speaker == hit.speaker and other.order > hit.order:
                    later.append(place)
            if later:
                ends = {
                    max(later, key=alike.item),
                    max(later, key=lambda p: self._said[p][0].order),
                }
                parts += [(self._said[place][0], [self._said[place][1]]) for place in ends]
        return parts


def _is_short(hit: Scored) -> bool:
    is_brief = isinstance(hit.item, Message) and len(hit.item.text) < 20 * SHORT_REPLY
    return is_brief and text.count_words(hit.item.text) <= SHORT_REPLY
