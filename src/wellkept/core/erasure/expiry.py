"""Erases what has outlived its time to live."""

from wellkept.core.engine import Engine
from wellkept.core.erasure import traces
from wellkept.records import Swept
from wellkept.storage import documents, items, scopes, threads


def sweep(engine: Engine) -> Swept:
    store, now = engine.store, engine.clock.now()
    with store.read() as tx:
        due = scopes.with_expired(tx, now)
    counts = [(0, 0, 0)]
    for scope in due:
        # Clearing the disk covers the whole store, so it is done once, with the last scope.
        with (store.erasing if scope is due[-1] else store.write)(scope) as tx:
            messages = threads.delete(tx, ended := threads.expired(tx, now))
            items.delete(tx, expired := documents.expired(tx, now))
            traces.delete_copies(tx, messages + expired)
        counts.append((len(ended), len(messages), len(expired)))
    return Swept(*map(sum, zip(*counts, strict=True)))
