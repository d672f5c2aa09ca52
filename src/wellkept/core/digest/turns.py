"""Reads the turns of a thread that a digest may quote."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile

from wellkept.formats.chats.work import WORK
from wellkept.formats.harness import ORIGIN, ORIGINS
from wellkept.records import Message
from wellkept.storage import Transaction, links, threads
from wellkept.storage.stored import StoredItem, StoredThread

FIRST, LAST = 20, 600  # messages of a long thread
LONGEST_TURN = 150  # in messages, on each side of one


@dataclass
class DigestTurn:
    """A prompt and what followed it. `prompt` is None if it is gone, or lies too far back."""

    prompt: Message | None
    replies: list[Message] = field(default_factory=list)

    @property
    def has_work(self) -> bool:
        return any(WORK in reply.metadata for reply in self.replies)


def is_prompt(message: Message | StoredItem) -> bool:
    return message.role == "user" and bool(message.text) and WORK not in message.metadata


def is_persons(prompt: Message | StoredItem) -> bool:
    """Whether a person typed a prompt, and not a script, a schedule or another agent."""
    return prompt.metadata.get(ORIGIN) not in ORIGINS


def of_thread(tx: Transaction, thread: StoredThread) -> list[StoredItem]:
    """Return a thread's messages, or those at both ends of a long one."""
    last = list(islice(threads.messages(tx, thread.id, back=True), LAST))[::-1]
    if len(last) < LAST:
        return last
    return [*islice(threads.messages(tx, thread.id, before=last[0].id), FIRST), *last]


def up_to(tx: Transaction, thread: int, id: int, since: int, pause: int) -> list[StoredItem]:
    """Return the messages up to the end of one's turn, from a time or the last long pause on."""
    found: list[StoredItem] = []
    for message in islice(threads.messages(tx, thread, before=id + 1, back=True), LAST):
        if found and (message.at < since or found[-1].at - message.at > pause):
            break
        found.append(message)
    return [*reversed(found), *_rest_of_turn(tx, thread, id)]


def around(tx: Transaction, thread: StoredThread, id: int) -> list[StoredItem]:
    """Return the messages of the turn that holds one, or none if the thread does not."""
    found: list[StoredItem] = []
    for message in islice(threads.messages(tx, thread.id, before=id + 1, back=True), LONGEST_TURN):
        found.append(message)
        if is_prompt(message):
            break
    if not found or found[0].id != id:
        return []
    return [*reversed(found), *_rest_of_turn(tx, thread.id, id)]


def quotable(tx: Transaction, name: str, messages: Sequence[StoredItem]) -> list[DigestTurn]:
    """Group what is on the record into turns. Where a person took part, only theirs count."""
    hidden = links.off_record_among(tx, [message.id for message in messages])
    turns = [DigestTurn(None)]
    for stored in messages:
        message = stored.as_message(name)
        if is_prompt(message):
            turns.append(DigestTurn(None if message.id in hidden else message))
        elif message.text and message.role in ("user", "assistant") and message.id not in hidden:
            turns[-1].replies.append(message)
    if any(turn.prompt and is_persons(turn.prompt) for turn in turns):
        turns = [turn for turn in turns if not turn.prompt or is_persons(turn.prompt)]
    return [turn for turn in turns if turn.prompt or turn.replies]


def _rest_of_turn(tx: Transaction, thread: int, id: int) -> list[StoredItem]:
    later = islice(threads.messages(tx, thread, after=id), LONGEST_TURN)
    return list(takewhile(lambda message: not is_prompt(message), later))
