"""Other tools' chat messages, each as the arguments of `thread.add`."""

import json
from typing import Any

from wellkept.errors import InvalidInput
from wellkept.formats.foreign import fields
from wellkept.formats.foreign.fields import Record

ROLES = {name: name for name in ("user", "assistant", "system", "developer", "tool")} | {
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "bot": "assistant",
    "gpt": "assistant",
    "function": "tool",
}
CONTENT_FIELDS = ("content", "parts", "text", "value", "message")


def is_message(record: Record) -> bool:
    record = _unwrapped(record)
    has_content = not record.keys().isdisjoint([*CONTENT_FIELDS, "tool_calls"])
    return has_content and _role(record) is not None


def message(record: Record) -> list[Record]:
    record = _unwrapped(record)
    role = _role(record) or fields.words(record, "role")
    name = next((name for name in CONTENT_FIELDS if name in record), None)
    if name is None and "tool_calls" not in record:
        raise InvalidInput("content is missing.")
    content, calls = record.get(name or ""), record.get("tool_calls") or None
    arguments = {
        "role": ROLES.get(role, role),
        "content": [*map(_block, content)] if isinstance(content, list) else content,
        "speaker": record.get("speaker") or record.get("name") or None,
        "at": fields.time(record, fields.SENT),
        "metadata": record.get("metadata"),
        "tool_calls": [*map(_tool_call, calls)] if isinstance(calls, list) else calls,
        "tool_call_id": record.get("tool_call_id"),
    }
    return [arguments]


def _role(record: Record) -> str | None:
    if isinstance(role := record.get("role"), str) and role.strip():
        return role.strip().lower()
    for name in ("type", "sender", "from"):
        # LangChain also names a message by its class, such as AIMessageChunk.
        named = str(record.get(name)).lower().removesuffix("chunk").removesuffix("message")
        if named in ROLES:
            return named
    return None


def _unwrapped(record: Record) -> Record:
    """Return the message inside either of LangChain's two wrappers, or the record as it is."""
    if "lc" in record and isinstance(path := record.get("id"), list) and path:
        inner, kind = record.get("kwargs"), path[-1]
    else:
        inner, kind = record.get("data"), record.get("type")
    wraps = isinstance(inner, dict) and "content" in inner and "content" not in record
    return record | inner | {"type": kind} if wraps and inner else record


def _block(block: Any) -> Any:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    is_bare_text = isinstance(block, dict) and block.keys() == {"text"}
    return {"type": "text"} | block if is_bare_text else block


def _tool_call(call: Any) -> Any:
    """Return a call as providers take it. LangChain has a shape of its own."""
    if not (isinstance(call, dict) and call.keys() >= {"name", "args"}):
        return call
    function = {"name": call["name"], "arguments": json.dumps(call["args"], ensure_ascii=False)}
    return {"id": call.get("id"), "type": "function", "function": function}
