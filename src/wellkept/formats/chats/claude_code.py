"""A transcript of Claude Code. The format is not stable, so unknown entries are passed over."""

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

NAME = "claude-code"
NOT_SPEECH = (
    "isMeta",
    "isSidechain",
    "isCompactSummary",
    "isVisibleInTranscriptOnly",
    "isApiErrorMessage",
)


def matches(entry: Any) -> bool:
    if not (isinstance(entry, dict) and "type" in entry):
        return False
    return (
        not entry.keys().isdisjoint(("parentUuid", "leafUuid"))
        or entry["type"] in ("queue-operation", "file-history-snapshot")
        or ("sessionId" in entry and isinstance(entry.get("message"), dict))
    )


def read(entries: Iterable[Record], name: str) -> ChatHistory:
    """Return what was said in a session. `name` stands in for its id if no entry has one."""
    session, folder, messages = name, None, list[Said]()
    for entry in entries:
        # A fork begins with its parent's entries, so it is the last id that counts.
        session = identifier(entry, "sessionId") or session
        folder = folder or identifier(entry, "cwd")
        role, text = _speech(entry)
        if text:
            id = identifier(entry, "uuid") or f"{session}/{len(messages)}"
            messages.append(Said(role, text, moment(entry.get("timestamp"), "timestamp"), id))
    return ChatHistory(NAME, session, messages, folder)


def _speech(entry: Record) -> tuple[str, str]:
    """Return the role and the text of an entry. The text is empty if nobody said anything."""
    if any(entry.get(flag) for flag in NOT_SPEECH):
        return "", ""
    if entry.get("type") == "assistant":
        message = part(entry, "message")
        if message.get("model") != "<synthetic>":
            return "assistant", joined(text_of(message.get("content"), "text"))
    elif entry.get("type") == "user" and "toolUseResult" not in entry:
        return "user", _typed(part(entry, "message").get("content"))
    elif entry.get("type") == "attachment":
        queued = part(entry, "attachment")  # a prompt that was typed while the agent was at work
        if queued.get("type") == "queued_command" and not queued.get("isMeta"):
            return "user", _typed(queued.get("prompt"))
    return "", ""


def _typed(content: Any) -> str:
    return joined([harness.spoken(text) for text in text_of(content, "text")])
