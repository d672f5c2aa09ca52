"""The nearest neighbours of every vector: exactly in a small set, by cells in a large one."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Rows = NDArray[np.intp]

NEIGHBOURS = 4
EXACT_UP_TO = 10_000
CELL_SIZE = 500
CELLS_EACH = 4  # a vector lies in several cells, so that few pairs are parted by a border
BLOCK = 4_000_000  # similarities held at once


def close_pairs(vectors: Vectors, least: float) -> dict[tuple[int, int], float]:
    """The similarity of each row and its nearest, by (lower, higher) row, the closest first."""
    found = [part for cell in _cells(vectors) for part in _nearest(vectors, cell, least)]
    if not found:
        return {}
    rows, others, similarities = map(np.concatenate, zip(*found, strict=True))
    codes = np.minimum(rows, others) * len(vectors) + np.maximum(rows, others)
    codes, first = np.unique(codes, return_index=True)
    order = np.argsort(-similarities[first], kind="stable")
    lower, higher = np.divmod(codes[order], len(vectors))
    pairs = zip(lower.tolist(), higher.tolist(), strict=True)
    return dict(zip(pairs, similarities[first][order].tolist(), strict=True))


def _cells(vectors: Vectors) -> list[Rows]:
    """Overlapping groups of similar rows, by k-means on a sample."""
    if len(vectors) <= EXACT_UP_TO:
        return [np.arange(len(vectors))]
    count = len(vectors) // CELL_SIZE
    sample = vectors[np.random.default_rng(0).choice(len(vectors), 50 * count, replace=False)]
    centres = sample[:count].copy()
    for _ in range(5):
        np.add.at(centres, (sample @ centres.T).argmax(axis=1), sample)
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    homes = np.concatenate(
        [
            np.argpartition(-block @ centres.T, CELLS_EACH)[:, :CELLS_EACH].copy()
            for block in np.array_split(vectors, count)
        ]
    ).ravel()
    borders = np.cumsum(np.bincount(homes))[:-1]
    return np.split(np.argsort(homes, kind="stable") // CELLS_EACH, borders)


def _nearest(vectors: Vectors, cell: Rows, least: float) -> Iterator[tuple[Rows, Rows, Vectors]]:
    members = vectors[cell]
    step = BLOCK // (len(cell) + 1) + 1
    for start in range(0, len(cell), step):
        similarities = members[start : start + step] @ members.T
        rows = np.arange(len(similarities))
        similarities[rows, rows + start] = -1
        for _ in range(NEIGHBOURS):  # a few passes of argmax are far quicker than one partition
            best = similarities.argmax(axis=1)
            values = similarities[rows, best]
            close = values >= least
            yield cell[rows[close] + start], cell[best[close]], values[close]
            similarities[rows, best] = -1
