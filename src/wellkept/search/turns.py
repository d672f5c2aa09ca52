"""Where each message stands in its conversation, so that the turns around it can speak for it."""

import numpy as np
from numpy.typing import NDArray

from wellkept.search.columns import Columns

NONE = -1  # in place of a row number

# A turn's words count for a neighbour by exp(-distance). Distance goes mostly by words, so that a
# burst of short messages holds together as one long message does.
DISTANCE_A_TURN = 0.02
DISTANCE_A_WORD = 0.004
LONG = 80  # words. More count for ever less, so a long reply does not cut off the turn before it.
FAR = 20.0  # between threads


class Turns:
    """Each array but `order` has one entry for each row of a corpus's items."""

    def __init__(self, items: Columns) -> None:
        threads = items["thread"]
        self.order = np.argsort(threads, kind="stable")  # the rows, thread by thread
        self.rank = np.empty_like(self.order)  # a row's place in that order
        self.rank[self.order] = np.arange(len(items))
        thread, speaker = (
            threads[self.order],
            (items["subject"] ^ items["by_assistant"])[self.order],
        )
        opens = (np.diff(thread, prepend=0) != 0) | (thread == 0)
        words = LONG * np.log1p(items["length"][self.order] / LONG)
        between = (words + np.roll(words, 1)) / 2  # from the middle of one to that of the next
        steps = np.where(opens, FAR, DISTANCE_A_TURN + DISTANCE_A_WORD * between)
        self.place = np.cumsum(steps)[self.rank]
        self.before = np.where(opens, NONE, np.roll(self.order, 1))[self.rank]
        self.after = np.where(np.roll(opens, -1), NONE, np.roll(self.order, -1))[self.rank]
        # One speaker's turns in a row share a number, and the burst they answer has one less.
        self.burst = np.cumsum(np.where(opens, 2, speaker != np.roll(speaker, 1)))[self.rank]

    @property
    def nbytes(self) -> int:
        return 6 * self.order.nbytes

    def around(self, rows: NDArray[np.intp], reach: float, most: int) -> NDArray[np.intp]:
        """The turns next to these, and up to `most` on each side that are within reach."""
        steps = np.arange(-most, most + 1)
        near = self.order.take(self.rank[rows][:, None] + steps, mode="clip")
        distances = np.abs(self.place[near] - self.place[rows][:, None])
        found: NDArray[np.intp] = near[distances < np.where(np.abs(steps) == 1, FAR / 2, reach)]
        return found
