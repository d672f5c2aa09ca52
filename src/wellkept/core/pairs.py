"""Finds the pairs of facts that may conflict or repeat each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Pair = tuple[int, int]


def find(
    wordings: Mapping[int, tuple[str | None, str]], ids: list[int], vectors: Any
) -> tuple[list[Pair], list[Pair]]:
    if not ids:
        return [], []
    close = np.triu(vectors @ vectors.T, 1)
    conflicts, duplicates = (
        [(ids[a], ids[b]) for a, b in np.argwhere(band)]
        for band in ((close > 0.3) & (close <= 0.85), close > 0.85)
    )
    return conflicts, duplicates
