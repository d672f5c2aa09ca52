"""Lines up two sequences of turns without comparing each with each."""

from collections import deque
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import pairwise

Group = tuple[int, int]  # a time, and which of the two sequences


def closest_pairs(
    ours: Sequence[int], theirs: Sequence[int], most: float
) -> Iterator[tuple[int, int]]:
    """Pair times that are up to `most` apart, the closest first, and yield their positions.

    Each is used once. Among equal times, the first goes first.
    """
    waiting: dict[Group, deque[int]] = {}
    for side, times in enumerate((ours, theirs)):
        for position, time in enumerate(times):
            waiting.setdefault((time, side), deque()).append(position)
    # The closest pair is always of two neighbours in time, so only those are kept on the heap.
    before: dict[Group, Group] = {}
    after: dict[Group, Group] = {}
    heap: list[tuple[int, Group, Group]] = []

    def link(left: Group, right: Group) -> None:
        after[left], before[right] = right, left
        if left[1] != right[1] and (gap := right[0] - left[0]) <= most:
            heappush(heap, (gap, left, right))

    for left, right in pairwise(sorted(waiting)):
        link(left, right)
    while heap:
        _, left, right = heappop(heap)
        if not (waiting[left] and waiting[right]):
            continue
        own, other = (waiting[right], waiting[left]) if left[1] else (waiting[left], waiting[right])
        while own and other:
            yield own.popleft(), other.popleft()
        first = left if waiting[left] else before.get(left)
        last = right if waiting[right] else after.get(right)
        if first and last:
            link(first, last)
        elif first:
            del after[first]
        elif last:
            del before[last]


def overlap(first: Sequence[int], second: Sequence[int]) -> int:
    """Return how many at the end of `first` are the start of `second` (Knuth, Morris and Pratt)."""
    joined = [*second, None, *first[-len(second) :]]
    borders = [0]
    for each in joined[1:]:
        length = borders[-1]
        while length and joined[length] != each:
            length = borders[length - 1]
        borders.append(length + (joined[length] == each))
    return borders[-1]
