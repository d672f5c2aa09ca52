"""What a message holds besides speech, whichever provider's shape it has."""

from dataclasses import dataclass
from typing import Any

from wellkept.core.messages import blocks, recalled
from wellkept.records import Message


@dataclass(frozen=True, slots=True)
class MessageParts:
    """`calls` holds each tool's name and arguments, and `recalled` each memory's id and line."""

    calls: tuple[tuple[str, Any], ...]
    results: tuple[Any, ...]
    recalled: tuple[tuple[int, str], ...]
    has_reasoning: bool


def message_parts(message: Message) -> MessageParts:
    """The tool calls, tool results and recalled memories in a message."""
    return MessageParts(
        calls=tuple((call.name, call.arguments) for call in blocks.calls(message)),
        results=tuple(result.content for result in blocks.results(message)),
        recalled=tuple((id, line[2:].strip()) for id, line in recalled.notes_in(message)),
        has_reasoning=blocks.reasons(message),
    )
