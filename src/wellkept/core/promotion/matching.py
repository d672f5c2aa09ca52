"""Decides what a new statement does to the facts already kept: repeat, replace or end them.

Ending the wrong fact is the worst mistake here. So a fact that may or may not be outdated stays,
and is marked to be shown only together with the newer one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from wellkept import storage
from wellkept.core import topics
from wellkept.core.engine import Scoped
from wellkept.core.promotion.statements import Statement
from wellkept.records import Fact
from wellkept.search.filters import Filter
from wellkept.search.labelling import Labeller
from wellkept.text.reader import Reader, Relation, Text

MOST_FACTS = 2_000  # that a statement is compared with, the pinned and important first
CLOSEST = 16  # of those, which the reader is asked about
# Probabilities
SAME = 0.8
OUTDATED, NEED_OUTDATED, RULE_OUTDATED, ALSO_OUTDATED = 0.6, 0.8, 0.9, 0.95
MANY_RULES = 4  # among more conventions than this, some differ in only a word or two
DOUBTED, DOUBTED_BY_NEWS = 0.35, 0.05
NEWS = 0.3

# One more of these ends no other, unless it tells of a change.
MANY_AT_A_TIME = ("health", "limits", "people", "todo", "plans")


@dataclass(frozen=True, slots=True)
class Known:
    """A current or upcoming fact, and its words without the speaker's name."""

    fact: Fact
    text: Text

    @property
    def topic(self) -> str | None:
        return topics.of(self.fact)

    @property
    def is_promoted(self) -> bool:
        return self.fact.source == topics.PROMOTED


@dataclass(frozen=True, slots=True)
class Effect:
    """Whether to store a statement, and the facts that it ends, only repeats, or may outdate."""

    store: bool = False
    ends: Sequence[Fact] = ()
    repeats: Fact | None = None
    doubts: Sequence[Fact] = ()


def known(scoped: Scoped, speaker: str | None) -> list[Known]:
    """Return the facts that a speaker's statements may bear on."""
    now = scoped.now()
    with scoped.read() as tx:
        stored = storage.facts.unended(tx, MOST_FACTS, now)
    theirs = {fact.id: fact for fact in stored if fact.metadata.get("speaker") == speaker}
    if not theirs:
        return []
    among = frozenset(theirs)
    ids, vectors = scoped.index.vectors(
        scoped.scope, Filter(("fact",), among=among, also=among), now
    )
    return [
        Known(theirs[id].as_fact(now), Text(theirs[id].text.removeprefix(f"{speaker}: "), vector))
        for id, vector in zip(ids, vectors, strict=True)
    ]


def effect(new: Statement, at: datetime, facts: Sequence[Known], labeller: Labeller) -> Effect:
    """Return what a statement made at a moment does to the known facts."""
    text, reader = labeller.embedded(new.text), labeller.reader
    leaned_on = new.context.text if new.context else None
    closest = [each for each in _closest(new, text, facts) if each.text.text != leaned_on]
    older = [each for each in closest if topics.said(each.fact) <= at]
    later = [(text, each.text) for each in closest if topics.said(each.fact) > at]
    if any(max(each.outdates, each.same) >= OUTDATED for each in reader.compare(later)):
        return Effect()  # an old thread must not undo what was said since
    relations = reader.compare([(each.text, text) for each in older])
    judged = sorted(zip(older, relations, strict=True), key=lambda pair: -pair[1].outdates)

    named = _named(new, text, older, reader)
    rules = sum(each.topic == "conventions" for each in facts)
    ended = [(old, r) for old, r in judged if _is_ended(old, r, new, named, rules)]
    ended[1:] = [pair for pair in ended[1:] if pair[1].outdates >= ALSO_OUTDATED]
    ends = [old.fact for old, _ in ended]
    doubts = [old.fact for old, r in judged if old.fact not in ends and _is_doubted(old, r, new)]
    repeated = [old.fact for old, relation in judged if relation.same >= SAME]
    revisited = (old.fact for old in named if new.is_ending or old.topic == "tastes")
    doubts += [
        f for f in revisited if f not in ends + doubts and (new.is_ending or f not in repeated)
    ]
    if repeated and not (ends or doubts or new.is_ending):
        return Effect(repeats=repeated[0])
    if ended:
        _, relation = ended[0]
        is_done = new.is_ending and topics.of(ends[0]) in topics.OPEN
        says_more = relation.replaces > relation.ends or (new.kept and not new.is_ending)
        has_more = says_more and not is_done
        return Effect(store=has_more or bool(doubts and new.kept), ends=ends, doubts=doubts)
    if new.is_ending or not new.kept:
        # Alone, "I quit the bank" tells something, and "no longer allergic to cats" does not.
        topic = topics.BY_NAME[new.topics[0]]
        tells = new.kept and not topic.pinned and topic.name not in topics.OPEN
        likely = [old for old, r in judged if r.outdates >= (DOUBTED if new.kept else 0.5)]
        is_needed = any(old.fact in doubts and _shares_topic(old, new) for old in likely + named)
        # "I don't have that allergy any more" names nothing, and so may mean any.
        is_needed |= new.kept and bool(doubts) and not reader.rare(reader.subject(text))
        return Effect(store=tells or is_needed, doubts=doubts)
    return Effect(store=True, doubts=doubts)


def _closest(new: Statement, text: Text, facts: Sequence[Known]) -> list[Known]:
    """Return the facts that resemble a statement most. Its own topic counts as a likeness."""
    assert text.vector is not None
    vectors = np.array([each.text.vector for each in facts]).reshape(-1, len(text.vector))
    likeness = np.vecdot(vectors, text.vector) + 0.2 * np.array(
        [_shares_topic(f, new) for f in facts]
    )
    return [facts[at] for at in np.argsort(-likeness)[:CLOSEST].tolist() if likeness[at] > 0.25]


def _shares_topic(old: Known, new: Statement) -> bool:
    if old.topic in (None, "notes"):  # these may be about anything
        return True
    if (old.topic == "people") != (new.topics[0] == "people"):
        return False
    return old.topic in new.kin


def _named(new: Statement, text: Text, facts: Sequence[Known], reader: Reader) -> list[Known]:
    """Return the facts of a statement's topic that have a rare word of its own."""
    rare = reader.rare(reader.subject(text))
    return [old for old in facts if old.topic in new.kin and rare & old.text.words.stems]


def _is_ended(
    old: Known, relation: Relation, new: Statement, named: list[Known], rules: int
) -> bool:
    """A fact that someone saved on purpose is never ended by a guess."""
    if not (old.is_promoted and _shares_topic(old, new)):
        return False
    if any(old is each for each in named) and relation.outdates >= (
        0.5 if new.is_ending else ALSO_OUTDATED
    ):
        return True
    if old.topic in MANY_AT_A_TIME and new.reading.chance("change", "end") < NEWS:
        return False
    if old.topic == "conventions" and rules > MANY_RULES:
        return relation.outdates >= RULE_OUTDATED
    return relation.outdates >= (
        NEED_OUTDATED if old.topic in ("health", "limits", "people") else OUTDATED
    )


def _is_doubted(old: Known, relation: Relation, new: Statement) -> bool:
    is_news = new.reading.best("news") != "begin" and old.topic in new.kin
    return relation.outdates >= (DOUBTED_BY_NEWS if is_news else DOUBTED)
