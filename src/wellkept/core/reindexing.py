"""Brings a store's index up to date with an embedder, and then its profiles."""

from wellkept.core import repair, unembedded
from wellkept.core.engine import Engine
from wellkept.core.promotion.rereading import reread
from wellkept.search.index import Progress


def reindex(engine: Engine, progress: Progress | None) -> int:
    """Return the number of items embedded."""
    embedded = engine.index.rebuild(progress) + repair.repair(engine, progress)
    embedded += unembedded.embed(engine, progress=progress)
    reread(engine, progress)
    return embedded
