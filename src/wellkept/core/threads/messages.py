"""From what a caller says to a message's row, and from a changed message back to its row."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

from wellkept import limits
from wellkept.core import checks
from wellkept.core.clock import Clock, When
from wellkept.core.threads import blocks, recalled, wording
from wellkept.errors import InvalidInput
from wellkept.records import Content, Message
from wellkept.storage import items
from wellkept.storage.store import Row

ROLES = ("user", "assistant", "system", "developer", "tool")
SOURCE = "source"  # the link from a fact or log entry to a message that it was taken from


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
) -> Row:
    """A checked message that is not yet stored."""
    if role not in ROLES:
        raise InvalidInput(f"role must be one of: {', '.join(ROLES)}.")
    if tool_calls and role != "assistant":
        raise InvalidInput("Only an assistant's message can have tool_calls.")
    if tool_call_id is not None and role != "tool":
        raise InvalidInput("Only a message with the role 'tool' can have a tool_call_id.")
    envelope = {
        "tool_calls": _dicts(tool_calls, "tool_calls must be a list of dicts.")
        if tool_calls
        else None,
        "tool_call_id": checks.optional_name(tool_call_id, "tool_call_id"),
    }
    plain: Content
    if isinstance(content, str) or (content is None and tool_calls):
        plain = content
    else:
        plain = _dicts(content, "content must be a string or a list of blocks.")
    checks.json_value(plain, "content", limits.CONTENT_CHARS)
    checks.json_value(envelope, "tool_calls", limits.CONTENT_CHARS)
    now = clock.now()
    return _content_columns(role, plain) | {
        "kind": "message",
        "role": role,
        "speaker": checks.optional_name(speaker, "speaker"),
        "at": now if at is None else clock.start(at, "at"),
        "created_at": now,
        "metadata": checks.metadata_json(metadata),
        "envelope": items.envelope_with(items.DEFAULTS, **envelope),
    }


def columns(row: Row, changed: Message) -> Row:
    """The columns that make a stored message read as `changed`."""
    content = _content_columns(changed.role, changed.content)
    row = row | {"envelope": withholding(row | content)}
    return content | {
        "metadata": items.to_json(changed.metadata) if changed.metadata else None,
        "envelope": items.envelope_with(
            row, tool_calls=changed.tool_calls, recalled=changed.recalled
        ),
    }


def withheld(row: Row) -> set[int]:
    """The terms of the words in a message that summaries and promotion may not read."""
    terms = items.envelope_of(row).get("withheld")  # an imported envelope may hold anything
    return {term for term in terms if isinstance(term, int)} if isinstance(terms, list) else set()


def withholding(row: Row, more: Set[int] = frozenset()) -> str | None:
    """The row's envelope with more terms withheld. It keeps none whose word has left the text."""
    terms = withheld(row) | more
    kept = terms and terms & wording.terms(row["text"])
    return items.envelope_with(row, withheld=sorted(kept) or None)


def _content_columns(role: str, content: Content) -> Row:
    """`text` is what was said: no tool call, tool result, reasoning or recalled block."""
    said = recalled.outside(blocks.text_of(content)) if role in ("user", "assistant") else ""
    said = said.replace("\0", "\ufffd")
    return {"text": said, "content": None if content == said else items.to_json(content)}


def _dicts(values: object, complaint: str) -> list[dict[str, Any]]:
    """Blocks as plain dicts, which an SDK's own objects become too."""
    if not isinstance(values, list | tuple):
        raise InvalidInput(complaint)
    plain = [
        each.model_dump(mode="json", by_alias=True, exclude_none=True)
        if hasattr(each, "model_dump")
        else each
        for each in values
    ]
    if not all(isinstance(each, dict) for each in plain):
        raise InvalidInput(complaint)
    return plain
