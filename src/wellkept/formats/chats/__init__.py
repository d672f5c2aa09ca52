"""The histories of chat apps and coding agents, recognised by their shape."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from wellkept.errors import InvalidInput
from wellkept.formats.chats import chatgpt, claude_ai, claude_code, codex
from wellkept.formats.chats.conversation import ChatHistory, Record
from wellkept.formats.json_files import Unreadable, Value, at_position, strictly

EXPORTS = (chatgpt, claude_ai)  # each record is a conversation
TRANSCRIPTS = (claude_code, codex)  # each file is a conversation
OPENING_ENTRIES = 20  # a transcript may open with entries of kinds that we do not know

Found = tuple[str, ChatHistory | Unreadable]
"""A conversation or a damaged line, after its position in the file."""


def recognise(values: Iterator[Value], name: str) -> tuple[Iterator[Found] | None, Iterator[Value]]:
    """Return the file's conversations, or None if it is no history, and its values again."""
    line, first = next(values)
    if isinstance(first, dict) and isinstance(first.get("conversations"), list):
        inner = first["conversations"]
        if any(app.matches(record) for app in EXPORTS for record in inner[:1]):
            first = inner
    opening, first = _peek(first, 1)
    if any(app.matches(record) for app in EXPORTS for record in opening):
        values = chain([(line, first)], values)
        return exported(values), values
    opening, first = _peek(first, OPENING_ENTRIES)
    following = list(islice(values, OPENING_ENTRIES))
    opening += (value for _, value in following)
    values = chain([(line, first)], following, values)
    for agent in TRANSCRIPTS:
        if any(map(agent.matches, opening)):
            return _transcript(agent, values, name), values
    return None, values


def _peek(value: Any, count: int) -> tuple[list[Any], Any]:
    """Return the first records in a value, and the whole value again."""
    if isinstance(value, Iterator):
        opening = list(islice(value, count))
        return opening, chain(list(opening), value)
    return (value[:count] if isinstance(value, list) else [value]), value


def exported(values: Iterable[Value]) -> Iterator[Found]:
    for n, record in enumerate(_records(strictly(values)), 1):
        with at_position(position := f"Conversation {n}"):
            if not (app := next((app for app in EXPORTS if app.matches(record)), None)):
                raise InvalidInput("it has neither ChatGPT's mapping nor claude.ai's messages.")
            conversation = app.read(record)
        yield position, conversation


def _transcript(agent: Any, values: Iterable[Value], name: str) -> Iterator[Found]:
    damaged: list[Found] = []

    def entries() -> Iterator[Record]:
        for line, value in values:
            if isinstance(value, Unreadable) and not value.last:
                damaged.append((f"Line {line}", value))
            yield from (each for each in _records([(line, value)]) if isinstance(each, dict))

    yield "The transcript", agent.read(entries(), name)
    yield from damaged


def _records(values: Iterable[Value]) -> Iterator[Any]:
    for _, value in values:
        yield from value if isinstance(value, list | Iterator) else [value]
