"""What an item is measured against. Scopes that share one have scores that can be compared."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Counts:
    """How many passages there are, and how many of them hold each term of a query."""

    passages: int
    holders: NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Background:
    """The counts of one or more scopes, and the vectors of their candidates for one query."""

    counts: Counts
    vectors: NDArray[np.float32]

    def __add__(self, other: "Background") -> "Background":
        ours, theirs = self.counts, other.counts
        counts = Counts(ours.passages + theirs.passages, ours.holders + theirs.holders)
        return Background(counts, np.concatenate([self.vectors, other.vectors]))
