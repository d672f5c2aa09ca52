"""Notices that a store's text is not English, while its embedder knows nothing else."""

from wellkept.core.engine import Engine
from wellkept.models import onnx
from wellkept.records import Check
from wellkept.storage import recent, scopes
from wellkept.text.reader.foreign import is_foreign

SCOPES, TEXTS = 50, 2_000  # the most that are looked at
MUCH, FEWEST = 0.15, 3  # a share of the texts, and a count


def advice(engine: Engine) -> str | None:
    """Return how to switch to the multilingual embedder, if the store would gain by it."""
    with engine.store.read() as tx:
        if (tx.setting("embedder") or engine.index.embedder.name) != onnx.REPOSITORY:
            return None
        everyone = scopes.with_items(tx)
        chosen = everyone[:: len(everyone) // SCOPES + 1]
        foreign: list[bool] = []
        for scope in chosen:
            tx.enter(scope)
            foreign += map(is_foreign, recent.own_words(tx, TEXTS // len(chosen)))
    if sum(foreign) < max(FEWEST, MUCH * len(foreign)):
        return None
    return (
        f"About {sum(foreign) / len(foreign):.0%} of this store's text is not English, and its "
        "embedder knows only English. To switch: wellkept reindex --embedder multilingual"
    )


def checks(engine: Engine) -> list[Check]:
    """Return what `doctor` says of it. It is no fault, since keywords find the text already."""
    return [Check("language", True, said)] if (said := advice(engine)) else []
