"""OpenAI, and servers such as Ollama and llama.cpp, through the Chat Completions API."""

import json
import os
import uuid
from collections import defaultdict
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from wellkept import forks
from wellkept.errors import ModelError, needs_extra
from wellkept.models import context_size
from wellkept.models.language_sdks import Reply, explained
from wellkept.records import Usage

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types import CompletionUsage

UNFINISHED = ("length", "content_filter")
# What a request can do without. Newer GPT models take tools only with their reasoning turned off.
DISPENSABLE = ("reasoning_effort", "response_format", "stream_options")


class OpenAIModel:
    """A model on a compatible server. `options` go to `openai.OpenAI`, as in `base_url=`.

    `context_tokens` is the size of its context window, for a server that does not say.
    """

    def __init__(self, id: str, *, context_tokens: int | None = None, **options: Any) -> None:
        self.id = id
        self._options = options
        self._context = context_size.stated(context_tokens)
        self._ask_for_context = True
        self._has_answered = False
        self._refused = {"reasoning_effort"} if id.startswith("gpt-5.6") else set()

    @property
    def context_tokens(self) -> int | None:
        """As stated, or as the server says. Failing that, 4,096 if it is local, or else None."""
        if self._context is None and self._ask_for_context:
            self._ask_for_context = False
            self._context = context_size.reported(self.client, self.id)
        if self._context is None and context_size.is_local(self.client):
            return context_size.LOCAL_DEFAULT
        return self._context

    @forks.per_process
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
        with explained(self.id):
            return OpenAI(**options)

    def complete(
        self, system: str, prompt: str, schema: dict[str, Any] | None, /
    ) -> tuple[str, Usage]:
        options: dict[str, Any] = {}
        if schema is not None:
            # Some servers ignore the format, and others enforce it without showing it to the model.
            system += f"\n\nAnswer with JSON alone, to this schema:\n{json.dumps(schema)}"
            shape = {"name": "answer", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        with explained(self.id):
            reply = self._request(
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
        options: dict[str, Any] = {"tools": tools} if tools else {}
        opening: list[Any] = [{"role": "system", "content": system}] if system else []
        text, finish, usage = "", None, Usage()
        ids: dict[int, str] = {}  # the call that is arriving at each index
        parts: dict[str, dict[str, str]] = defaultdict(lambda: defaultdict(str))
        with (
            explained(self.id),
            self._request(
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

    def _request(self, **request: Any) -> Any:
        """Send a request, and send it again without any option that the server refuses by name."""
        client = self.client
        from openai import BadRequestError, UnprocessableEntityError

        while True:
            refused = self._refused
            sent = {name: value for name, value in request.items() if name not in refused}
            if "tools" in sent and "reasoning_effort" in refused:
                sent["reasoning_effort"] = "none"
            try:
                reply = client.chat.completions.create(model=self.id, **sent)
            except (BadRequestError, UnprocessableEntityError) as error:
                self._context = context_size.in_refusal(str(error)) or self._context
                named = {name for name in DISPENSABLE if name in str(error)}
                if named <= refused:
                    raise
                self._refused = self._refused | named
            else:
                if not self._has_answered:  # the model is now loaded, so Ollama knows its size
                    self._has_answered = self._ask_for_context = True
                return reply


def _usage(usage: "CompletionUsage | None") -> Usage:
    if usage is None:
        return Usage()
    cached = usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens
    return Usage(int(usage.prompt_tokens or 0), int(usage.completion_tokens or 0), int(cached or 0))
