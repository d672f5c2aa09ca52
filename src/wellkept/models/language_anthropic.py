"""Claude, through the Messages API."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from wellkept import forks
from wellkept.errors import ModelError, needs_extra
from wellkept.models import context_size
from wellkept.models.language_sdks import Reply, explained
from wellkept.records import Usage

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.types import Message

MAX_TOKENS = 8_192


class AnthropicModel:
    """A Claude model. `options` go to `anthropic.Anthropic`, as in `api_key=` or `timeout=`.

    `context_tokens` is the size of the context window, for a small model behind the same API.
    """

    def __init__(self, id: str, *, context_tokens: int | None = None, **options: Any) -> None:
        self.id = id
        self.context_tokens = size = context_size.stated(context_tokens)
        self._max_tokens = min(MAX_TOKENS, size // 4) if size else MAX_TOKENS
        self._options = options

    @forks.per_process
    def client(self) -> "Anthropic":
        with needs_extra("anthropic"):
            from anthropic import Anthropic

        with explained(self.id):
            client = Anthropic(**self._options)
        if not (client.api_key or client.auth_token or client.credentials):
            raise ModelError(f"To use {self.id}, set ANTHROPIC_API_KEY.")
        return client

    def complete(
        self, system: str, prompt: str, schema: dict[str, Any] | None, /
    ) -> tuple[str, Usage]:
        client = self.client
        options: dict[str, Any] = {}
        if schema is not None:
            from anthropic import transform_schema

            shape = {"type": "json_schema", "schema": transform_schema(schema)}
            options["output_config"] = {"format": shape}
        with explained(self.id):
            reply = client.messages.create(
                model=self.id,
                max_tokens=self._max_tokens,
                system=system,
                messages=[{"role": "user", "content": prompt}],
                **options,
            )
            if reply.stop_reason != "end_turn":
                raise ModelError(f"{self.id} did not finish its answer ({reply.stop_reason}).")
            return _text(reply), _usage(reply)

    def stream(
        self, system: str, messages: list[Any], tools: list[Any]
    ) -> Generator[str, None, Reply]:
        """Yield a reply's text as it comes, and return the whole."""
        client = self.client
        options: dict[str, Any] = {"system": system, "tools": tools}
        with (
            explained(self.id),
            client.messages.stream(
                model=self.id,
                max_tokens=self._max_tokens,
                messages=messages,
                cache_control={"type": "ephemeral"},
                **{name: value for name, value in options.items() if value},
            ) as events,
        ):
            yield from events.text_stream
            return self._reply(events.get_final_message())

    def _reply(self, reply: "Message") -> Reply:
        if reply.stop_reason is None:
            raise ModelError(f"The reply from {self.id} broke off.")
        if reply.stop_reason not in ("end_turn", "tool_use", "stop_sequence"):
            return Reply.cut_short(_text(reply), _usage(reply), reply.stop_reason)
        calls = [(b.id, b.name, b.input) for b in reply.content if b.type == "tool_use"]
        message = {"role": "assistant", "content": reply.content}
        return Reply(message if calls or _text(reply).strip() else None, calls, _usage(reply))


def _text(reply: "Message") -> str:
    return "".join(block.text for block in reply.content if block.type == "text")


def _usage(reply: "Message") -> Usage:
    cached = reply.usage.cache_read_input_tokens or 0
    fresh = reply.usage.input_tokens + (reply.usage.cache_creation_input_tokens or 0)
    return Usage(fresh + cached, reply.usage.output_tokens, cached)
