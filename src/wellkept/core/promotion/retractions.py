"""Carries out "forget that …" and "don't save that". The facts end, which can be undone."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from operator import itemgetter

from wellkept.core import erasure, topics
from wellkept.core.engine import Scoped
from wellkept.core.facts import restore
from wellkept.core.promotion import changes, matching
from wellkept.core.promotion.changes import Promotion, Proposal
from wellkept.core.promotion.matching import Known
from wellkept.core.recall import search
from wellkept.core.threads import off_record
from wellkept.errors import Conflict, NotFound
from wellkept.records import Fact
from wellkept.search.filters import Filter
from wellkept.search.labelling import Labeller
from wellkept.storage import links, threads
from wellkept.storage.stored import StoredItem
from wellkept.text import sentences
from wellkept.text.reader import Reading, Text

REASON = "Asked to forget it."
NAMED = 0.6  # the share of a request's subject that a text must have
ALIKE, ALIKE_IN_TRANSLATION = 0.5, 0.4  # cosines
TURNS = 20  # that are searched for what was said and never became a fact


def carry_out(
    scoped: Scoped, message: StoredItem, also: Sequence[Scoped], labeller: Labeller
) -> Promotion:
    """End what a user's message asks to have forgotten, here and in their other projects."""
    done = Promotion()
    for sentence, reading in off_record.asking(message, labeller):
        if reading.best("reach") == "back":
            done += _undo_previous(scoped, message)
        elif reading.best("act") == "forget":
            for each in (scoped, *also):
                asked = each.clock.local(message.at)
                known = matching.known(each, message.speaker)
                known = [fact for fact in known if not _came_after(fact.fact, message, asked)]
                facts = _named(sentence, reading, known, labeller)
                turns = [] if facts else _turns_telling(each, sentence, asked, labeller)
                done += _end(each, message, facts, turns)
    return done


def _came_after(fact: Fact, request: StoredItem, asked: datetime) -> bool:
    """An old request, read late, does not mean what was both said and stored after it."""
    return topics.said(fact) > asked and fact.id > request.id


def _end(
    scoped: Scoped, request: StoredItem, facts: Sequence[Fact], turns: Sequence[int]
) -> Promotion:
    """Retire facts, and keep them, the turns that told them and these other turns from recall."""
    proposals = [
        Proposal("retire", (request.id,), old=fact.id, reason=REASON, hides=_traces(scoped, fact))
        for fact in facts
    ]
    if turns:
        proposals.append(Proposal("skip", (), hides=_with_replies(scoped, turns)))
    return changes.commit(scoped, None, proposals, facts) if proposals else Promotion()


def _named(
    request: str, reading: Reading, facts: Sequence[Known], labeller: Labeller
) -> list[Fact]:
    """Return the facts that a request names: by its words or, if none has them, by its topic."""
    subject = labeller.reader.subject(Text(request))
    shares = [labeller.reader.share(subject, each.text) for each in facts]
    if (best := max(shares, default=0)) >= NAMED:
        return [each.fact for each, share in zip(facts, shares, strict=True) if share > best - 0.1]
    vector = labeller.embedded(request).vector
    assert vector is not None
    likeness = [(float(f.text.vector @ vector), f) for f in facts if f.text.vector is not None]
    # Across languages, words match only roughly, so just the closest fact may be meant.
    cosine, closest = max(likeness, key=itemgetter(0), default=(0, None))
    if closest and cosine >= ALIKE_IN_TRANSLATION:
        words = labeller.in_words_of(request, closest.text.text)
        if labeller.reader.share(subject, words) >= NAMED:
            return [closest.fact]
    alike = [
        each.fact
        for cosine, each in likeness
        if reading.chances.get(each.topic or "", 0) >= 0.5 or cosine >= ALIKE
    ]
    # "My allergy" may mean the only one there is, and "my cat allergy" does not mean another.
    return alike if len(alike) == 1 and not labeller.reader.rare(subject) else []


def _undo_previous(scoped: Scoped, message: StoredItem) -> Promotion:
    """Undo what the user's previous turn did to the facts, if this one took it off the record."""
    with scoped.read() as tx:
        earlier = threads.messages(tx, message.thread or 0, before=message.id, back=True)
        previous = list(islice((each.id for each in earlier if each.role == "user"), 1))
        hidden = links.off_record_among(tx, previous)
        ended = links.made_from(tx, hidden, links.ENDING)
        made = links.made_from(tx, hidden, links.SOURCE) - ended
        made = {id for id in made if hidden.issuperset(links.origins(tx, [id], links.SOURCE))}
    new = [each.fact for each in matching.known(scoped, message.speaker) if each.fact.id in made]
    proposals = [Proposal("retire", (), old=fact.id, reason=REASON, hides=()) for fact in new]
    done = changes.commit(scoped, None, proposals, new) if new else Promotion()
    for id in sorted(ended):
        with suppress(Conflict, NotFound):
            restore(scoped, id)
    return done


def _traces(scoped: Scoped, fact: Fact) -> tuple[int, ...]:
    """Return the messages that erasing a fact would change, and the replies to its sources."""
    erased = erasure.forget(Scoped(scoped.engine, scoped.scope), [fact.id], (), (), dry_run=True)
    told = [edit.id for edit in erased.edits if edit.thread and edit.before != edit.after]
    with scoped.read() as tx:
        sources = links.origins(tx, [fact.id], links.SOURCE)
    return tuple({*told, *_with_replies(scoped, sources)})


def _turns_telling(scoped: Scoped, request: str, asked: datetime, labeller: Labeller) -> list[int]:
    subject = labeller.reader.subject(Text(request))
    found = search.search(scoped, request, TURNS, Filter(("message",)))
    return [
        each.hit.id
        for each in found
        if each.relevant and each.hit.at <= asked and labeller.reader.rare(subject)
        if any(
            labeller.reader.share(subject, labeller.in_words_of(request, sentence)) >= NAMED
            for sentence in sentences.split(each.hit.text)
        )
    ]


def _with_replies(scoped: Scoped, ids: Sequence[int]) -> tuple[int, ...]:
    with scoped.read() as tx:
        return (*ids, *(reply for id in ids for reply in off_record.replies(tx, id)))
