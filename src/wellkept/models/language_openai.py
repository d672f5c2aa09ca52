"""OpenAI, and servers such as Ollama and llama.cpp, through the Chat Completions API."""

import json
import os
import uuid
from collections import defaultdict
from collections.abc import Generator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wellkept.errors import ModelError, needs_extra
from wellkept.models.language_sdks import Reply, explained
from wellkept.records import Usage

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types import CompletionUsage

UNFINISHED = ("length", "content_filter")


class OpenAIModel:
    """A model on a compatible server. `options` go to `openai.OpenAI`, as in `base_url=`."""

    def __init__(self, id: str, **options: Any) -> None:
        self.id = id
        self._options = options

    @cached_property
    def client(self) -> "OpenAI":
        with needs_extra("openai"):
            from openai import OpenAI

        options = dict(self._options)
        if not (options.get("api_key") or os.environ.get("OPENAI_API_KEY")):
            if not (options.get("base_url") or os.environ.get("OPENAI_BASE_URL")):
                raise ModelError(
                    f"To use {self.id}, set OPENAI_API_KEY or, for a local server, OPENAI_BASE_URL."
                )
            options["api_key"] = "none"  # a local server needs none, but the SDK insists
        return OpenAI(**options)

    def complete(
        self, system: str, prompt: str, schema: dict[str, Any] | None, /
    ) -> tuple[str, Usage]:
        client = self.client
        options: dict[str, Any] = {}
        if schema is not None:
            # Some servers ignore the format, and others enforce it without showing it to the model.
            system += f"\n\nAnswer with JSON alone, to this schema:\n{json.dumps(schema)}"
            shape = {"name": "answer", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        with explained(self.id):
            reply = client.chat.completions.create(
                model=self.id,
                messages=[
                    {"role": "system", "content": system},
                    {"role": "user", "content": prompt},
                ],
                **options,
            )
            choice = reply.choices[0]
        if choice.finish_reason in UNFINISHED:
            raise ModelError(f"{self.id} did not finish its answer ({choice.finish_reason}).")
        return choice.message.content or "", _usage(reply.usage)

    def stream(
        self, system: str, messages: list[Any], tools: list[Any]
    ) -> Generator[str, None, Reply]:
        """Yield a reply's text as it comes, and return the whole."""
        client = self.client
        options: dict[str, Any] = {"tools": tools} if tools else {}
        opening: list[Any] = [{"role": "system", "content": system}] if system else []
        text, finish, usage = "", None, Usage()
        ids: dict[int, str] = {}  # the call that is arriving at each index
        parts: dict[str, dict[str, str]] = defaultdict(lambda: defaultdict(str))
        with (
            explained(self.id),
            client.chat.completions.create(
                model=self.id,
                messages=opening + messages,
                stream=True,
                stream_options={"include_usage": True},
                **options,
            ) as chunks,
        ):
            for chunk in chunks:
                usage = _usage(chunk.usage) if chunk.usage else usage
                for choice in chunk.choices or ():
                    finish = choice.finish_reason or finish
                    if piece := choice.delta.content or choice.delta.refusal:
                        text += piece
                        yield piece
                    for part in choice.delta.tool_calls or ():
                        name = part.function.name if part.function else None
                        # Some servers give every call the same index, and some give none an id.
                        if part.index not in ids or (part.id and name):
                            ids[part.index] = part.id or f"call_{uuid.uuid4().hex[:12]}"
                        call = parts[ids[part.index]]
                        call["name"] = name or call["name"]
                        if part.function:
                            call["arguments"] += part.function.arguments or ""
        if finish is None:
            raise ModelError(f"The reply from {self.id} broke off.")
        if finish in UNFINISHED:
            return Reply.cut_short(text, usage, finish)
        calls = [(id, call["name"], call["arguments"] or "{}") for id, call in parts.items()]
        tool_calls = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in calls
        ]
        message = {"role": "assistant", "content": text, "tool_calls": tool_calls}
        return Reply(message if calls or text.strip() else None, calls, usage)


def _usage(usage: "CompletionUsage | None") -> Usage:
    if usage is None:
        return Usage()
    cached = usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens
    return Usage(usage.prompt_tokens or 0, usage.completion_tokens or 0, cached or 0)
