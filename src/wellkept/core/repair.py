"""Finds the items that a search would miss or fail on, and indexes them again."""

from collections.abc import Iterator

from wellkept.core.engine import Engine
from wellkept.records import Check, Scope
from wellkept.search import text
from wellkept.search.index import Progress, searchable
from wellkept.storage import Transaction, items, passages, scopes

BATCH = 256


def check(engine: Engine) -> Check:
    """Return what `doctor` says of the index."""
    if count := sum(len(ids) for _, ids in _damaged(engine)):
        cause = "missing passages or vectors of the wrong length"
        return Check("index", False, f"Items with {cause}: {count:,}. Run `wellkept reindex`.")
    return Check("index", True, "complete")


def repair(engine: Engine, progress: Progress | None) -> int:
    """Embed the damaged items again, and return how many."""
    damaged = list(_damaged(engine))
    total, done = sum(len(ids) for _, ids in damaged), 0
    for scope, ids in damaged:
        for start in range(0, len(ids), BATCH):
            done += engine.index.complete(scope, ids[start : start + BATCH])
            if progress:
                progress(done, total)
    if damaged:
        with engine.store.write() as tx:
            passages.void_caches(tx)  # one may have been made for vectors of the wrong length
    return done


def _damaged(engine: Engine) -> Iterator[tuple[Scope, list[int]]]:
    """Take a snapshot of each scope in turn, since a long one would hold up an erasure."""
    with engine.store.read() as tx:
        everyone = scopes.with_items(tx)
    for scope in everyone:
        with engine.store.read(scope) as tx:
            ids = list(_damaged_in(tx))
        if ids:
            yield scope, ids


def _damaged_in(tx: Transaction) -> Iterator[int]:
    sound = passages.count_sound(tx, text.PASSAGE_CHARS)
    suspects = sorted(sound)
    for start in range(0, len(suspects), BATCH):
        for item in items.get(tx, suspects[start : start + BATCH]):
            if sound[item.id] < len(text.split(searchable(item).body)):
                yield item.id
