"""What the store knows of its linked folders. It keeps digests of lines, and never their text."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC
from pathlib import Path

from wellkept.core.clock import Clock
from wellkept.core.versions import digest
from wellkept.formats.markdown.page import Entry, Note
from wellkept.storage import Transaction
from wellkept.storage.store import Row

NOWHERE = 0  # as a folder's id

FORGOTTEN = """
    SELECT words FROM synced_wordings WHERE scope = :scope
    AND NOT EXISTS (SELECT 1 FROM items WHERE items.scope = :scope AND items.id = item)
"""


@dataclass(frozen=True, eq=False)
class Link:
    """A line and its item as a sync left them. Each side is later compared with its own past."""

    file: str
    item: int
    line_words: int
    line_section: int
    item_words: int
    item_section: int

    @classmethod
    def between(cls, entry: Entry, item: int, stored: Note) -> "Link":
        said = entry.note
        return cls(entry.file, item, words(said), section(said), words(stored), section(stored))


def words(note: Note) -> int:
    """The same for notes that say the same. An entry's time counts, to the minute."""
    if note.at is None:
        return digest(note.words)
    at = note.at.astimezone(UTC) if note.at.tzinfo and 1 < note.at.year < 9999 else note.at
    return digest(f"{at.isoformat(' ', 'minutes')}\0{note.words}")


def section(note: Note) -> int:
    return digest(note.section or "")


def note_of(item: Row, clock: Clock) -> Note:
    """A fact or log entry as it would be written."""
    if item["kind"] == "log":
        at = clock.local(item["at"]).replace(second=0, microsecond=0, tzinfo=None)
        return Note(item["text"], at=at)
    return Note(item["text"], item["key"], item["section"])


def folders(tx: Transaction) -> list[Row]:
    return tx.rows("SELECT * FROM synced_folders WHERE scope = :scope ORDER BY id")


def find_folder(tx: Transaction, root: Path) -> Row | None:
    return next((row for row in folders(tx) if row["path"] == str(root)), None)


def add_folder(tx: Transaction, root: Path) -> None:
    tx.run(
        "INSERT INTO synced_folders VALUES (:scope, :id, :path, 0) ON CONFLICT DO NOTHING",
        id=tx.new_ids(1)[0],
        path=str(root),
    )


def links(tx: Transaction, folder: int) -> list[Link]:
    rows = tx.tuples(
        """
        SELECT file, item, line_words, line_section, item_words, item_section FROM synced_lines
        WHERE scope = :scope AND folder = :folder ORDER BY file, position
        """,
        folder=folder,
    )
    return [Link(*row) for row in rows]


def replace_links(tx: Transaction, folder: int, file: str, new: Sequence[Link]) -> None:
    tx.run(
        "DELETE FROM synced_lines WHERE scope = :scope AND folder = :folder AND file = :file",
        folder=folder,
        file=file,
    )
    tx.run_many(
        """
        INSERT INTO synced_lines VALUES (:scope, :folder, :file, :position, :item,
            :line_words, :line_section, :item_words, :item_section)
        """,
        [asdict(link) | {"folder": folder, "position": n} for n, link in enumerate(new)],
    )
    add_wordings(tx, folder, [(link.item, link.line_words) for link in new])


def add_wordings(tx: Transaction, folder: int, wordings: Iterable[tuple[int, int]]) -> None:
    tx.run_many(
        "INSERT INTO synced_wordings VALUES (:scope, :folder, :item, :words) "
        "ON CONFLICT DO NOTHING",
        [{"folder": folder, "item": item, "words": each} for item, each in wordings],
    )


class Ledger:
    """One snapshot of a scope's facts and log, and of how they stood in one folder."""

    def __init__(self, tx: Transaction, folder: int, clock: Clock) -> None:
        self.folder = folder
        self.clock = clock
        self.links = links(tx, folder)
        self.forgotten = set(tx.column(FORGOTTEN))
        self.once_written = set(
            tx.column(
                "SELECT item FROM synced_wordings WHERE scope = :scope AND folder = :folder "
                f"AND folder <> {NOWHERE}",
                folder=folder,
            )
        )
        rows = tx.rows(
            "SELECT * FROM items WHERE scope = :scope AND kind IN ('fact', 'log') ORDER BY id"
        )
        self.rows = {row["id"]: row for row in rows}
        self.notes = {row["id"]: note_of(row, clock) for row in rows}
        self.current = [row["id"] for row in rows if row["until"] is None]
        self._latest = {self.rows[id]["lineage"]: id for id in self.current}

    def latest(self, id: int) -> int | None:
        """The current version of an item, or None if it was retired or forgotten."""
        if (row := self.rows.get(id)) is None:
            return None
        return id if row["until"] is None else self._latest.get(row["lineage"])

    def has_changed(self, link: Link) -> bool:
        """Whether the store has reworded, replaced or retired a line's fact since the last sync."""
        note = self.notes[link.item]
        reworded = note.at is None and words(note) != link.item_words
        return reworded or self.latest(link.item) != link.item
