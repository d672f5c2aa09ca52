"""Spares the embedder a turn that it has just embedded.

A turn is stored and then searched for, or searched for twice in a row. Only a caller who gives the
same text for the same user gets the encoding again, so it tells nobody what another has said.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from numpy.typing import ArrayLike

from wellkept.models.embedders import Embedder, Encoding, encode

KEPT = 2  # a turn alone, and with the turns that it follows up


class LastEncodings:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._encode = lru_cache(KEPT)(lambda user, text: next(encode(embedder, [text])))

    def embedder_for(self, user: str) -> Embedder:
        return _Reusing(self._embedder, partial(self._encode, user))


@dataclass(frozen=True)
class _Reusing:
    embedder: Embedder
    encode_one: Callable[[str], Encoding]

    @property
    def name(self) -> str:
        return self.embedder.name

    def embed(self, texts: Sequence[str]) -> ArrayLike:
        return self.embedder.embed(texts)

    def embed_tokens(self, texts: Sequence[str]) -> Iterator[Encoding]:
        return map(self.encode_one, texts) if len(texts) == 1 else encode(self.embedder, texts)
