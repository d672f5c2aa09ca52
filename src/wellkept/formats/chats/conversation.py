"""A conversation as each reader gives it: what was said and, for a coding agent, done."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from wellkept.errors import InvalidInput

Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Said:
    """One message. Its `id` is the same in every copy of it, such as in a fork."""

    role: str
    text: str
    at: datetime | None
    id: str
    metadata: Record | None = None


@dataclass(frozen=True, slots=True)
class Turn:
    """A coding agent's turn, and the paths that its tools may have reached."""

    prompt: Said | None
    work: list[Said]
    answer: list[Said]
    places: frozenset[str]

    @property
    def messages(self) -> list[Said]:
        return [*filter(None, [self.prompt]), *self.work, *self.answer]


@dataclass(frozen=True, slots=True)
class ChatHistory:
    app: str
    id: str
    messages: list[Said]
    folder: str | None = None  # where a coding agent was started
    account: str | None = None  # whose it is, if the export says
    private: bool = False  # the person asked the app not to remember it
    turns: Sequence[Turn] = ()  # a coding agent's messages again, by turn
    folder_digest: str | None = None  # the folder's SHA-256, where the file has only that

    @classmethod
    def of(cls, app: str, id: str, turns: Sequence[Turn], folder: str | None) -> Self:
        return cls(app, id, [said for turn in turns for said in turn.messages], folder, turns=turns)

    def folder_among(self, known: Callable[[], Iterable[str]]) -> str | None:
        """Return the folder. For a digest that fits no known one, return a name of its own."""
        if self.folder or not (wanted := self.folder_digest):
            return self.folder
        folders = [*known(), str(Path.cwd())]
        found = (each for each in folders if sha256(os.fsencode(each)).hexdigest() == wanted)
        return next(found, f"{self.app}:{wanted[:12]}")

    def turns_within(self, allowed: Callable[[str], bool]) -> list[Turn]:
        """Return the turns before the first that reached a place that is not allowed.

        Later ones go too, since the agent may repeat what it saw there.
        """
        return list(takewhile(lambda turn: all(map(allowed, turn.places)), self.turns))


def text_of(content: Any, *types: str) -> list[str]:
    """Return the texts in a message's content: the string itself, or its blocks of these types."""
    if isinstance(content, str):
        return [content]
    if not isinstance(content, list | None):
        raise InvalidInput("a message's content must be a string or a list of blocks.")
    texts = (
        block.get("text") if isinstance(block, dict) and block.get("type") in types else block
        for block in content or ()
    )
    return [text for text in texts if isinstance(text, str)]


def joined(texts: list[str]) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())


def part(record: Record, name: str) -> Record:
    """Return the object under a name, or an empty one if there is none."""
    if not isinstance(found := record.get(name) or {}, dict):
        raise InvalidInput(f"{name} must be an object.")
    return found


def loose(value: Any) -> Record:
    """Return an object, or an empty one for anything else. A tool may take or give any shape."""
    return value if isinstance(value, dict) else {}


def identifier(record: Record, *names: str) -> str | None:
    """Return the first of these fields that can serve as an id."""
    found = (record.get(name) for name in names)
    return next((str(each) for each in found if each and isinstance(each, str | int)), None)


def ancestry(nodes: Record, last: str | None, parent: str) -> Iterator[tuple[str, Record]]:
    """Yield a tree's nodes with their ids, from the root down to the `last` one."""
    path: dict[str, Record] = {}
    while last is not None and last in nodes:
        if last in path:
            raise InvalidInput("its messages refer to each other in a circle.")
        path[last] = part(nodes, last)
        last = identifier(path[last], parent)
    return reversed(path.items())
