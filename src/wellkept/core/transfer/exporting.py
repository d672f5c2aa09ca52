"""What a scope holds, as the records of an export. What has expired is left out."""

from collections.abc import Iterable, Iterator

from wellkept.core.engine import Engine
from wellkept.core.transfer import relinking
from wellkept.formats import native
from wellkept.formats.native import Record
from wellkept.records import Scope
from wellkept.storage import (
    Transaction,
    documents,
    facts,
    imported,
    items,
    links,
    marks,
    scopes,
    threads,
)


def records(engine: Engine, chosen: Iterable[Scope] | None = None) -> Iterator[Record]:
    """Some scopes or the whole store, read a page at a time from one snapshot."""
    with engine.store.read() as tx:
        now, whole = engine.clock.now(), {"last_id": tx.last_id()} if chosen is None else {}
        yield {"type": native.HEADER, "version": native.VERSION, **whole}
        for scope in scopes.with_anything(tx) if chosen is None else chosen:
            tx.enter(scope)
            yield native.record("scope", scope)
            yield from _contents(tx, scope, now)
        yield {"type": native.END}


def _contents(tx: Transaction, scope: Scope, now: int) -> Iterator[Record]:
    ended, expired = set(threads.expired(tx, now)), set(documents.expired(tx, now))
    for thread in threads.every(tx):
        if thread.id not in ended:
            yield native.record("thread", thread)
    named: set[int] = set()
    for item in items.every(tx):
        if item.thread in ended:
            expired.add(item.id)
        if item.id not in expired:
            yield native.record(item.kind, item)
            named.update(relinking.named_by(item) if item.kind == "message" else ())
    for link in links.every(tx):
        if expired.isdisjoint((link.item, link.origin)):
            yield native.record("link", link)
    yield from (native.record("origin", each) for each in relinking.describe(tx, scope, named))
    yield from (native.record("confirmation", each) for each in facts.confirmations(tx))
    yield from (native.record("taken", each) for each in imported.every(tx))
    yield from (native.record("tombstone", each) for each in marks.of_texts(tx))
