"""Language models, which write summaries and promote facts."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from wellkept.errors import InvalidInput, ModelError, WellkeptError
from wellkept.models.language_anthropic import AnthropicModel
from wellkept.models.language_openai import OpenAIModel
from wellkept.models.language_sdks import explained
from wellkept.records import Usage

if TYPE_CHECKING:
    from pydantic import BaseModel

Shape = TypeVar("Shape", bound="BaseModel")


class Model(Protocol):
    """All that `Memory(model=...)` asks of an object.

    One with a small context window also gives its size, as the attribute `context_tokens`.
    """

    def complete(
        self, system: str, prompt: str, schema: dict[str, Any] | None, /
    ) -> str | tuple[str, Usage]:
        """Answer in text or, given a JSON schema, in JSON that fits it. Raise on failure."""


ModelSpec = str | Model | None
OnCall = Callable[[Usage | None], None]
"""Told of each call's usage, or of None if the call failed."""


class LanguageModel:
    """A model whose answers are checked, and whose every failure is a `ModelError`."""

    def __init__(self, model: Model, on_call: OnCall) -> None:
        self._model, self._on_call = model, on_call

    @property
    def context_tokens(self) -> int | None:
        """How much the model holds, prompt and answer together. None if that is no concern."""
        with explained("the model"):
            size = getattr(self._model, "context_tokens", None)
        if size is not None and not (isinstance(size, int) and size > 0):
            raise ModelError("The model's context_tokens must be a whole number, or None.")
        return size

    def write(
        self, system: str, prompt: str, schema: dict[str, Any] | None = None
    ) -> tuple[str, Usage]:
        usage = None
        try:
            text, usage = _text_and_usage(self._model.complete(system, prompt, schema))
        except WellkeptError:
            raise
        except Exception as error:  # a caller's own model may raise anything
            raise ModelError(f"The model failed: {type(error).__name__}: {error}") from error
        finally:
            self._on_call(usage)
        if not isinstance(text, str) or not text.strip():
            raise ModelError("The model answered with no text.")
        return text.strip().replace("\0", "").encode(errors="replace").decode(), usage

    def parse(self, system: str, prompt: str, shape: type[Shape]) -> tuple[Shape, Usage]:
        from pydantic import ValidationError

        text, usage = self.write(system, prompt, shape.model_json_schema())
        try:
            # On a server that does not enforce the schema, a model writes around its JSON.
            value, _ = json.JSONDecoder().raw_decode(text, max(text.find("{"), 0))
            return shape.model_validate(value), usage
        except ValidationError as error:
            fault = error.errors()[0]["msg"]
            raise ModelError(f"The model's answer is not the JSON asked for: {fault}.") from None
        except (ValueError, RecursionError):
            raise ModelError("The model's answer is not JSON, or was cut off.") from None


def _text_and_usage(answer: object) -> tuple[object, Usage]:
    match answer:
        case (text, Usage(int(), int(), int()) as usage):
            return text, usage
        case str() | None:
            return answer, Usage()
    raise ModelError(
        f"The model's `complete` gave a {type(answer).__name__}. "
        "It must give a string, or a pair of a string and a Usage."
    )


def named_model(name: str) -> AnthropicModel | OpenAIModel:
    provider, _, id = name.partition(":")
    if provider not in ("anthropic", "openai") or not id.strip():
        raise InvalidInput(f"model is {name[:80]!r}. Write it as anthropic:ID or openai:ID.")
    return AnthropicModel(id) if provider == "anthropic" else OpenAIModel(id)


def choose_model(spec: ModelSpec, on_call: OnCall) -> LanguageModel | None:
    if spec is None:
        return None
    model = named_model(spec) if isinstance(spec, str) else spec
    if not callable(getattr(model, "complete", None)):
        raise InvalidInput(
            "model must be 'anthropic:ID', 'openai:ID', or an object with a method "
            "complete(system, prompt, schema) that returns text."
        )
    return LanguageModel(model, on_call)
