"""Models behind the official SDKs, which are imported on first use and do their own retries."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wellkept.errors import ModelError, needs_extra
from wellkept.records import Usage

if TYPE_CHECKING:
    from anthropic import Anthropic
    from openai import OpenAI

MAX_TOKENS = 8_192


class AnthropicModel:
    """A Claude model. `options` go to `anthropic.Anthropic`, as in `api_key=` or `timeout=`."""

    def __init__(self, id: str, **options: Any) -> None:
        self.id = id
        self._options = options

    @cached_property
    def client(self) -> "Anthropic":
        with needs_extra("anthropic"):
            from anthropic import Anthropic

        client = Anthropic(**self._options)
        if not (client.api_key or client.auth_token or client.credentials):
            raise ModelError(f"To use {self.id}, set ANTHROPIC_API_KEY.")
        return client

    def complete(
        self, system: str, prompt: str, schema: dict[str, Any] | None, /
    ) -> tuple[str, Usage]:
        client = self.client
        from anthropic import omit, transform_schema

        with explained(self.id):
            reply = client.messages.create(
                model=self.id,
                max_tokens=MAX_TOKENS,
                system=system,
                messages=[{"role": "user", "content": prompt}],
                output_config=omit
                if schema is None
                else {"format": {"type": "json_schema", "schema": transform_schema(schema)}},
            )
        if reply.stop_reason != "end_turn":
            raise ModelError(f"{self.id} did not finish its answer ({reply.stop_reason}).")
        text = "".join(block.text for block in reply.content if block.type == "text")
        return text, anthropic_usage(reply.usage)


class OpenAIModel:
    """A model on any OpenAI-compatible server. `options` go to `openai.OpenAI`."""

    def __init__(self, id: str, **options: Any) -> None:
        self.id = id
        self._options = options

    @cached_property
    def client(self) -> "OpenAI":
        with needs_extra("openai"):
            from openai import OpenAI

        if self._options.get("api_key") or os.environ.get("OPENAI_API_KEY"):
            return OpenAI(**self._options)
        if self._options.get("base_url") or os.environ.get("OPENAI_BASE_URL"):
            # A local server needs no key, but the SDK insists on one.
            keyed: dict[str, Any] = self._options | {"api_key": "none"}
            return OpenAI(**keyed)
        raise ModelError(
            f"To use {self.id}, set OPENAI_API_KEY or, for a local server, OPENAI_BASE_URL."
        )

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
        if choice.finish_reason in ("length", "content_filter"):
            raise ModelError(f"{self.id} did not finish its answer ({choice.finish_reason}).")
        return choice.message.content or "", openai_usage(reply.usage)


@contextmanager
def explained(model: str) -> Iterator[None]:
    """Around a call to an SDK, whose streams also let transport and parsing errors through."""
    try:
        yield
    except Exception as error:
        cause = f" ({error.__cause__})" if error.__cause__ else ""
        raise ModelError(f"The call to {model} failed: {error}{cause}") from error


def anthropic_usage(usage: Any) -> Usage:
    cached = usage.cache_read_input_tokens or 0
    fresh = usage.input_tokens + (usage.cache_creation_input_tokens or 0)
    return Usage(fresh + cached, usage.output_tokens, cached)


def openai_usage(usage: Any) -> Usage:
    if usage is None:
        return Usage()
    cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
    return Usage(usage.prompt_tokens or 0, usage.completion_tokens or 0, cached)
