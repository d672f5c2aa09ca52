"""Compares vectors by their signs alone, which is many times quicker than by their numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[Any]
"""A row of unsigned integers for each vector."""


def signs_of(vectors: NDArray[np.float32]) -> Bits:
    return _widened(np.packbits(vectors > 0, axis=1))


def from_bytes(packed: bytes, dimensions: int) -> Bits:
    return _widened(np.frombuffer(packed, np.uint8).reshape(-1, -(-dimensions // 8)))


def distances(few: Bits, many: Bits) -> NDArray[np.uint16]:
    """How many signs differ, for each of the few (row) and each of the many (column)."""
    counts = np.zeros((len(few), len(many)), np.uint16)
    for ours, theirs in zip(few.T[:, :, None], many.T, strict=True):
        counts += np.bitwise_count(ours ^ np.ascontiguousarray(theirs))
    return counts


def cosines(differing: NDArray[np.uint16], dimensions: int) -> NDArray[np.float32]:
    """An estimate: the share of signs that differ is about the angle's share of a half turn."""
    estimates: NDArray[np.float32] = np.cos(differing * np.float32(np.pi / dimensions))
    return estimates


def _widened(packed: NDArray[np.uint8]) -> Bits:
    return packed if packed.shape[1] % 8 else packed.view(np.uint64)
