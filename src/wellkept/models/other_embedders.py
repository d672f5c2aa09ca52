"""Embedders that need an extra: sentence-transformers, and an OpenAI-compatible endpoint."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wellkept import forks
from wellkept.errors import ModelError, needs_extra
from wellkept.models.embedders import BATCH, NEUTRAL_TEXTS, checked, unit

TOO_LARGE = (400, 413, 422)  # the statuses with which servers refuse a batch


class _Centred(ABC):
    name: str

    @abstractmethod
    def _vectors(self, texts: list[str]) -> ArrayLike: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return unit(self._units(texts) - self._centre)

    @forks.per_process
    def _centre(self) -> NDArray[np.float32]:
        centre: NDArray[np.float32] = self._units(NEUTRAL_TEXTS).mean(axis=0)
        return centre

    def _units(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return unit(checked(self._vectors(list(texts)), len(texts), self.name))


class SentenceTransformerEmbedder(_Centred):
    """A model by its Hugging Face name or its folder."""

    def __init__(self, model: str) -> None:
        self.name = f"sentence-transformers:{model.removeprefix('sentence-transformers/')}"
        self._id = model
        forks.after_fork(self, SentenceTransformerEmbedder._use_one_thread)

    def _vectors(self, texts: list[str]) -> ArrayLike:
        with forks.postponed():
            vectors: ArrayLike = self._model.encode(texts, show_progress_bar=False)
        return vectors

    def _use_one_thread(self) -> None:
        """In a forked child, PyTorch would wait for ever on threads that it no longer has."""
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)

    @cached_property
    def _model(self) -> Any:
        with needs_extra("multilingual"):
            from sentence_transformers import SentenceTransformer
        try:
            try:  # once fetched, a model is used with no network call
                return SentenceTransformer(self._id, local_files_only=True)
            except (OSError, ValueError):
                return SentenceTransformer(self._id)
        except Exception as error:
            raise ModelError(f"Could not load the embedding model {self._id}: {error}") from error


class OpenAIEmbedder(_Centred):
    """`base_url` and `api_key` default to `OPENAI_BASE_URL` and `OPENAI_API_KEY`."""

    def __init__(self, model: str, *, base_url: str | None = None, api_key: str | None = None):
        self.name = f"openai:{model}"
        self._id, self._base_url, self._api_key = model, base_url, api_key
        self._batch = BATCH

    def _vectors(self, texts: list[str]) -> ArrayLike:
        """Servers cap a request's texts or tokens, so a batch that is refused is halved."""
        client, size = self._client, self._batch
        vectors: list[list[float]] = []
        while batch := texts[len(vectors) : len(vectors) + size]:
            try:
                reply = client.embeddings.create(
                    model=self._id, input=batch, encoding_format="float"
                )
                # Some servers leave out an index of 0.
                ordered = sorted(reply.data, key=lambda each: each.index or 0)
                vectors += [each.embedding for each, _ in zip(ordered, batch, strict=True)]
            except Exception as error:  # a server that is only nearly compatible fails in any way
                if len(batch) == 1 or getattr(error, "status_code", None) not in TOO_LARGE:
                    raise ModelError(f"The embedder {self.name} failed: {error}") from error
                size = len(batch) // 2
        self._batch = size  # only now is it known that the size was the trouble, and not one text
        return vectors

    @forks.per_process
    def _client(self) -> Any:
        with needs_extra("openai"):
            from openai import OpenAI
        base_url = self._base_url or os.environ.get("OPENAI_BASE_URL") or None
        api_key = self._api_key or os.environ.get("OPENAI_API_KEY")
        if not (api_key or base_url):
            raise ModelError(f"The embedder {self.name} needs OPENAI_API_KEY or OPENAI_BASE_URL.")
        # A local server takes no key, but the client insists on one.
        return OpenAI(base_url=base_url, api_key=api_key or "none", timeout=60)
