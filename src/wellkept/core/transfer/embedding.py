"""The second step of an import: passages for each item. Stored twins lend their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from wellkept.core import messages
from wellkept.core.engine import Engine
from wellkept.core.messages import blocks
from wellkept.core.tombstones import Tombstones
from wellkept.core.transfer.reading import IncomingRecord
from wellkept.core.transfer.tally import Options
from wellkept.records import Scope
from wellkept.search.index import Prepared, SearchIndex, searchable
from wellkept.storage import items, passages
from wellkept.storage.stored import StoredItem

BATCH = 128


class Embedding:
    def __init__(self, engine: Engine, options: Options) -> None:
        self._defer, self._progress = options.defer, options.progress
        self._store, self._index = engine.store, engine.index
        self._ids_by_text = cache(self._scan)

    def run(self, incoming: Iterator[IncomingRecord], total: int) -> Iterator[IncomingRecord]:
        done = 0
        while batch := list(islice(incoming, BATCH)):
            made = self._prepare([(e.scope, e.item) for e in batch if e.is_item])
            yield from (replace(e, prepared=next(made)) if e.is_item else e for e in batch)
            done += len(batch)
            if self._progress:
                self._progress(done, total)

    def _prepare(self, new: Sequence[tuple[Scope, StoredItem]]) -> Iterator[Prepared]:
        # An item that looks present still gets passages: its twin may be gone by the last step.
        lent = [self._borrow(scope, item) for scope, item in new]
        rest = [item for (_, item), prepared in zip(new, lent, strict=True) if not prepared]
        made = iter(self._index.prepare(rest, defer=self._defer))
        return (prepared or next(made) for prepared in lent)

    def _borrow(self, scope: Scope, item: StoredItem) -> Prepared | None:
        """The passages of a stored item that is indexed by the same words."""
        if id := self._ids_by_text(scope).get(hash(item.text)):
            with self._store.read(scope) as tx:
                if [searchable(twin) for twin in items.get(tx, [id])] == [searchable(item)]:
                    return passages.of_items(tx, self._index.embedder.name, [id]).get(id)
        return None

    def _scan(self, scope: Scope) -> dict[int, int]:
        """The scope's ids, by the hash of their text."""
        with self._store.read(scope) as tx:
            return {hash(item.text): item.id for item in items.every(tx)}


def screened(
    each: IncomingRecord, forgotten: Tombstones, index: SearchIndex
) -> IncomingRecord | None:
    """Return an item without what was forgotten, or None if that leaves nothing of it."""
    item = each.item
    if item.kind != "message":
        return None if forgotten.bars_item(item) else each
    if (left := forgotten.without(item.text)) == item.text:
        return each
    if not (left or item.envelope.get("tool_calls")):
        return None
    content = blocks.rewritten(item.content, forgotten.without)
    item = messages.edited(item, replace(item.as_message(""), content=content))
    return replace(each, record=item, prepared=index.prepare([item], defer=True)[0])
