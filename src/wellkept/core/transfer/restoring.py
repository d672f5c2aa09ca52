"""Puts one scope of an export into a store, beside whatever that scope already holds.

Ids are kept if the store has never used them. Otherwise they all move up by the same amount, which
keeps their order, and with it the order of messages and the reach of summaries.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from wellkept.core import versions
from wellkept.core.indexing import Index
from wellkept.core.threads import blocks, messages, recalled
from wellkept.core.transfer.arrivals import Arrival, Intake
from wellkept.core.transfer.export_rows import ID_FIELDS
from wellkept.core.transfer.reports import Skipped
from wellkept.errors import Conflict
from wellkept.formats import native
from wellkept.formats.foreign import at_position
from wellkept.storage import Transaction, items, threads
from wellkept.storage.store import Row

BATCH = 256
# An id at the end of a recalled note, or in a memory tool's receipt.
MENTION = re.compile(r"(#)(\d{1,18})(?=\)\n)|\A(\w+ #)(\d{1,18})\b")

_THREAD = native.FIELDS["thread"]
ADD_THREAD = (
    f"INSERT INTO threads (scope, {', '.join(_THREAD)}) VALUES (:scope, :{', :'.join(_THREAD)})"
)
# What these refer to may have been skipped, or taken out of the file.
ABOUT_ITEMS = {
    "link": """
        INSERT INTO links (scope, item, origin, relation)
        SELECT a.scope, a.id, b.id, :relation FROM items a, items b
        WHERE a.scope = :scope AND a.id = :item AND b.scope = :scope AND b.id = :origin
        ON CONFLICT DO NOTHING
    """,
    "confirmation": """
        INSERT INTO confirmations (scope, item, batch, digest, at)
        SELECT scope, id, :batch, :digest, :at FROM items WHERE scope = :scope AND id = :item
        ON CONFLICT DO NOTHING
    """,
}


class Restoring:
    def __init__(
        self, tx: Transaction, index: Index, intake: Intake, shift: int, outcomes: Counter[str]
    ) -> None:
        self._tx, self._index, self._intake = tx, index, intake
        self._shift, self._outcomes = shift, outcomes
        self._merging = bool(tx.value("SELECT 1 FROM items WHERE scope = :scope LIMIT 1"))
        self._pending: list[Arrival] = []
        self._found: dict[int, int] = {}  # the file's id of what was here already, and ours
        self._claimed: set[int] = set()
        self._kin: dict[int, int] = {}  # one of the file's lineages, and a fact of ours in it
        self._newest: dict[int, int] = {}  # by thread of ours: when its last message was stored
        self._rewritten: set[int] = set()  # threads with a message whose ids were changed

    def restore(self, arrivals: Iterable[Arrival]) -> None:
        for arrival in arrivals:
            row = arrival.row | {
                name: self._id(arrival.row[name]) for name in ID_FIELDS if arrival.row.get(name)
            }
            if arrival.type == "thread":
                with at_position(arrival.position):
                    self._thread(arrival.row["id"], row)
            elif arrival.type in ABOUT_ITEMS:
                self._flush()
                self._tx.run(ABOUT_ITEMS[arrival.type], **row)
            else:
                self._item(arrival, row)
        self._flush()

    def _id(self, id: int) -> int:
        return self._found.get(id) or id + self._shift

    def _thread(self, id: int, row: Row) -> None:
        tx = self._tx
        ours = tx.row("SELECT * FROM threads WHERE scope = :scope AND name = :name", **row)
        if ours is None:
            tx.run(ADD_THREAD, **row)
            self._outcomes["threads"] += 1
            return
        if ours["created_at"] != row["created_at"]:
            raise Conflict(f"this scope already has another thread named {row['name']!r}.")
        self._found[id] = ours["id"]
        if last := next(threads.messages(tx, ours["id"], back=True), None):
            self._newest[ours["id"]] = last["created_at"]
        if row["updated_at"] > ours["updated_at"]:
            threads.update(tx, ours["id"], **{n: row[n] for n in ("updated_at", "ttl", "archived")})

    def _item(self, arrival: Arrival, row: Row) -> None:
        if arrival.type == "fact":
            row["lineage"] = arrival.row["lineage"] + self._shift
        if ours := self._merging and self._same(row):
            self._found[arrival.row["id"]] = ours["id"]
            self._claimed.add(ours["id"])
            self._outcomes["present"] += 1
            if arrival.type == "fact":
                self._flush()
                self._unite(row["lineage"], ours)
        elif obstacle := self._obstacle(row):
            self._intake.skipped.append(Skipped(arrival.position, obstacle))
        else:
            self._outcomes["added"] += 1
            if arrival.type == "message" and self._shift:
                row = self._renumbered(items.DEFAULTS | row)
            self._pending.append(replace(arrival, row=row))
            if self._merging and arrival.type == "fact":
                self._flush()
                self._unite(row["lineage"], row)
            elif len(self._pending) >= BATCH:
                self._flush()

    def _flush(self) -> None:
        if self._pending:
            items.insert(self._tx, [arrival.row for arrival in self._pending])
            self._index.save(self._tx, {each.row["id"]: each.prepared for each in self._pending})
            self._pending.clear()

    def _same(self, row: Row) -> Row | None:
        """The item of ours that this one repeats. Each stands for one of the file's at most."""
        if row["kind"] == "fact":
            alike = versions.same_text(self._tx, row)
            candidates = [
                *(ours for ours in alike if ours["at"] == row["at"]),
                *(ours for ours in alike if ours["until"] is None and row["until"] is None),
            ]
        else:
            candidates = self._tx.rows(
                "SELECT * FROM items WHERE scope = :scope AND kind = :kind AND at = :at "
                "AND text = :text ORDER BY id",
                **row,
            )
        names = () if row["kind"] == "fact" else ("thread", "role", "key")
        for ours in candidates:
            free = ours["id"] not in self._claimed and ours["id"] < self._id_floor
            if free and all(ours[name] == row.get(name) for name in names):
                return ours
        return None

    @property
    def _id_floor(self) -> int:
        """All that this import adds has this id or a higher one."""
        return self._intake.lowest_id + self._shift

    def _obstacle(self, row: Row) -> str | None:
        if row["kind"] == "message" and row["created_at"] < self._newest.get(row["thread"], 0):
            return "Its thread has gone on without it."
        if row["kind"] == "document" and self._merging:
            holders = self._tx.column(
                "SELECT id FROM items WHERE scope = :scope AND kind = 'document' AND key = :key",
                key=row["key"],
            )
            return "Another document has its key." if holders else None
        return None

    def _unite(self, lineage: int, fact: Row) -> None:
        """Make one history of a fact's versions here and in the file, with the latest current."""
        tx = self._tx
        kin = [versions.fact_row(tx, self._kin.setdefault(lineage, fact["id"]))]
        if fact["key"] is not None and fact["until"] is None:
            kin += tx.rows(
                "SELECT * FROM items WHERE scope = :scope AND key = :key "
                "AND kind = 'fact' AND until IS NULL",
                key=fact["key"],
            )
        oldest, *others = sorted({fact["lineage"], *(row["lineage"] for row in kin)})
        for other in others:
            versions.join(tx, other, oldest)
        current = [r for r in versions.versions_of(tx, {"lineage": oldest}) if r["until"] is None]
        for row in current[:-1]:
            items.update(tx, [row["id"]], until=current[-1]["at"])

    def _renumbered(self, row: Row) -> Row:
        """`forget` finds recalled notes and receipts by the ids in them, so those must follow."""
        message = items.as_message(row, "")
        named = {id for id, _ in recalled.notes_in(message)}
        named.update(id for each in blocks.results(message) for id in recalled.written_by(each))
        known = range(self._intake.lowest_id, self._intake.highest_id + 1)
        moved = {id: self._id(id) for id in named if id in known and id != self._id(id)}

        def mention(found: re.Match[str]) -> str:
            lead, id = found[1] or found[3], int(found[2] or found[4])
            return f"{lead}{moved[id]}" if id in moved else found[0]

        if moved:
            self._rewritten.add(row["thread"])
            message = replace(
                message,
                content=blocks.rewritten(message.content, lambda text: MENTION.sub(mention, text)),
                recalled=message.recalled and MENTION.sub(mention, message.recalled),
            )
        if row["thread"] not in self._rewritten:
            return row
        # A provider refuses reasoning once anything before it has changed.
        return row | messages.columns(row, blocks.without(message, reasoning=True) or message)
