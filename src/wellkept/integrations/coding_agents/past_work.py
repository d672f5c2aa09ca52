"""Finds what earlier conversations learned, in the record of their work."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath

from wellkept import Message, User, limits, redact
from wellkept.formats.chats import commands
from wellkept.formats.chats.work import WORK
from wellkept.text import sentences
from wellkept.text.reader import Text, reader_for

HITS = 20
TURNS = 3  # in which a file was changed
TURN_MESSAGES = 60  # on each side of a hit
SENTENCES = 30  # of one message
LINE_CHARS = 320
FINDING = 0.5  # a probability


def of_file(project: User, name: str, own: str) -> list[Message]:
    """Return the findings on a file from other threads, the most telling first.

    They name it, or were made in a turn that changed it.
    """
    base = PurePath(name).name
    hits = project.recall(name, k=HITS, kinds=["message"], mark_used=False)
    named = [m for h in hits if isinstance(m := h.item, Message) and m.thread != own]
    named = [m for m in named if _is_reply(m) and base in m.text]
    named.sort(key=lambda m: m.at, reverse=True)
    changes = [m for m in named if f"Changed `{name}`." in m.text][:TURNS]
    around = (message for change in changes for message in _replies(project, change))
    said = {message.id: message for message in [*named, *around]}
    found = [each for message in said.values() for each in _findings(message)]
    ranked = sorted(found, key=lambda each: (base not in each[1].text, -each[0]))
    return [message for _, message in ranked]


def _replies(project: User, reply: Message) -> list[Message]:
    """Return the run of the agent's messages that holds one which a search found.

    A run is off the record as a whole, so none of these is.
    """
    thread = project.thread(reply.thread)
    before = takewhile(_is_reply, reversed(thread.last(TURN_MESSAGES, before=reply.id)))
    after = takewhile(_is_reply, thread.messages(after=reply.id, limit=TURN_MESSAGES))
    return [*reversed(list(before)), reply, *after]


def _is_reply(message: Message) -> bool:
    return message.role == "assistant"


def _findings(message: Message) -> Iterator[tuple[float, Message]]:
    """Yield the message cut to its findings, if it has any, with the chance of the surest."""
    if message.metadata.get(WORK, "finding") != "finding":
        return
    said = sentences.split(commands.without_code_blocks(redact(message.text)))[:SENTENCES]
    chances = {each: reader_for(None).read(Text(each)).chance("finding") for each in said}
    if text := " ".join(each for each, chance in chances.items() if chance >= FINDING):
        yield max(chances.values()), replace(message, text=limits.cut(text, LINE_CHARS))
