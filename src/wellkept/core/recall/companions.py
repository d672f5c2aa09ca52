"""Sentences that must come with others, or those would mislead."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from wellkept.core.recall.excerpts import Excerpt, Scored, is_filler, of_item, points_back
from wellkept.records import Item, Message
from wellkept.search import text
from wellkept.text.reader import Reader, Text
from wellkept.text.sentences import is_question

Part = tuple[Excerpt, Sequence[int]]

SHORT_REPLY = 6  # in words that carry meaning
ANSWERED = 3  # only the best this many hits bring what is merely welcome
ANSWER_SENTENCES = 2
LOOKED_INTO = 20  # for so many hits, other turns are fetched
LOOKED_BACK = 4  # sentences, for what a pronoun stands for
RIVALS = 2  # later statements that are compared with one that is quoted
NEAR_SUBJECT, SAME_SUBJECT = 0.15, 0.5  # the cosine of two statements
OUTDATES, NAMED_OUTDATES = 0.3, 0.03  # probabilities, the second if the two share a rare word


class Companions:
    """Finds, among the hits and the turns next to them, what a quotation needs."""

    def __init__(self, hits: Sequence[Scored], neighbours: Sequence[Item]) -> None:
        self._best = hits[:ANSWERED]
        # A question's answer may be far down, so its lesser hits leave the room to others.
        asks = bool(hits) and hits[0].matches.request + hits[0].matches.remark < 0.5
        self._closely_read = set(self._best if asks else hits)
        self._turns: dict[int, Excerpt] = {item.id: of_item(item) for item in neighbours}
        self._turns |= {hit.item.id: hit for hit in hits}
        self._said = [(hit, at) for hit in hits for at in hit.statements]
        self._vectors = np.array([hit.vector(at) for hit, at in self._said])
        self._changes = np.array([hit.tells_of_change for hit, _ in self._said])
        self._outdating: dict[tuple[Scored, int], list[Part]] = {}

    @staticmethod
    def wanted(hits: Sequence[Scored]) -> list[int]:
        """The ids of the turns that may be needed, and are not among the hits."""
        ids = {hit.match.before for hit in hits if _is_short(hit)}
        ids |= {hit.match.after for hit in hits[:ANSWERED] if is_question(hit.sentences[-1])}
        for hit in hits[:LOOKED_INTO]:
            if points_back(hit.sentences[0]):
                ids |= {hit.match.before, hit.match.earlier}
            ids.update(_changes_after(hit))
        return list(ids - {0, *(hit.item.id for hit in hits)})

    def worth_saying(self, hit: Scored, chosen: Sequence[int]) -> list[int]:
        """The chosen sentences less greetings and filler. A "sure" that answers is neither."""
        if not isinstance(hit.item, Message) or hit.is_certain or self._question(hit):
            return list(chosen)
        return [at for at in chosen if not is_filler(hit.sentences[at])]

    def needed(self, hit: Excerpt, chosen: Sequence[int]) -> list[Part]:
        """What a quotation answers or points back to, and what its speaker later said instead."""
        if not isinstance(hit, Scored):
            return []
        if hit not in self._closely_read:
            return self._question(hit)
        updates = [part for at in chosen if at in hit.statements for part in self._updates(hit, at)]
        return self._question(hit) + self._referents(hit, chosen) + updates

    def welcome(self, hit: Scored) -> list[Part]:
        """For one of the best hits, the reply to it."""
        return self._answer(hit) if hit in self._best else []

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

    def _referents(self, hit: Scored, chosen: Sequence[int]) -> list[Part]:
        """For each sentence that opens with "it" or "she", the nearest that may say who or what."""
        parts: list[Part] = []
        for at in chosen:
            if at - 1 not in chosen and points_back(hit.sentences[at]):
                before = islice(self._sentences_before(hit, at), LOOKED_BACK)
                named = ((e, [n]) for e, n in before if _names_something(e.sentences[n]))
                parts += islice(named, 1)
        return parts

    def _sentences_before(self, hit: Scored, at: int) -> Iterator[tuple[Excerpt, int]]:
        """The nearest first. A user's pronoun mostly goes on from the user's own last turn."""
        yield from ((hit, each) for each in reversed(range(at)))
        turns = [self._turns.get(id) for id in (hit.match.before, hit.match.earlier)]
        for turn in sorted(filter(None, turns), key=lambda turn: hit.by_user and not turn.by_user):
            yield from ((turn, each) for each in reversed(range(len(turn.sentences))))

    def _updates(self, hit: Scored, at: int) -> list[Part]:
        """The later statements by the same speaker that the reader takes to outdate this one."""
        if (hit, at) not in self._outdating:
            rivals, reader = self._rivals(hit, at), hit.matches.query.reader
            self._outdating[hit, at] = outdating(text_of(hit, at), rivals, reader)
        return self._outdating[hit, at]

    def _rivals(self, hit: Scored, at: int) -> list[tuple[Part, Text]]:
        """Later statements that tell of a change or are on the same subject: the closest, and the
        latest. Also the turns that tell of a change and are not among the hits.
        """
        alike = np.vecdot(self._vectors, hit.vector(at))
        near = np.flatnonzero(alike > np.where(self._changes, NEAR_SUBJECT, SAME_SUBJECT))
        said = (self._said[place] for place in near[np.argsort(-alike[near])].tolist())
        later = [(o, n) for o, n in said if o.speaker == hit.speaker and o.order > hit.order]
        latest = sorted(later, key=lambda pair: pair[0].order)[-1:]
        rivals: list[tuple[Part, Text]] = [
            ((other, [n]), text_of(other, n)) for other, n in dict.fromkeys(later[:RIVALS] + latest)
        ]
        for id in _changes_after(hit):
            if (turn := self._turns.get(id)) and not isinstance(turn, Scored):
                words = " ".join(turn.sentences[n] for n in turn.best)
                rivals.append(((turn, turn.best), Text(words, hit.matches.of(id).vector)))
        return rivals


def outdating(older: Text, rivals: Sequence[tuple[Part, Text]], reader: Reader) -> list[Part]:
    """Return those of some later sentences that may outdate a statement."""
    relations = reader.compare([(older, newer) for _, newer in rivals])
    rare = reader.rare(older.words.stems)
    return [
        part
        for (part, newer), relation in zip(rivals, relations, strict=True)
        if relation.outdates >= (NAMED_OUTDATES if rare & newer.words.stems else OUTDATES)
    ]


def _changes_after(hit: Scored) -> list[int]:
    return hit.matches.changes_after(hit.item.id, NEAR_SUBJECT)[:RIVALS] if hit.statements else []


def text_of(hit: Scored, at: int) -> Text:
    """A sentence's own vector is an estimate, so its passage's is taken where the two are one."""
    return Text(hit.sentences[at], hit.match.vector if len(hit.best) == 1 else hit.vector(at))


def _names_something(sentence: str) -> bool:
    return not points_back(sentence) and not is_filler(sentence)


def _is_short(hit: Scored) -> bool:
    is_brief = isinstance(hit.item, Message) and len(hit.item.text) < 20 * SHORT_REPLY
    return is_brief and text.count_words(hit.item.text) <= SHORT_REPLY
