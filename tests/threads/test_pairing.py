from hypothesis import given
from hypothesis import strategies as st

from wellkept.core.threads import pairing

TIMES = st.lists(st.integers(0, 30), max_size=10)
WORDS = st.lists(st.integers(0, 1), min_size=1, max_size=8)


@given(TIMES, TIMES, st.integers(0, 30))
def test_each_pair_is_the_closest_that_is_left(ours, theirs, most):
    left, right = dict(enumerate(ours)), dict(enumerate(theirs))

    def closest():
        return min((abs(a - b) for a in left.values() for b in right.values()), default=99)

    for one, other in pairing.closest_pairs(ours, theirs, most):
        assert closest() == abs(left.pop(one) - right.pop(other)) <= most
    assert closest() > most


@given(WORDS, WORDS)
def test_the_overlap_is_the_longest(first, second):
    lengths = [n for n in range(1, len(second) + 1) if first[-n:] == second[:n]]
    assert pairing.overlap(first, second) == max(lengths, default=0)
