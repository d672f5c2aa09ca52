"""An import in three passes: check every record, embed them, then write them all in one go.

The records wait on disk in between. So a bad record is found before the slow part, and the write
lock is held only while they are copied.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from wellkept.core import versions
from wellkept.core.engine import Engine
from wellkept.core.tombstones import Tombstones
from wellkept.core.transfer import numbering, relinking
from wellkept.core.transfer.embedding import Embedding, screened
from wellkept.core.transfer.reading import FileReader, IncomingRecord
from wellkept.core.transfer.restoring import Restoring
from wellkept.core.transfer.tally import Options
from wellkept.errors import Conflict
from wellkept.formats import native
from wellkept.formats.json_files import Value, at_position, strictly
from wellkept.records import Scope
from wellkept.storage import Transaction, imported, scopes, threads
from wellkept.storage.imported import ImportedItem
from wellkept.storage.spool import spooled
from wellkept.storage.stored import digest


def run(engine: Engine, reader: FileReader, values: Iterator[Value], options: Options) -> None:
    with (
        spooled(reader.read(strictly(values))) as (total, checked),
        spooled(Embedding(engine, options).run(checked, total)) as (_, ready),
        engine.store.write() as tx,
    ):
        used, tally = tx.last_id(), reader.tally
        exported = reader.format == native.HEADER
        ids = numbering.choose(reader.native.ids, reader.last_id, used, keep=options.keep_ids)
        spare = numbering.Spare(ids, used)
        adding, restored = Adding(tx, engine, used, options), False
        for scope, incoming in groupby(ready, lambda each: each.scope):
            tx.enter(scope, create=True)
            # What an export holds beside a mark was kept or said anew, so it is restored whole.
            waived = () if scopes.has_items(tx) else reader.marks[scope]
            forgotten = Tombstones(None if options.include_forgotten else tx, waived)
            if exported:
                origins = relinking.Origins(tx, scope, reader.origins[scope], spare)
                now = engine.clock.now()
                restoring = Restoring(tx, engine.index, reader, ids, origins, forgotten, now)
                restored |= restoring.restore(incoming)
            else:
                tally.outcomes.update(adding.add(each, forgotten) for each in incoming)
        if restored:
            relinking.tie_awaited(tx)
            tx.use_ids_up_to(spare.last)
    tally.formats[reader.format] = None
    tally.renumbered = bool(exported and ids.moves and tally.outcomes["added"])


class Adding:
    """Stores what another tool exported, as `remember` and `thread.add` would."""

    def __init__(self, tx: Transaction, engine: Engine, used: int, options: Options) -> None:
        self._tx, self._index, self._now = tx, engine.index, engine.clock.now()
        self._used, self._options = used, options
        # By scope and thread: the last message that the file repeats.
        self._compared_to: dict[tuple[Scope, str], int] = {}

    def add(self, each: IncomingRecord, forgotten: Tombstones) -> str:
        """Return what became of a record: "added", "present" or "forgotten"."""
        with at_position(each.position):
            add = self._fact if each.item.kind == "fact" else self._message
            return add(each, forgotten)

    def _fact(self, each: IncomingRecord, forgotten: Tombstones) -> str:
        # Past versions count too, or importing a file again would undo what was corrected since.
        if versions.same_text(self._tx, each.item):
            return "present"
        if forgotten.bars_item(each.item):
            return "forgotten"
        draft = versions.Draft(each.item, each.dated)
        versions.place(self._tx, self._index, draft, each.prepared, self._now)
        return "added"

    def _message(self, each: IncomingRecord, forgotten: Tombstones) -> str:
        """A transcript may repeat the start of its thread, and may go on from there."""
        tx, place = self._tx, (each.scope, each.thread)
        if entry := imported.find(tx, [each.known_as]).get(each.known_as):
            self._compared_to[place] = max(entry.item, self._compared_to.get(place, 0))
            if imported.living(tx, [entry]):
                return "present"
            if not self._options.include_forgotten:
                return "forgotten"
            return self._append(each, forgotten)
        stored = None
        if thread := threads.find(tx, each.thread, self._now):
            after = self._compared_to.get(place, 0)
            stored = next(threads.messages(tx, thread.id, after=after, before=self._used + 1), None)
        if stored is None:
            return self._append(each, forgotten)
        if (stored.role, stored.content) != (each.item.role, each.item.content):
            raise Conflict(
                f"the thread {each.thread!r} has another message here. "
                "Import this into a thread of another name."
            )
        self._compared_to[place] = stored.id
        self._note(each, stored.id)
        return "present"

    def _append(self, each: IncomingRecord, forgotten: Tombstones) -> str:
        if not (left := screened(each, forgotten, self._index)):
            self._note(each, 0)
            return "forgotten"
        thread = self._thread(each.thread)
        [added] = self._index.add(self._tx, [replace(left.item, thread=thread)], [left.prepared])
        self._note(each, added.id)
        return "added"

    def _note(self, each: IncomingRecord, item: int) -> None:
        imported.add(
            self._tx, [ImportedItem(each.known_as, digest(each.thread), 0, each.item.at, item)]
        )

    def _thread(self, name: str) -> int:
        id = threads.touch(self._tx, name, self._now, None)
        if id is None:
            raise Conflict(f"the thread {name!r} has expired. Sweep the store, and try again.")
        return id
