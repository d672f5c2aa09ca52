"""An import in three passes: check every record, embed them, then write them all in one go.

The rows wait on disk in between. So a bad record is found before the slow part, and the write lock
is held only while rows are copied.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import IO

from wellkept.core import versions
from wellkept.core.engine import Engine
from wellkept.core.indexing import Progress
from wellkept.core.transfer.arrivals import Arrival, Intake
from wellkept.core.transfer.embedding import Embedding
from wellkept.core.transfer.reports import Imported
from wellkept.core.transfer.restoring import Restoring
from wellkept.errors import Conflict
from wellkept.formats import native
from wellkept.formats.foreign import at_position
from wellkept.storage import Transaction, items, passages, threads
from wellkept.storage.spool import spooled


def run(engine: Engine, intake: Intake, file: IO[str], progress: Progress | None) -> Imported:
    with engine.store.read() as tx:
        passages.require_embedder(tx, engine.index.embedder.name)
    with (
        spooled(intake.arrivals(file)) as (total, checked),
        spooled(Embedding(engine).run(checked, total, progress)) as (_, ready),
        engine.store.write() as tx,
    ):
        used, outcomes = tx.last_id(), Counter[str]()
        exported = intake.format == native.HEADER
        shift = max(0, used + 1 - intake.lowest_id)
        adding = Adding(tx, engine, used, outcomes)
        for scope, arrivals in groupby(ready, lambda arrival: arrival.scope):
            tx.enter(scope, create=True)
            if exported:
                Restoring(tx, engine.index, intake, shift, outcomes).restore(arrivals)
            else:
                adding.add(arrivals)
        if exported and (outcomes["added"] or outcomes["threads"]):
            tx.use_ids_up_to(intake.highest_id + shift)
    return Imported(
        format=intake.format,
        added=outcomes["added"],
        present=outcomes["present"],
        skipped=tuple(intake.skipped),
        scopes=tuple(intake.origins),
        renumbered=bool(shift and outcomes["added"]),
    )


class Adding:
    """Stores what another tool exported, as `remember` and `thread.add` would."""

    def __init__(self, tx: Transaction, engine: Engine, used: int, outcomes: Counter[str]) -> None:
        self._tx, self._index, self._now = tx, engine.index, engine.clock.now()
        self._used, self._outcomes = used, outcomes
        self._compared_to: dict[int, int] = {}  # by thread: the last message that the file repeats

    def add(self, arrivals: Iterable[Arrival]) -> None:
        for arrival in arrivals:
            with at_position(arrival.position):
                new = self._fact(arrival) if arrival.type == "fact" else self._message(arrival)
            self._outcomes["added" if new else "present"] += 1

    def _fact(self, arrival: Arrival) -> bool:
        # Past versions count too, or importing a file again would undo what was corrected since.
        if versions.same_text(self._tx, arrival.row):
            return False
        draft = versions.Draft(arrival.row)
        versions.place(self._tx, self._index, draft, arrival.prepared, self._now)
        return True

    def _message(self, arrival: Arrival) -> bool:
        """A transcript may repeat the start of its thread, and may go on from there."""
        tx, row = self._tx, arrival.row
        thread = self._thread(row["thread"])
        stored = tx.row(
            "SELECT * FROM items WHERE scope = :scope AND thread = :thread "
            "AND id > :after AND id <= :used ORDER BY id LIMIT 1",
            thread=thread,
            after=self._compared_to.get(thread, 0),
            used=self._used,
        )
        if stored is None:
            [id] = tx.new_ids(1)
            items.insert(tx, [row | {"id": id, "thread": thread}])
            self._index.save(tx, {id: arrival.prepared})
            threads.update(tx, thread, updated_at=self._now, archived=0)
            return True
        if any(stored[name] != row[name] for name in ("role", "text", "content")):
            raise Conflict(
                f"the thread {row['thread']!r} has another message here. "
                "Import this into a thread of another name."
            )
        self._compared_to[thread] = stored["id"]
        return False

    def _thread(self, name: str) -> int:
        if found := threads.find(self._tx, name, self._now):
            return int(found["id"])
        created: int | None = self._tx.value(
            "INSERT INTO threads (scope, id, name, created_at, updated_at) "
            "VALUES (:scope, :id, :name, :now, :now) ON CONFLICT DO NOTHING RETURNING id",
            id=self._tx.new_ids(1)[0],
            name=name,
            now=self._now,
        )
        if created is None:
            raise Conflict(f"the thread {name!r} has expired. Sweep the store, and try again.")
        return created
