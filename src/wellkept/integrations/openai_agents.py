"""A session for the OpenAI Agents SDK, kept in a thread.

Each of the SDK's items is one message. A spoken item keeps its role and content, and any other,
such as a tool call, is the message's only block. The rest is in the metadata.
"""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from wellkept import Message, Thread
from wellkept.errors import needs_extra

with needs_extra("agents"):
    from agents import SessionSettings, TResponseInputItem
    from agents.memory import await_session_mutation, coerce_session_settings, resolve_session_limit

__all__ = ["WellkeptSession"]

OURS = "openai_agents"


class WellkeptSession:
    """Pass it as `session` to `Runner.run`.

    Items come back as they were stored, less the `id` of one whose reasoning was forgotten or cut
    off by a limit. Only what was said is searched. Tool calls, reasoning, images and files are kept
    for replay. Of messages that another program wrote to the thread, the agent gets the text alone.
    """

    def __init__(
        self,
        thread: Thread,
        *,
        session_settings: SessionSettings | dict[str, Any] | None = None,
    ) -> None:
        self.session_id = thread.id
        self.session_settings = (
            None if session_settings is None else coerce_session_settings(session_settings)
        )
        self._thread = thread

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The history in order, or its newest `limit` items."""
        if (limit := resolve_session_limit(limit, self.session_settings)) is None:
            return _replay(await asyncio.to_thread(self._thread.messages))
        return _replay(await asyncio.to_thread(self._thread.last, max(limit, 0)))

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await await_session_mutation(asyncio.to_thread(self._thread.extend, _messages(items)))

    async def pop_item(self) -> TResponseInputItem | None:
        return await await_session_mutation(asyncio.to_thread(self._pop))

    async def clear_session(self) -> None:
        """Erase the thread for good."""
        await await_session_mutation(asyncio.to_thread(self._thread.delete))

    def _pop(self) -> TResponseInputItem | None:
        while message := self._thread.pop():
            if item := _item(message):
                return cast(TResponseInputItem, item)
        return None


def _messages(items: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    reasoning = None
    for item in items:
        kind = item.get("type") or ("message" if "role" in item else "")
        if kind == "message":
            fields = dict(item)
            role, content, notes = fields.pop("role"), fields.pop("content"), {"fields": fields}
        else:
            role = "tool" if kind.endswith(("_output", "_response")) else "assistant"
            content, notes = [item], {}
        if kind == "reasoning":
            reasoning = item.get("id")
        elif role != "assistant":
            reasoning = None
        elif reasoning:
            notes["reasoning"] = reasoning
        yield {"role": role, "content": content, "metadata": {OURS: notes}}


def _item(message: Message) -> dict[str, Any] | None:
    """Of a message that another program wrote, only what was said: its blocks may be foreign."""
    if (notes := message.metadata.get(OURS)) is None:
        return {"role": message.role, "content": message.text} if message.text else None
    if "fields" in notes:
        return {"role": message.role, "content": message.content, **notes["fields"]}
    return message.content[0] if isinstance(message.content, list) else None


def _replay(messages: Sequence[Message]) -> list[Any]:
    """Items that the API accepts, although a limit or `forget` may have removed others."""
    items = []
    seen = set()
    for message in messages:
        if not (item := _item(message)):
            continue
        if (reasoning := message.metadata.get(OURS, {}).get("reasoning")) and reasoning not in seen:
            item.pop("id", None)  # by its id, the API would ask for the reasoning that led to it
        items.append(item)
        seen.add(item.get("id"))
    return items
