"""A conversation in claude.ai's data export."""

from typing import Any

from wellkept.errors import InvalidInput
from wellkept.formats.chats.conversation import (
    ChatHistory,
    Record,
    Said,
    identifier,
    joined,
    part,
    text_of,
)
from wellkept.formats.timestamps import moment

NAME = "claude.ai"
ROLES = {"human": "user", "assistant": "assistant"}


def matches(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("chat_messages"), list)


def read(record: Record) -> ChatHistory:
    """Return what was said, without thinking, tool use or the contents of attachments."""
    if not (id := identifier(record, "uuid", "id")):
        raise InvalidInput("uuid is missing.")
    at, messages = moment(record.get("created_at"), "created_at"), []
    for n, message in enumerate(record["chat_messages"], 1):
        if not (isinstance(message, dict) and (role := ROLES.get(str(message.get("sender"))))):
            raise InvalidInput(f"the sender of message {n} must be human or assistant.")
        # `text` repeats the blocks, with a placeholder for each one that is not text.
        if text := joined(text_of(message.get("content") or message.get("text"), "text")):
            at = moment(message.get("created_at"), "created_at") or at
            messages.append(Said(role, text, at, identifier(message, "uuid") or f"{id}/{n}"))
    return ChatHistory(NAME, id, messages, account=identifier(part(record, "account"), "uuid"))
