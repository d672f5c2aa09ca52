"""A conversation in claude.ai's data export."""

from typing import Any

from wellkept.errors import InvalidInput
from wellkept.formats.chats.conversation import (
    ChatHistory,
    Record,
    Said,
    ancestry,
    identifier,
    joined,
    loose,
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
    abandoned = _abandoned(record)
    for n, message in enumerate(record["chat_messages"], 1):
        if not (isinstance(message, dict) and (role := ROLES.get(str(message.get("sender"))))):
            raise InvalidInput(f"the sender of message {n} must be human or assistant.")
        if identifier(message, "uuid") in abandoned:
            continue
        # `text` repeats the blocks, with a placeholder for each one that is not text.
        if text := joined(text_of(message.get("content") or message.get("text"), "text")):
            at = moment(message.get("created_at"), "created_at") or at
            messages.append(Said(role, text, at, identifier(message, "uuid") or f"{id}/{n}"))
    return ChatHistory(NAME, id, messages, account=identifier(part(record, "account"), "uuid"))


def _abandoned(record: Record) -> set[str]:
    """Return the ids of the messages that were edited or regenerated, and of those after them."""
    linked = [m for m in map(loose, record["chat_messages"]) if m.get("parent_message_uuid")]
    nodes = {id: message for message in linked if (id := identifier(message, "uuid"))}
    parents = {identifier(message, "parent_message_uuid") for message in linked}
    # More than one missing parent means gaps, and then no branch can be told from another.
    if not (leaves := [id for id in nodes if id not in parents]) or len(parents - nodes.keys()) > 1:
        return set()
    newest = max(reversed(leaves), key=lambda id: str(nodes[id].get("created_at") or ""))
    shown = identifier(record, "current_leaf_message_uuid")
    live = ancestry(nodes, shown if shown in nodes else newest, "parent_message_uuid")
    return nodes.keys() - {id for id, _ in live}
