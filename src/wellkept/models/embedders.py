"""Embedders turn text into vectors. Any object with `name` and `embed` will do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wellkept.errors import ModelError, WellkeptError

BATCH = 256

# Some models give unrelated texts a cosine of 0.1, and others of 0.8. Taking away the mean vector
# of these texts puts all on the scale that the ranker expects. Changing them changes every vector.
NEUTRAL_TEXTS = (
    "The kettle is on the second shelf.",
    "Why do glaciers move?",
    "She signed the lease on Monday.",
    "Compile with optimisations turned off",
    "I have never liked jazz.",
    "Interest rates rose again",
    "Can you pass me the map?",
    "The goalkeeper was sent off.",
    "Symptoms include a dry cough",
    "Our flight leaves at dawn.",
    "He apologised to his sister.",
    "Chapter two covers fractions",
    "Wolves hunt in packs.",
    "What colour is the new logo?",
    "The council rejected the plan.",
    "Thanks, see you soon!",
)


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Identifies the vector space. Reading it loads no model."""

    def embed(self, texts: Sequence[str]) -> ArrayLike:
        """One vector for each text. Unrelated texts should have a cosine near 0."""


@dataclass(frozen=True, slots=True)
class Encoding:
    """A text's unit vector and, from some embedders, its tokens' vectors and (start, end)."""

    vector: NDArray[np.float32]
    tokens: NDArray[np.float32] | None = None
    offsets: NDArray[np.int64] | None = None


def encode(embedder: Embedder, texts: Sequence[str]) -> Iterator[Encoding]:
    """Embed texts in order, with token vectors if the embedder has `embed_tokens`."""
    name = embedder.name
    try:
        if embed_tokens := getattr(embedder, "embed_tokens", None):
            yield from (each for each, _ in zip(embed_tokens(texts), texts, strict=True))
            return
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            yield from map(Encoding, unit(checked(embedder.embed(batch), len(batch), name)))
    except WellkeptError:
        raise
    except Exception as error:  # a caller's own embedder may raise anything
        raise ModelError(f"The embedder {name} failed: {type(error).__name__}: {error}") from error


def checked(vectors: ArrayLike, count: int, name: str) -> NDArray[np.float32]:
    try:
        matrix = np.asarray(vectors, np.float32)
    except (TypeError, ValueError):
        matrix = np.empty(0, np.float32)
    if matrix.ndim != 2 or len(matrix) != count or not matrix.size or not np.isfinite(matrix).all():
        raise ModelError(f"The embedder {name} did not give one vector of numbers for each text.")
    return matrix


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    scaled: NDArray[np.float32] = vectors / np.maximum(
        np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12)
    )
    return scaled
