"""Marks the turns that the user asks not to have kept, as they are stored.

A marked turn stays in its thread, like a private thread's, and is never searched, recalled or
promoted. Neither are the replies to it, which may repeat it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from wellkept.core.messages import blocks
from wellkept.search.labelling import Labeller
from wellkept.storage import Transaction, items, links, threads
from wellkept.storage.stored import Link, StoredItem
from wellkept.text import speech
from wellkept.text.reader import Reading

SURE = 0.9  # "don't save the file" comes close, and a wrong guess would hide what should be kept
LIKELY = 0.6  # for "don't save that", which has few words to be sure of
PAUSE = 30 * 60 * 10**6  # after it, "let's go off the record" has run out
OPENING_CHARS, OPENING_WORDS = 200, 10
LOOK_BACK = 200  # messages, for the user's last turn

# Two idioms that mean the opposite of what their words suggest to the reader
_DISMISSAL = re.compile(r"\bforget (?:about )?it\W*$", re.IGNORECASE)
_RESUMPTION = re.compile(r"\b(?:back|we're|now) on (?:the )?record\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Wish:
    """Which turns a user's message takes off the record: itself, and those around it."""

    itself: bool = False
    replies: bool = False
    previous: bool = False
    following: str | None = None  # the relation that tells the next turn so


def wishes(messages: Sequence[StoredItem], labeller: Labeller) -> list[Wish]:
    """Read messages ahead of the write that stores them."""
    return [_wish(each, labeller) if _is_turn(each) else Wish() for each in messages]


def mark(tx: Transaction, added: Sequence[StoredItem], asked: Sequence[Wish]) -> None:
    """Mark those of a thread's newest messages that are off the record."""
    turn = _last_turn(tx, added[0])
    standing = links.relations(tx, turn[0].id) if turn else set()
    marks = []
    for message, wish in zip(added, asked, strict=True):
        if not _is_turn(message):
            if standing & {links.OFF_RECORD, links.REPLIES_OFF_RECORD}:
                marks.append(_hiding(message))
            turn.append(message)
            continue
        if wish.previous:
            marks += map(_hiding, turn)
        goes_on = links.REST_OFF_RECORD in standing and message.at - turn[-1].at < PAUSE
        goes_on = goes_on and not _RESUMPTION.search(message.text[:OPENING_CHARS])
        is_off = wish.itself or goes_on or links.NEXT_OFF_RECORD in standing
        relations = {
            links.OFF_RECORD: is_off,
            links.REPLIES_OFF_RECORD: wish.replies,
            links.REST_OFF_RECORD: goes_on or wish.following == links.REST_OFF_RECORD,
            links.NEXT_OFF_RECORD: wish.following == links.NEXT_OFF_RECORD,
        }
        turn, standing = [message], {relation for relation, holds in relations.items() if holds}
        marks += [Link(message.id, message.id, relation) for relation in standing]
    if marks:
        links.add(tx, marks)


def replies(tx: Transaction, id: int) -> list[int]:
    """Return the ids of the messages between one of the user's and their next."""
    later = (threads.messages(tx, m.thread or 0, after=id) for m in items.get(tx, [id]))
    return [reply.id for each in later for reply in takewhile(lambda m: not _is_turn(m), each)]


def asking(message: StoredItem, labeller: Labeller) -> Iterable[tuple[str, Reading]]:
    """Yield the sentences of a message that ask to forget something, or not to keep it."""
    said = speech.own_sentences(message.text)
    if said[:1] == [speech.GAP] and message.text[0].isalpha():  # "Off the record:" and a long story
        said[0] = " ".join(message.text[:OPENING_CHARS].split()[:OPENING_WORDS])
    for sentence in (
        each for each in said if not (_DISMISSAL.search(each) or _RESUMPTION.search(each))
    ):
        reading = labeller.read(
            speech.unquoted(sentence), if_=lambda rough: rough.chance("forget", "secret") > 0.15
        )
        points_back = reading.best("reach") == "back" and reading.chance("secret") >= LIKELY
        if points_back or reading.chance("forget", "secret") >= SURE:
            yield sentence, reading


def has_private_part(message: StoredItem) -> bool:
    """Whether the user put some of a message between <private> and </private>."""
    written = blocks.text_of(message.content)
    return speech.without_private(written) != written or "private_part" in message.envelope


def _wish(message: StoredItem, labeller: Labeller) -> Wish:
    readings = [reading for _, reading in asking(message, labeller)]
    if not readings:
        return Wish(replies=has_private_part(message))
    reach = readings[-1].best("reach")
    is_alone = len(speech.own_sentences(message.text)) == len(readings)
    following = {"onward": links.REST_OFF_RECORD, "ahead": links.NEXT_OFF_RECORD * is_alone}
    return Wish(True, previous=reach == "back" and is_alone, following=following.get(reach) or None)


def _hiding(message: StoredItem) -> Link:
    return Link(message.id, message.id, links.OFF_RECORD)


def _last_turn(tx: Transaction, following: StoredItem) -> list[StoredItem]:
    """Return the user's last message before one, with what came after it."""
    turn: list[StoredItem] = []
    earlier = threads.messages(tx, following.thread or 0, before=following.id, back=True)
    for message in islice(earlier, LOOK_BACK):
        turn.insert(0, message)
        if _is_turn(message):
            break
    return turn


def _is_turn(message: StoredItem) -> bool:
    return message.role == "user" and blocks.opens_turn(message.as_message(""))
