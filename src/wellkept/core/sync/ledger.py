"""What the store knows of its linked folders. It keeps digests of lines, and never their text."""

from datetime import UTC

from wellkept.core.clock import Clock
from wellkept.core.tombstones import Tombstones
from wellkept.formats.markdown.page import Entry, MarkdownNote
from wellkept.records import Fact, LogEntry
from wellkept.storage import Transaction, items, links, synced
from wellkept.storage.stored import StoredItem, digest
from wellkept.storage.synced import SyncedLine

ATTEMPTS = 10  # at a folder whose files keep changing


def line_of(entry: Entry, item: int, stored: MarkdownNote) -> SyncedLine:
    said = entry.note
    return SyncedLine(entry.file, item, words(said), section(said), words(stored), section(stored))


def words(note: MarkdownNote) -> int:
    """The same for notes that say the same. An entry's time counts, to the minute."""
    if note.at is None:
        return digest(note.words)
    at = note.at.astimezone(UTC) if note.at.tzinfo and 1 < note.at.year < 9999 else note.at
    return digest(f"{at.isoformat(' ', 'minutes')}\0{note.words}")


def section(note: MarkdownNote) -> int:
    return digest(note.section or "")


def note_of(item: Fact | LogEntry | StoredItem, clock: Clock) -> MarkdownNote:
    """A fact or log entry as it would be written."""
    if isinstance(item, StoredItem) and item.kind == "log":
        item = item.as_log_entry()
    if not isinstance(item, LogEntry):
        return MarkdownNote(item.text, item.key, item.section)
    at = item.at.astimezone(clock.timezone)
    return MarkdownNote(item.text, at=at.replace(second=0, microsecond=0, tzinfo=None))


class Ledger:
    """One snapshot of a scope's facts and log, and of how they stood in one folder."""

    def __init__(self, tx: Transaction, folder: int, clock: Clock) -> None:
        self.folder = folder
        self.clock = clock
        self.links = synced.lines(tx, folder)
        self._forgotten = Tombstones(tx)
        self._redacted = links.edited_among(tx, {link.item for link in self.links})
        self.once_written = synced.once_written(tx, folder)
        self.items = {item.id: item for item in items.facts_and_log(tx)}
        self.notes = {id: note_of(item, clock) for id, item in self.items.items()}
        now = clock.now()
        status = {id: item.status(now) for id, item in self.items.items() if item.kind == "fact"}
        self.current = [id for id in self.items if status.get(id, "current") == "current"]
        self._latest = {self.items[id].lineage: id for id in self.current}
        self._upcoming = {id for id in status if status[id] == "upcoming"}

    def is_forgotten(self, note: MarkdownNote) -> bool:
        if note.at:  # a log may repeat itself, so an entry is known by its time too
            return self._forgotten.bars_line(words(note))
        return self._forgotten.bars_line(words(note), note.label, note.text)

    def latest(self, id: int) -> int | None:
        """The current version of an item, or None if it has ended or was forgotten.

        A line that already stands for an upcoming fact is kept while no other version is current.
        """
        if (item := self.items.get(id)) is None:
            return None
        if item.kind == "log":
            return id
        return self._latest.get(item.lineage, id if id in self._upcoming else None)

    def has_changed(self, link: SyncedLine) -> bool:
        """Whether the store has reworded, replaced or retired a line's fact since the last sync."""
        note = self.notes[link.item]
        may_change = note.at is None or link.item in self._redacted  # a log entry only by erasure
        reworded = may_change and words(note) != link.item_words
        return reworded or self.latest(link.item) != link.item
