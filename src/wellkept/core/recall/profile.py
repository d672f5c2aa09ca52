"""Which facts go into a block, in the order in which they claim room.

The numbers were chosen on the tuning halves of `benchmarks/profile.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from wellkept.core import topics
from wellkept.core.recall.sources import Sources
from wellkept.records import Fact
from wellkept.search.query import Query

TOKENS = 300  # for what is neither pinned nor called for
FEW_SHARED = 12  # facts, which is about what those tokens hold
BY_TOPIC = 0.15  # what it adds to a fact's fit that the request needs its topic
CALLED_FOR = 0.24
MOST_CALLED = 12
BY_IMPORTANCE = 0.5
AGENDA = 0.85  # the chance that a request asks what is open


@dataclass(frozen=True)
class Claims:
    """`profile` is what promotion made and what is shared. `saved` is what the owner stored."""

    pinned: Sequence[Fact] = ()
    called_for: Sequence[Fact] = ()
    profile: Sequence[Fact] = ()
    saved: Sequence[Fact] = ()


def claims(sources: Sources, facts: Sequence[Fact], query: Query | None, limited: bool) -> Claims:
    """Sort facts by their claim on a prompt. Unless `limited`, all may go in as room allows."""
    pinned, profile, saved = list[Fact](), list[Fact](), list[Fact]()
    for fact in facts:
        is_limited = limited and (fact.source == topics.PROMOTED or sources.is_shared(fact))
        (pinned if fact.pinned else profile if is_limited else saved).append(fact)
    # A few facts chosen blindly from a large shared scope would only be noise.
    shared = {fact.id for fact in profile if sources.is_shared(fact)}
    unasked = [fact for fact in profile if len(shared) <= FEW_SHARED or fact.id not in shared]
    if query is None or not facts:
        return Claims(pinned, (), unasked, saved)
    fits = _fits(sources, facts, query)
    called = [fact for fact in (*profile, *saved) if fits[fact.id] >= CALLED_FOR]
    return Claims(
        pinned=sorted(pinned, key=lambda f: (f.importance < 0.9, -fits[f.id])),
        called_for=sorted(called, key=lambda f: -fits[f.id])[:MOST_CALLED],
        profile=sorted(unasked, key=lambda f: -fits[f.id] - BY_IMPORTANCE * f.importance),
        saved=saved,
    )


def is_personal(query: Query | None) -> bool:
    """Whether a turn needs to know the person as they are, more than what they once said."""
    return query is None or is_agenda(query) or query.reading.chance("help", "remark") >= 0.5


def is_agenda(query: Query | None) -> bool:
    return query is not None and query.reading.chance("agenda") >= AGENDA


def _fits(sources: Sources, facts: Sequence[Fact], query: Query) -> dict[int, float]:
    """Return how strongly a request calls for each fact, by its meaning and by its topic."""
    vectors, chances = sources.vectors(facts), query.reading.chances
    return {
        fact.id: float(vectors[fact.id] @ query.needed if fact.id in vectors else 0)
        + BY_TOPIC * chances.get(f"needs {topics.of(fact)}", 0)
        for fact in facts
    }
