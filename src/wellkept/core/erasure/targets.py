"""From the ids that a caller names to all that goes with them: versions, and what they gave."""

from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wellkept.core import versions
from wellkept.core.engine import Scoped
from wellkept.core.erasure import statement
from wellkept.core.erasure.request import ErasureRequest, Target
from wellkept.core.erasure.statement import Closeness, Copies, ForgottenText
from wellkept.core.messages import blocks, recalled
from wellkept.core.topics import PROMOTED
from wellkept.storage import Transaction, facts, items, links, mentions, neighbours, recent
from wellkept.storage.stored import StoredItem
from wellkept.text.sentences import split

NOTES = ("fact", "log")  # these are hunted word for word. A message may well be said twice.
VERSIONS = 10  # of a long history, only the vectors of the latest are compared
OVER_MCP = "mcp"  # the source of what an agent saved. Its call is in no thread.
LEAD_UP = 3600 * 10**6  # how long before such a call the user may have told it
LEAD_UP_TURNS = 10


@dataclass(frozen=True)
class Choice:
    """The arguments of `forget`."""

    ids: Set[int]
    also: Set[int]
    keep: Set[int]


@dataclass(frozen=True)
class ErasureSubject:
    """One thing to forget, with all that is needed to look for it in another scope."""

    versions: Sequence[StoredItem]
    vectors: Sequence[NDArray[np.float32]]
    is_named: bool  # by the caller. If not, it was made from a message that they named.

    @property
    def notes(self) -> list[StoredItem]:
        return [item for item in self.versions if item.kind in NOTES]

    @cached_property
    def statement(self) -> ForgottenText:
        # A reason goes where it was told. It is too little of a statement to hunt elsewhere.
        return ForgottenText([t for item in self.versions for t in (item.text, item.reason) if t])


def subjects(
    scoped: Scoped, tx: Transaction, choice: Choice, others: Sequence[ErasureSubject] = ()
) -> list[ErasureSubject]:
    """Return what goes whole from the scope that has these ids. `others` go from other scopes."""
    chosen = [*items.each(tx, choice.ids | choice.also)]
    if missing := (choice.ids | choice.also) - {item.id for item in chosen}:
        raise scoped.not_found(tx, min(missing))
    messages = {item.id for item in chosen if item.kind == "message"}
    said = messages & choice.ids
    whole = [item for item in chosen if item.id in choice.ids or not _can_lose_a_part(item)]
    named = {(item.kind, item.lineage or item.id): item for item in whole}
    histories = (_versions(tx, item, scoped.now()) for item in named.values())
    groups = {frozenset(item.id for item in group): group for group in histories}.values()
    found = [_subject(tx, group, choice.keep, True) for group in groups]

    stated = [each.statement for each in (*found, *others)] if messages else []
    for note in _made_from(tx, messages):
        if said >= _stated_in(tx, note.id) or any(each.may_be_in(note.text) for each in stated):
            found.append(_subject(tx, [note], choice.keep, False))
    return [subject for subject in found if subject.versions]


def request(
    scoped: Scoped,
    tx: Transaction,
    choice: Choice,
    others: Sequence[ErasureSubject],
    closeness: Closeness | None,
) -> ErasureRequest:
    """Return what it takes to forget the chosen items here, and the `others` of other scopes."""
    own = subjects(scoped, tx, choice, others)
    stated, lines = [subject.statement for subject in (*own, *others)], set[str]()
    for entry in items.each(tx, choice.also - choice.ids):
        if entry.kind != "message" and _can_lose_a_part(entry):
            lines |= (told := _lines_telling(entry, stated, closeness))
            own += [] if told else [_subject(tx, [entry], choice.keep, True)]
    gone = {item.id for subject in own for item in subject.versions}
    named = {item.id for subject in own if subject.is_named for item in subject.versions}
    targets, spared = [], set(choice.keep)
    for subject in (*own, *others):
        same = dict(_same_entries(scoped, tx, subject.notes))
        spared.update(id for id, goes in same.items() if not goes)
        copies = {id for id, goes in same.items() if goes and id not in choice.keep}
        gone |= copies
        ids = frozenset(copies | {item.id for item in subject.versions})
        sources = {*links.origins(tx, ids, links.SOURCE), *_led_up_to(tx, subject, closeness)}
        targets.append(Target(ids, subject.statement, frozenset(sources), subject.vectors))
    texts = Copies([*lines, *(note.text for subject in (*own, *others) for note in subject.notes)])
    picked, ended = choice.also - gone, links.made_from(tx, choice.ids, links.ENDING)
    return ErasureRequest(gone, named, targets, texts, picked, spared - gone, closeness, ended)


def _can_lose_a_part(item: StoredItem) -> bool:
    """A fact is one statement, and a JSON value would not survive the loss of a line."""
    is_prose = item.kind == "log" or (item.kind == "document" and item.content == item.text)
    return item.kind == "message" or (is_prose and len(split(item.text)) > 1)


def _lines_telling(
    entry: StoredItem, stated: Sequence[ForgottenText], closeness: Closeness | None
) -> set[str]:
    """The sentences of a picked entry that go, with their copies. With none, it goes whole."""
    told = statement.picked(entry.text, stated, closeness)
    return told if told < {*split(entry.text)} and all(map(statement.is_telling, told)) else set()


def _subject(
    tx: Transaction, group: list[StoredItem], keep: Set[int], is_named: bool
) -> ErasureSubject:
    going = [item for item in group if item.id not in keep]
    batches = neighbours.of_items(tx, sorted(item.id for item in going)[-VERSIONS:])
    vectors = [vector for batch in batches for vector in batch.vectors if vector.any()]
    return ErasureSubject(going, vectors[:VERSIONS], is_named)


def _led_up_to(
    tx: Transaction, subject: ErasureSubject, closeness: Closeness | None
) -> Iterator[int]:
    """The ids of the messages in which the user told an agent what it then saved."""
    for saved in {note.created_at for note in subject.notes if note.source == OVER_MCP}:
        for message in recent.user_messages(tx, saved - LEAD_UP, saved, LEAD_UP_TURNS):
            if subject.statement.is_restated_in(message.text, closeness):
                yield message.id


def _versions(tx: Transaction, item: StoredItem, now: int) -> list[StoredItem]:
    """The item and, for a fact, all its versions."""
    if item.kind != "fact":
        return [item]
    history = facts.versions(tx, item.lineage)
    # The same words may also lie in another fact's past, if they were retired and said again.
    same = (fact for each in history for fact in versions.same_text(tx, each))
    echoes = [fact for fact in same if fact.status(now) == "past"]
    return items.get(tx, {fact.id for fact in history + echoes})


def _made_from(tx: Transaction, messages: Collection[int]) -> Iterator[StoredItem]:
    """The facts and log entries that have no source but these messages."""
    for note in items.get(tx, links.made_from(tx, messages, links.SOURCE)):
        if not (sources := _stated_in(tx, note.id)):
            continue
        # One that is older than its messages was only repeated in them, unless a tool stored it
        # or it was promoted from a message that has gone since.
        if all(id in messages for id in sources) and (
            note.id > min(sources) or note.source == PROMOTED or _has_receipt(tx, note.id)
        ):
            yield note


def _stated_in(tx: Transaction, id: int) -> set[int]:
    """The sources of a note, less the messages that ended it."""
    return {*links.origins(tx, [id], links.SOURCE)} - {*links.origins(tx, [id], links.ENDING)}


def _has_receipt(tx: Transaction, id: int) -> bool:
    holders = items.each(tx, mentions.naming(tx, [id]))
    said = (item.as_message("") for item in holders if item.kind == "message")
    return any(id in recalled.written_by(each) for m in said for each in blocks.results(m))


def _same_entries(
    scoped: Scoped, tx: Transaction, notes: Sequence[StoredItem]
) -> Iterator[tuple[int, bool]]:
    """The ids of the facts and log entries in the same words, each with whether it goes too.

    The same words under another key are another fact, and logged on another day another event.
    """
    for own in (note for note in notes if statement.is_telling(note.text)):
        for other in items.each(tx, mentions.repeating(tx, own.text)):
            if other.kind in NOTES and statement.plain(other.text) == statement.plain(own.text):
                days = {scoped.clock.local(each.at).date() for each in (own, other)}
                is_other_event = own.kind == other.kind == "log" and len(days) > 1
                is_other_fact = None not in (own.key, other.key) and own.key != other.key
                yield other.id, not (is_other_event or is_other_fact)
