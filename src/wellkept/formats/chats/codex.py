"""A transcript of Codex, which it calls a rollout. Unknown entries are passed over."""

import re
import zlib
from collections.abc import Iterable
from typing import Any

from wellkept.formats import harness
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

NAME = "codex"

# Context comes in blocks of its own, each one element. Only newer versions label them as such.
_CONTEXT = re.compile(r"\s*(?:<(skill|[a-z]+_[a-z_]+)\b.*</\1>|</?image\b[^<>]*>)\s*", re.DOTALL)
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def matches(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and entry.get("type") in ("session_meta", "response_item", "turn_context", "event_msg")
        and isinstance(entry.get("payload"), dict)
    )


def read(entries: Iterable[Record], name: str) -> ChatHistory:
    """Return what was said in a session. `name` stands in for its id if no entry has one."""
    sessions: list[Record] = []
    messages: list[Said] = []
    for entry in entries:
        if entry.get("type") == "session_meta":
            sessions.append(part(entry, "payload"))
        elif entry.get("type") == "response_item" and (text := _text(part(entry, "payload"))):
            # Older versions give a message no id, and copy the ancestors' entries into a fork.
            origin = identifier(sessions[-1], "forked_from_id", "id") if sessions else name
            id = f"{origin}/{len(messages)}/{zlib.crc32(text.encode(errors='replace'))}"
            at = moment(entry.get("timestamp"), "timestamp")
            messages.append(Said(entry["payload"]["role"], text, at, id))
    own = sessions[0] if sessions else {}
    if isinstance(own.get("source"), dict) and "subagent" in own["source"]:
        messages = []  # its "user" is another agent
    return ChatHistory(NAME, identifier(own, "id") or name, messages, identifier(own, "cwd"))


def _text(item: Record) -> str:
    if item.get("type") != "message":
        return ""
    if item.get("role") == "assistant":
        return joined(text_of(item.get("content"), "output_text", "text"))
    if item.get("role") != "user":
        return ""
    blocks = item.get("content")
    kinds = part(item, "internal_chat_message_metadata_passthrough").get("content_item_kinds")
    if isinstance(kinds, list) and isinstance(blocks, list) and len(kinds) == len(blocks):
        labelled = zip(blocks, map(str, kinds), strict=True)
        blocks = [block for block, kind in labelled if kind.startswith(("user.", "unknown"))]
    texts = (text for text in text_of(blocks, "input_text", "text") if not _CONTEXT.fullmatch(text))
    return joined([harness.spoken(text.split(_AFTER_EDITOR_CONTEXT, 1)[-1]) for text in texts])
