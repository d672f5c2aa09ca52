"""How many tokens a model can hold, prompt and answer together. None stands for plenty."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from wellkept.errors import InvalidInput

if TYPE_CHECKING:
    from openai import OpenAI

VARIABLE = "WELLKEPT_MODEL_CONTEXT"
SMALLEST = 1_024
LOCAL_DEFAULT = 4_096  # Ollama's on most machines, beyond which it silently drops messages
PATIENCE_SECONDS = 3

# As vLLM; OpenRouter, Together and Ollama; Groq; Mistral; and llama.cpp name it.
_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length", "n_ctx")
_IN_REFUSAL = re.compile(r"(?:context (?:length|size|window)(?: is| of only)?|n_ctx)\W{1,4}(\d+)")


def stated(tokens: object) -> int | None:
    """The size that the caller gave, or else the one in the environment."""
    name = "context_tokens"
    if tokens is None:
        if not (text := os.environ.get(VARIABLE, "").strip()):
            return None
        name, tokens = VARIABLE, int(text) if re.fullmatch("[0-9]{1,12}", text) else text
    if not isinstance(tokens, int) or tokens < SMALLEST:
        raise InvalidInput(f"{name} must be a whole number of tokens, {SMALLEST} or more.")
    return tokens


def reported(client: "OpenAI", id: str) -> int | None:
    """The size that an OpenAI-compatible server gives for a model, if it does."""
    if client.base_url.host == "api.openai.com":
        return None
    paths = ["models"]
    if is_local(client):  # Ollama tells only here, and only while the model is loaded
        paths.append(str(client.base_url.join("../api/ps")))
    brief = client.with_options(timeout=PATIENCE_SECONDS, max_retries=0)
    for path in paths:
        with suppress(Exception):  # no server has to answer, or in this shape
            if size := _listed(brief.get(path, cast_to=object), id):
                return size
    return None


def in_refusal(message: str) -> int | None:
    """The size that a server names when it refuses a request as too long."""
    found = _IN_REFUSAL.search(message)
    return int(found[1]) if found and int(found[1]) >= SMALLEST else None


def is_local(client: "OpenAI") -> bool:
    """Whether the server is on this machine or a private network."""
    host = client.base_url.host
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal", ".lan"))


def _listed(answer: Any, id: str) -> int | None:
    models = answer if isinstance(answer, list) else answer.get("data") or answer["models"]
    for model in models:
        # llama.cpp serves its one model under any name.
        alone = len(models) == 1 and "meta" in model
        if alone or (model.get("id") or model.get("name")) in (id, f"{id}:latest"):
            fields = model | (model.get("meta") or {})
            return next((int(fields[name]) for name in _FIELDS if fields.get(name)), None)
    return None
