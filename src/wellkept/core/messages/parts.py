"""What a message holds besides speech, whichever provider's shape it has."""

from dataclasses import dataclass
from typing import Any

from wellkept.core.messages import blocks, recalled
from wellkept.records import Message


@dataclass(frozen=True, slots=True)
class MessageParts:
    """`calls` holds each tool's name and arguments, and `recalled` each memory's id and line.

    `call_ids` and `result_ids` go with `calls` and `results`. A result has the id of the call that
    it answers, which is also in `failed` if the result says so.
    """

    calls: tuple[tuple[str, Any], ...]
    results: tuple[Any, ...]
    recalled: tuple[tuple[int, str], ...]
    has_reasoning: bool
    call_ids: tuple[str, ...] = ()
    result_ids: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


def message_parts(message: Message) -> MessageParts:
    """The tool calls, tool results and recalled memories in a message."""
    calls, results = blocks.calls(message), blocks.results(message)
    return MessageParts(
        calls=tuple((call.name, call.arguments) for call in calls),
        results=tuple(result.content for result in results),
        recalled=tuple((id, line[2:].strip()) for id, line in recalled.notes_in(message)),
        has_reasoning=blocks.reasons(message),
        call_ids=tuple(call.id for call in calls),
        result_ids=tuple(result.id for result in results),
        failed=tuple(result.id for result in results if result.failed),
    )
