"""Embeds the items that were stored with their keywords only."""

import heapq
from collections.abc import Iterable, Sequence

from wellkept import limits
from wellkept.core import checks
from wellkept.core.engine import Engine
from wellkept.records import Check, Scope
from wellkept.search.index import Progress
from wellkept.storage import passages, unembedded

BATCH = 32  # items to a commit: the most that an interruption wastes


def count(engine: Engine, scopes: Iterable[Scope] | None = None) -> int:
    """Return how many items wait for vectors in these scopes, or in the whole store."""
    total = 0
    with engine.store.read() as tx:
        if scopes is None:
            return unembedded.count_everywhere(tx)
        for scope in scopes:
            tx.enter(scope)
            total += unembedded.count(tx)
    return total


def embed(
    engine: Engine,
    scopes: Sequence[Scope] | None = None,
    progress: Progress | None = None,
    limit: int | None = None,
) -> int:
    """Embed up to `limit` waiting items, the newest first, and return how many."""
    most = limits.ID if limit is None else checks.whole(limit, "limit", 0, limits.ID)
    with engine.store.read() as tx:
        scopes = unembedded.scopes(tx) if scopes is None else scopes
    total, done = min(most, count(engine, scopes)), 0
    turns = [(-limits.ID, n) for n in range(len(scopes))]  # each scope's newest time, negated
    while turns and done < most:
        before, n = heapq.heappop(turns)
        if not (batch := _newest(engine, scopes[n], min(BATCH, most - done))):
            continue
        if (newest := -batch[0][0]) <= before:
            done += engine.index.complete(scopes[n], [id for _, id in batch])
            if progress:
                progress(done, max(done, total))
        heapq.heappush(turns, (newest, n))
    return done


def check(engine: Engine) -> Check:
    """Return what `doctor` says of them. They are no fault, since a search finds them already."""
    if not (waiting := count(engine)):
        return Check("vectors", True, "all in")
    advice = "are found by keyword only. `wellkept reindex` embeds them."
    return Check("vectors", True, f"{waiting:,} items {advice}")


def _newest(engine: Engine, scope: Scope, most: int) -> list[tuple[int, int]]:
    with engine.store.read(scope) as tx:
        passages.require_embedder(tx, name := engine.index.embedder.name)
        return unembedded.newest(tx, passages.embedder_code(name), most)
