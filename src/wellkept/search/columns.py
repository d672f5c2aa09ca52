"""Two in-memory structures that take new rows without being rebuilt."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

_NO_ROWS = np.empty(0, np.intp)


class Columns:
    """Named arrays of one length, with room to spare at the end."""

    def __init__(self, types: Mapping[str, DTypeLike], room: int = 0) -> None:
        self._arrays = {name: np.empty(room, dtype) for name, dtype in types.items()}
        self._room = room
        self._size = 0
        self._filled: dict[str, NDArray[Any]] = {}  # views of the rows in use

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._filled:
            self._filled[name] = self._arrays[name][: self._size]
        return self._filled[name]

    @property
    def nbytes(self) -> int:
        """The memory that is held, spare room included."""
        return sum(array.nbytes for array in self._arrays.values())

    def grow(self, count: int) -> NDArray[np.intp]:
        """Add rows for the caller to fill, and give their numbers."""
        size = self._size + count
        self._filled.clear()
        if size > self._room:
            self._room = size + size // 2
            for name, old in self._arrays.items():
                self._arrays[name] = np.empty_like(old, shape=(self._room, *old.shape[1:]))
                self._arrays[name][: self._size] = old[: self._size]
        self._size = size
        return np.arange(size - count, size)

    def zero(self, name: str, like: NDArray[Any], order: Literal["C", "F"] = "C") -> None:
        """Make a column of vectors that are all zeros, with the length and type of this one."""
        self._arrays[name] = np.zeros((self._room, len(like)), like.dtype, order)
        self._filled.clear()

    def put(self, rows: NDArray[np.intp] | slice, **columns: ArrayLike) -> None:
        for name, values in columns.items():
            self._arrays[name][rows] = values


class Postings:
    """Which rows hold each term, as sorted keys: the term in the high half, the row in the low.

    New keys go to a short list of their own, so that a write does not re-sort the long one.
    """

    RECENT_KEYS = 16_384

    def __init__(self) -> None:
        self._settled = self._recent = np.empty(0, np.uint64)

    @property
    def nbytes(self) -> int:
        return self._settled.nbytes + self._recent.nbytes

    def add(self, keys: Sequence[NDArray[np.uint64]]) -> None:
        self._recent = np.concatenate([self._recent, *keys])
        if len(self._recent) > self.RECENT_KEYS:
            self._settled = np.concatenate([self._settled, self._recent])
            self._recent = np.empty(0, np.uint64)
            self._settled.sort()
        self._recent.sort()

    @staticmethod
    def keys(terms: ArrayLike, rows: ArrayLike) -> NDArray[np.uint64]:
        keys: NDArray[np.uint64] = np.asarray(terms, np.uint64) << 32 | np.asarray(rows, np.uint64)
        return keys

    def rows(self, terms: Sequence[int]) -> list[NDArray[np.intp]]:
        """For each term, its rows in rising order."""
        starts = [term << 32 | row for term in terms for row in (0, 0xFFFFFFFF)]
        bounds = np.array(starts, np.uint64).reshape(-1, 2)
        settled = self._settled.searchsorted(bounds).tolist()
        recent = self._recent.searchsorted(bounds).tolist()
        keys = (
            np.concatenate([self._settled[a:b], self._recent[c:d]]) if c < d else self._settled[a:b]
            for (a, b), (c, d) in zip(settled, recent, strict=True)
        )
        return [each.view(np.int64) & 0xFFFFFFFF if len(each) else _NO_ROWS for each in keys]
