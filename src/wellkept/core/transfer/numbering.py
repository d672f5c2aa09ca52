"""Which ids the records of an export get in the store that takes them in."""

from collections.abc import Collection
from typing import Protocol

LARGEST_KEPT = 2**40  # so that no file can use up a store's ids


class Numbering(Protocol):
    """Keeps the order of ids, and with it the order of messages and the reach of summaries."""

    first: int  # all that the import adds has this id or a higher one
    last: int
    moves: bool

    def __contains__(self, id: int) -> bool: ...
    def __getitem__(self, id: int) -> int: ...


def choose(ids: Collection[int], last_id: int, used: int, *, keep: bool) -> Numbering:
    """Number a file's ids, in a store that has given out those up to `used`."""
    shifted = Shifted(min(ids, default=used + 1), max(last_id, max(ids, default=0)), used)
    return shifted if keep and shifted.last <= LARGEST_KEPT else Consecutive(ids, used)


class Shifted:
    """Keeps the file's ids if the store has never used them. Otherwise all move up together."""

    def __init__(self, lowest: int, highest: int, used: int) -> None:
        self._shift = max(0, used + 1 - lowest)
        self.first, self.last = lowest + self._shift, highest + self._shift
        self.moves = bool(self._shift)

    def __contains__(self, id: int) -> bool:
        return self.first <= self[id] <= self.last

    def __getitem__(self, id: int) -> int:
        return id + self._shift


class Consecutive:
    """Gives the store's next ids, so that a file cannot use up more of them than it has."""

    def __init__(self, ids: Collection[int], used: int) -> None:
        self._new = {id: new for new, id in enumerate(sorted(ids), used + 1)}
        self.first, self.last, self.moves = used + 1, used + len(ids), True

    def __contains__(self, id: int) -> bool:
        return id in self._new

    def __getitem__(self, id: int) -> int:
        return self._new[id]


class Spare:
    """Ids after an import's own, for the notes whose item is in another export."""

    def __init__(self, ids: Numbering, used: int) -> None:
        self._ids, self._used, self.last = ids, used, max(ids.last, used)

    def take(self, id: int) -> int:
        """Return an id that no other item has or will get. Where it can, that is the same id."""
        if id in self._ids:
            return self._ids[id]
        if not self._ids.moves and self._used < id < self._ids.first:
            return id
        self.last += 1
        return self.last
