"""Finds recalled blocks inside messages, whoever put them there, by their fence and their ids."""

import re
from collections.abc import Callable, Iterator, Sequence

from wellkept.core.messages import blocks
from wellkept.core.recall import prompt
from wellkept.records import Message

_NOTE = re.compile(r"^- .*(?:\n  .*)*\n", re.MULTILINE)
_ID = re.compile(r"#(\d{1,18})\)\n\Z")
_EMPTY_DAY = re.compile(r"^### .*\n(?!- )", re.MULTILINE)
_EMPTY_SECTION = re.compile(r"^## .*\n(?:  .*\n)*+(?!- |### )", re.MULTILINE)
# How the memory tools begin their answer to a write.
_RECEIPT = re.compile(r"(?:Remembered|Updated|Logged|Retired) #(\d{1,18})\b")
# An MCP client puts a prefix before these.
_WRITING_TOOLS = ("remember", "update", "log", "retire", "settle")


def outside(text: str) -> str:
    """The text without its recalled blocks."""
    if prompt.OPENING not in text:
        return text
    return "".join(piece for piece, fenced in _pieces(text) if not fenced).strip()


def changed_outside(text: str, change: Callable[[str], str]) -> str:
    """The text with a change made to all but its recalled blocks."""
    return "".join(piece if fenced else change(piece) for piece, fenced in _pieces(text))


def notes(text: str) -> Iterator[tuple[int, str]]:
    """The id and the lines of each note in the text's recalled blocks."""
    for piece, fenced in _pieces(text):
        for note in _NOTE.findall(piece) if fenced else ():
            if id := _ID.search(note):
                yield int(id[1]), note


def notes_in(message: Message) -> list[tuple[int, str]]:
    texts = blocks.strings([message.content, message.recalled])
    return [note for text in texts for note in notes(text)]


def without(text: str, unwanted: Callable[[int, str], bool]) -> str:
    """The text less some notes, and less any heading or block that this leaves empty."""

    def sift(note: re.Match[str]) -> str:
        id = _ID.search(note[0])
        return "" if id and unwanted(int(id[1]), note[0]) else note[0]

    kept = []
    for piece, fenced in _pieces(text):
        if fenced and (sifted := _NOTE.sub(sift, piece)) != piece:
            piece = (
                _EMPTY_SECTION.sub("", _EMPTY_DAY.sub("", sifted)) if _NOTE.search(sifted) else ""
            )
        kept.append(piece)
    return "".join(kept)


def written_by(result: blocks.Result) -> list[int]:
    """The id of what a memory tool says it has stored."""
    return [int(found[1]) for t in blocks.strings(result.content) if (found := _RECEIPT.match(t))]


def receipts(round: Sequence[Message]) -> Iterator[tuple[str, int]]:
    """The id of each call that stored something, and the id of what it stored."""
    # An issue tracker's tool may answer "Updated #12" too.
    ours = {c.id for m in round for c in blocks.calls(m) if c.name.endswith(_WRITING_TOOLS)}
    for result in (result for message in round for result in blocks.results(message)):
        if result.id in ours:
            yield from ((result.id, id) for id in written_by(result))


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, each piece with whether it is a recalled block."""
    done = 0
    while (start := text.find(prompt.OPENING, done)) >= 0:
        if (end := text.find(prompt.CLOSING, start)) < 0:
            break
        yield text[done:start], False
        done = end + len(prompt.CLOSING)
        yield text[start:done], True
    yield text[done:], False
