"""The histories of chat apps and coding agents, recognised by their shape."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from wellkept.errors import InvalidInput
from wellkept.formats import json_files
from wellkept.formats.chats import chatgpt, claude_ai, claude_code, codex, gemini
from wellkept.formats.chats.conversation import ChatHistory, Record, loose
from wellkept.formats.json_files import Unreadable, Value, at_position, strictly

EXPORTS = (chatgpt, claude_ai)  # each record is a conversation
TRANSCRIPTS = (claude_code, codex, gemini)  # each file is a conversation
OPENING_ENTRIES = 20  # a transcript may open with entries of kinds that we do not know
# Each agent also keeps a list of the prompts that were typed, with these fields.
PROMPT_LISTS = {
    "Codex": ({"session_id", "ts", "text"}, "~/.codex"),
    "Claude Code": ({"display", "pastedContents"}, "~/.claude"),
    "Gemini CLI": ({"sessionId", "messageId", "message"}, "~/.gemini"),
}

Found = tuple[str, ChatHistory | Unreadable]
"""A conversation or a damaged line, after its position in the file."""


def recognise(
    values: Iterator[Value], name: str, folder: str | None = None
) -> tuple[Iterator[Found] | None, Iterator[Value]]:
    """Return the file's conversations, or None if it is no history, and its values again.

    `folder` is where the agent was started, for a transcript that does not say.
    """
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
            read = partial(gemini.read, folder=folder) if agent is gemini else agent.read
            return _transcript(read, values, name), values
    for title, (fields, home) in PROMPT_LISTS.items():
        if any(loose(record).keys() >= fields for record in opening[:1]):
            raise InvalidInput(
                f"This is {title}'s history of typed prompts, with no answers. "
                f"To import the conversations, give the folder {home}."
            )
    return None, values


def folder_of(transcript: Path) -> str | None:
    """Return the folder that Gemini CLI names beside its chats."""
    with suppress(OSError, ValueError):
        return (transcript.resolve().parent.parent / ".project_root").read_text("utf-8").strip()
    return None


def transcript(text: IO[str], name: str, folder: str | None = None) -> ChatHistory | None:
    """Return the conversation in a file, if that is a coding agent's transcript."""
    found, _ = recognise(json_files.values(text), name, folder)
    _, first = next(found or iter(()), ("", None))
    return first if isinstance(first, ChatHistory) and first.turns else None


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


def _transcript(
    read: Callable[[Iterable[Record], str], ChatHistory], values: Iterable[Value], name: str
) -> Iterator[Found]:
    damaged: list[Found] = []

    def entries() -> Iterator[Record]:
        for line, value in values:
            if isinstance(value, Unreadable) and not value.last:
                damaged.append((f"Line {line}", value))
            yield from (each for each in _records([(line, value)]) if isinstance(each, dict))

    yield "The transcript", read(entries(), name)
    yield from damaged


def _records(values: Iterable[Value]) -> Iterator[Any]:
    for _, value in values:
        yield from value if isinstance(value, list | Iterator) else [value]
