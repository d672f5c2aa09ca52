"""Puts one scope of an export into a store, adding to whatever that scope already holds."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from wellkept.core import versions
from wellkept.core.erasure import traces
from wellkept.core.tombstones import Tombstones
from wellkept.core.transfer import relinking
from wellkept.core.transfer.embedding import screened
from wellkept.core.transfer.native_records import ID_FIELDS, Stored
from wellkept.core.transfer.numbering import Numbering
from wellkept.core.transfer.reading import FileReader, IncomingRecord
from wellkept.errors import Conflict
from wellkept.formats.json_files import at_position
from wellkept.search.index import SearchIndex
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
from wellkept.storage.imported import ImportedItem
from wellkept.storage.marks import Mark
from wellkept.storage.stored import Confirmation, Link, StoredItem, StoredThread

BATCH = 256


class Restoring:
    def __init__(
        self,
        tx: Transaction,
        index: SearchIndex,
        reader: FileReader,
        ids: Numbering,
        origins: relinking.Origins,
        forgotten: Tombstones,
        now: int,
    ) -> None:
        self._tx, self._index, self._reader, self._now = tx, index, reader, now
        self._ids, self._forgotten, self._outcomes = ids, forgotten, reader.tally.outcomes
        self._origins, self._used_ids = origins, False
        self._merging = scopes.has_items(tx)
        self._pending: list[IncomingRecord] = []
        self._found: dict[int, int] = {}  # the file's id of what was here already, and ours
        self._claimed: set[int] = set()
        self._kin: dict[int, int] = {}  # one of the file's lineages, and a fact of ours in it
        self._newest: dict[int | None, int] = {}  # when each thread of ours was last added to
        self._rewritten: set[int | None] = set()  # threads with a message whose ids were changed

    def restore(self, incoming: Iterable[IncomingRecord]) -> bool:
        """Store the records, and return whether any of the file's ids came into use."""
        for source in incoming:
            ids = {name: getattr(source.record, name, None) for name in ID_FIELDS}
            moved: dict[str, Any] = {name: self._id(id) for name, id in ids.items() if id}
            record = replace(source.record, **moved)
            if isinstance(record, StoredThread):
                with at_position(source.position):
                    self._thread(getattr(source.record, "id", 0), record)
            elif isinstance(record, StoredItem):
                self._item(source, record)
            else:
                self._flush()
                self._other(record)
        self._flush()
        return self._used_ids

    def _other(self, record: Stored) -> None:
        match record:
            case Link():
                links.add(self._tx, [record])
            case Confirmation():
                facts.confirm(self._tx, [record])
            case ImportedItem() if not imported.find(self._tx, [record.digest]):
                imported.add(self._tx, [record])
            case Mark():
                marks.add(self._tx, [record])

    def _id(self, id: int) -> int:
        return self._found.get(id) or self._ids[id]

    def _thread(self, id: int, new: StoredThread) -> None:
        tx = self._tx
        ours = threads.find(tx, new.name)
        if ours is None:
            threads.insert(tx, new)
            self._used_ids = True
            return
        if ours.created_at != new.created_at:
            raise Conflict(f"this scope already has another thread named {new.name!r}.")
        self._found[id] = ours.id
        if last := next(threads.messages(tx, ours.id, back=True), None):
            self._newest[ours.id] = last.created_at
        if new.private:
            threads.update(tx, ours.id, private=True)
        if new.updated_at > ours.updated_at:
            threads.update(
                tx, ours.id, updated_at=new.updated_at, ttl=new.ttl, archived=new.archived
            )

    def _item(self, source: IncomingRecord, new: StoredItem) -> None:
        lineage = self._ids[source.item.lineage] if source.item.lineage else 0
        new = replace(new, lineage=lineage) if new.kind == "fact" else new
        if ours := self._merging and self._same(new):
            self._found[source.item.id] = ours.id
            self._claimed.add(ours.id)
            self._outcomes["present"] += 1
            if new.kind == "fact":
                self._flush()
                self._unite(lineage, ours)
        elif not (left := screened(replace(source, record=new), self._forgotten, self._index)):
            self._leave_out(new)
        elif obstacle := self._obstacle(new):
            self._reader.tally.skip(source.position, obstacle)
        else:
            self._outcomes["added"] += 1
            if left.item.text != new.text:
                self._drop_summary(new)
            new, self._used_ids = left.item, True
            if new.kind == "message":
                new = self._renumbered(new)
            if new.kind == "message" and self._forgotten:
                [new] = traces.admit(self._tx, [new])
            self._pending.append(replace(left, record=new))
            if new.kind == "fact" and (self._merging or not new.has_begun(self._now)):
                self._flush()
                self._unite(lineage, new)
            elif len(self._pending) >= BATCH:
                self._flush()

    def _leave_out(self, forgotten: StoredItem) -> None:
        """Its id is marked, so that the recalled copies further down the file stay out too."""
        self._outcomes["forgotten"] += 1
        self._used_ids = True
        links.mark_forgotten(self._tx, [forgotten.id])
        self._drop_summary(forgotten)

    def _drop_summary(self, changed: StoredItem) -> None:
        if changed.thread:
            threads.update(self._tx, changed.thread, summary=None, summarised_to=0)

    def _flush(self) -> None:
        if self._pending:
            items.insert(self._tx, [source.item for source in self._pending])
            self._index.save(self._tx, {each.item.id: each.prepared for each in self._pending})
            self._pending.clear()

    def _same(self, new: StoredItem) -> StoredItem | None:
        """The item of ours that this one repeats. Each stands for one of the file's at most."""
        if new.kind == "fact":
            alike = versions.same_text(self._tx, new)
            candidates = [
                *(ours for ours in alike if ours.at == new.at),
                *(ours for ours in alike if ours.until is None and new.until is None),
            ]
        else:
            candidates = items.alike(self._tx, new)
        names = () if new.kind == "fact" else ("thread", "role", "key")
        for ours in candidates:
            free = ours.id not in self._claimed and ours.id < self._ids.first
            if free and all(getattr(ours, name) == getattr(new, name) for name in names):
                return ours
        return None

    def _obstacle(self, new: StoredItem) -> str | None:
        if new.kind == "message" and new.created_at < self._newest.get(new.thread, 0):
            return "Its thread has gone on without it."
        if new.kind == "document" and documents.with_keys(self._tx, [str(new.key)]):
            return "Another document has its key." if self._merging else None
        return None

    def _unite(self, lineage: int, fact: StoredItem) -> None:
        """Make one history of a fact's versions here and in the file, with the latest current."""
        tx, now = self._tx, self._now
        kin = [versions.get(tx, self._kin.setdefault(lineage, fact.id))]
        if fact.key is not None and fact.status(now) != "past":
            kin += [f for f in facts.with_keys(tx, [fact.key]) if f.status(now) != "past"]
        oldest, *others = sorted({each.lineage or 0 for each in (fact, *kin)})
        for other in others:
            facts.join(tx, other, oldest)
        if not fact.has_begun(now):  # in format 1, it ended the version before it at once
            before = [v.id for v in facts.versions(tx, oldest) if v.at < fact.at == v.until]
            items.update(tx, before, scheduled=True)
        versions.schedule(tx, oldest, now)

    def _renumbered(self, new: StoredItem) -> StoredItem:
        """`forget` finds recalled notes and receipts by the ids in them, so those must follow."""
        moved = {id: to for id in relinking.named_by(new) if (to := self._noted(id)) != id}
        if moved:
            self._rewritten.add(new.thread)
        return relinking.renumbered(new, moved) if new.thread in self._rewritten else new

    def _noted(self, id: int) -> int:
        if id in self._origins:
            return self._origins.tie(id)
        return self._id(id) if id in self._ids else id
