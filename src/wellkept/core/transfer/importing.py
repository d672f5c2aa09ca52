"""An import in three passes: check every record, embed them, then write them all in one go.

The records wait on disk in between. So a bad record is found before the slow part, and the write
lock is held only while they are copied.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import IO

from wellkept.core import versions
from wellkept.core.engine import Engine
from wellkept.core.transfer.embedding import Embedding
from wellkept.core.transfer.reading import Incoming, Reader
from wellkept.core.transfer.reports import Imported
from wellkept.core.transfer.restoring import Restoring
from wellkept.errors import Conflict
from wellkept.formats import native
from wellkept.formats.foreign import at_position
from wellkept.search.index import Progress
from wellkept.storage import Transaction, passages, threads
from wellkept.storage.spool import spooled


def run(engine: Engine, reader: Reader, file: IO[str], progress: Progress | None) -> Imported:
    with engine.store.read() as tx:
        passages.require_embedder(tx, engine.index.embedder.name)
    with (
        spooled(reader.read(file)) as (total, checked),
        spooled(Embedding(engine).run(checked, total, progress)) as (_, ready),
        engine.store.write() as tx,
    ):
        used, outcomes = tx.last_id(), Counter[str]()
        exported = reader.format == native.HEADER
        shift = max(0, used + 1 - reader.native.lowest_id)
        adding = Adding(tx, engine, used, outcomes)
        for scope, incoming in groupby(ready, lambda each: each.scope):
            tx.enter(scope, create=True)
            if exported:
                Restoring(tx, engine.index, reader, shift, outcomes).restore(incoming)
            else:
                adding.add(incoming)
        if exported and (outcomes["added"] or outcomes["threads"]):
            tx.use_ids_up_to(reader.native.highest_id + shift)
    return Imported(
        format=reader.format,
        added=outcomes["added"],
        present=outcomes["present"],
        skipped=tuple(reader.skipped),
        scopes=tuple(reader.origins),
        renumbered=bool(shift and outcomes["added"]),
    )


class Adding:
    """Stores what another tool exported, as `remember` and `thread.add` would."""

    def __init__(self, tx: Transaction, engine: Engine, used: int, outcomes: Counter[str]) -> None:
        self._tx, self._index, self._now = tx, engine.index, engine.clock.now()
        self._used, self._outcomes = used, outcomes
        self._compared_to: dict[int, int] = {}  # by thread: the last message that the file repeats

    def add(self, incoming: Iterable[Incoming]) -> None:
        for each in incoming:
            with at_position(each.position):
                new = self._fact(each) if each.item.kind == "fact" else self._message(each)
            self._outcomes["added" if new else "present"] += 1

    def _fact(self, each: Incoming) -> bool:
        # Past versions count too, or importing a file again would undo what was corrected since.
        if versions.same_text(self._tx, each.item):
            return False
        draft = versions.Draft(each.item, each.dated)
        versions.place(self._tx, self._index, draft, each.prepared, self._now)
        return True

    def _message(self, each: Incoming) -> bool:
        """A transcript may repeat the start of its thread, and may go on from there."""
        tx, new = self._tx, each.item
        thread = self._thread(each.thread)
        after = self._compared_to.get(thread, 0)
        stored = next(threads.messages(tx, thread, after=after, before=self._used + 1), None)
        if stored is None:
            self._index.add(tx, [replace(new, thread=thread)], [each.prepared])
            threads.update(tx, thread, updated_at=self._now, archived=False)
            return True
        if (stored.role, stored.text, stored.content) != (new.role, new.text, new.content):
            raise Conflict(
                f"the thread {each.thread!r} has another message here. "
                "Import this into a thread of another name."
            )
        self._compared_to[thread] = stored.id
        return False

    def _thread(self, name: str) -> int:
        if found := threads.find(self._tx, name, self._now):
            return found.id
        created = threads.touch(self._tx, name, self._now, None)
        if created is None:
            raise Conflict(f"the thread {name!r} has expired. Sweep the store, and try again.")
        return created
