"""Messages in every provider's shape: checking them, and telling what was said in them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from wellkept import limits
from wellkept.core import checks
from wellkept.core.clock import Clock, When
from wellkept.core.messages import blocks, recalled
from wellkept.errors import InvalidInput
from wellkept.formats import harness
from wellkept.records import Content, Message
from wellkept.storage.stored import StoredItem
from wellkept.text import speech

ROLES = ("user", "assistant", "system", "developer", "tool")


def draft(
    clock: Clock,
    role: str,
    content: str | Sequence[Any] | None = None,
    *,
    speaker: str | None = None,
    at: When | None = None,
    metadata: Mapping[str, Any] | None = None,
    tool_calls: Sequence[Any] | None = None,
    tool_call_id: str | None = None,
) -> StoredItem:
    """Check the arguments of `Thread.add`."""
    if role not in ROLES:
        raise InvalidInput(f"role must be one of: {', '.join(ROLES)}.")
    if tool_calls and role != "assistant":
        raise InvalidInput("Only an assistant's message can have tool_calls.")
    if tool_call_id is not None and role != "tool":
        raise InvalidInput("Only a message with the role 'tool' can have a tool_call_id.")
    envelope: dict[str, Any] = {}
    if tool_calls:
        envelope["tool_calls"] = _dicts(tool_calls, "tool_calls must be a list of dicts.")
    if tool_call_id is not None:
        envelope["tool_call_id"] = checks.name(tool_call_id, "tool_call_id")
    if isinstance(content, str) or (content is None and tool_calls):
        plain = checks.json_value(content, "content", limits.CONTENT_CHARS)
    else:
        plain = _checked_blocks(content)
    now = clock.now()
    return StoredItem(
        kind="message",
        role=role,
        content=plain,
        text=said(role, plain),
        envelope=checks.json_value(envelope, "tool_calls", limits.CONTENT_CHARS),
        speaker=checks.optional_name(speaker, "speaker"),
        at=clock.start(at, "at", now),
        created_at=now,
        metadata=checks.metadata(metadata),
    )


def edited(stored: StoredItem, changed: Message) -> StoredItem:
    """A stored message, made to read as `changed`."""
    return replace(
        stored,
        content=changed.content,
        text=said(changed.role, changed.content),
        metadata=changed.metadata,
        envelope=stored.envelope_with(tool_calls=changed.tool_calls, recalled=changed.recalled),
    )


def said(role: str, content: Content) -> str:
    """A message's `text`: no tool use, reasoning, recalled block, harness text or private part."""
    text = recalled.outside(blocks.text_of(content)) if role in ("user", "assistant") else ""
    text = speech.without_private(harness.spoken(text)) if role == "user" else text
    return text.replace("\0", "\ufffd")


def _checked_blocks(content: object) -> Any:
    """Images and files are only kept and replayed, so they may be far larger than text."""
    given = _dicts(content, "content must be a string or a list of blocks.")
    plain = checks.json_value(given, "content", limits.WITH_ATTACHMENTS_CHARS)
    checks.json_value(blocks.without_attachments(plain), "content", limits.CONTENT_CHARS)
    return plain


def plain_block(block: Any) -> Any:
    """An SDK's own object as a dict, and anything else as it is."""
    if hasattr(block, "model_dump"):
        return block.model_dump(mode="json", by_alias=True, exclude_none=True)
    return block


def _dicts(values: object, complaint: str) -> list[dict[str, Any]]:
    if not isinstance(values, list | tuple):
        raise InvalidInput(complaint)
    plain = [plain_block(each) for each in values]
    if not all(isinstance(each, dict) for each in plain):
        raise InvalidInput(complaint)
    return plain
