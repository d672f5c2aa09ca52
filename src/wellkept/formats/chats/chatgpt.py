"""A conversation in ChatGPT's data export."""

import re
from typing import Any

from wellkept.errors import InvalidInput
from wellkept.formats.chats.conversation import (
    ChatHistory,
    Record,
    Said,
    ancestry,
    identifier,
    joined,
    part,
)
from wellkept.formats.timestamps import moment

NAME = "chatgpt"

# Citations and cards stand between private-use characters. An entity's card holds its name.
_MARKUP = re.compile(
    '\ue200(?:entity\ue202\\["[^"]*", ?"(?P<name>[^"]*)")?[^\ue200\ue201]*\ue201|[\ue203-\ue206]'
)


def matches(record: Any) -> bool:
    if not (isinstance(record, dict) and isinstance(record.get("mapping"), dict)):
        return False
    first = next(iter(record["mapping"].values()), None)
    return "current_node" in record or (isinstance(first, dict) and "message" in first)


def read(record: Record) -> ChatHistory:
    """Return the branch that was last on screen, without edited or regenerated messages."""
    nodes = record["mapping"]
    started = at = moment(record.get("create_time"), "create_time")
    messages = []
    for id, node in ancestry(nodes, _last_node(record), "parent"):
        message = part(node, "message")
        role = part(message, "author").get("role")
        if role in ("user", "assistant") and _is_shown(message) and (text := _text(message)):
            at = moment(message.get("create_time") or None, "create_time") or at
            messages.append(Said(role, text, at, id))
    id = identifier(record, "conversation_id", "id") or next(iter(nodes), str(started))
    return ChatHistory(NAME, id, messages, private=bool(record.get("is_do_not_remember")))


def _last_node(record: Record) -> str | None:
    nodes = record["mapping"]
    if (current := identifier(record, "current_node")) in nodes:
        return current
    leaves = nodes.keys() - {identifier(part(nodes, id), "parent") for id in nodes}
    if len(leaves) > 1 or (nodes and not leaves):
        raise InvalidInput("it has branches, and no current_node that says which one counts.")
    return next(iter(leaves), None)


def _is_shown(message: Record) -> bool:
    return (
        message.get("recipient") in ("all", None)
        and message.get("channel") != "analysis"
        and not part(message, "metadata").get("is_visually_hidden_from_conversation")
    )


def _text(message: Record) -> str:
    content = part(message, "content")
    if content.get("content_type", "text") not in ("text", "multimodal_text"):
        return ""
    if not isinstance(parts := content.get("parts") or [], list):
        raise InvalidInput("a message's parts must be a list.")
    # What was said in voice mode is an object with a text. A picture is one without.
    texts = (each.get("text") if isinstance(each, dict) else each for each in parts)
    return joined([_MARKUP.sub(r"\g<name>", text) for text in texts if isinstance(text, str)])
