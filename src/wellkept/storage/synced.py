"""Queries on the Markdown folders that are kept in step with a scope. They hold digests of text."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from wellkept.storage.store import Transaction

NOWHERE = 0  # as a folder's id
LINES = "FROM synced_lines WHERE scope = :scope AND folder = :folder"
WORDINGS = "FROM synced_wordings WHERE scope = :scope"


@dataclass(frozen=True, slots=True)
class LinkedFolder:
    id: int
    path: Path
    erasing: bool  # its files are cleaned, and the scope is about to go


@dataclass(frozen=True, eq=False)
class SyncedLine:
    """A line and its item as a sync left them. Each side is later compared with its own past."""

    file: str
    item: int
    line_words: int
    line_section: int
    item_words: int
    item_section: int


def folders(tx: Transaction) -> list[LinkedFolder]:
    rows = tx.tuples(
        "SELECT id, path, erasing FROM synced_folders WHERE scope = :scope ORDER BY id"
    )
    return [LinkedFolder(id, Path(path), bool(erasing)) for id, path, erasing in rows]


def find_folder(tx: Transaction, root: Path) -> LinkedFolder | None:
    return next((folder for folder in folders(tx) if folder.path == root), None)


def add_folder(tx: Transaction, root: Path) -> None:
    sql = "INSERT INTO synced_folders (scope, id, path) VALUES (:scope, :id, :path) "
    sql += "ON CONFLICT DO NOTHING"
    tx.run(sql, id=tx.new_ids(1)[0], path=str(root))


def delete_folder(tx: Transaction, id: int) -> None:
    tx.run("DELETE FROM synced_folders WHERE scope = :scope AND id = :id", id=id)


def was_elsewhere(tx: Transaction, id: int, host: str, inode: int) -> bool:
    """Whether a folder's last sync was on another machine, and in another directory.

    Either alone proves nothing: a container gets a new name, and a fresh checkout a new inode.
    """
    sql = """
        SELECT 1 FROM synced_folders
        WHERE scope = :scope AND id = :id AND host <> :host AND inode <> :inode
    """
    return tx.dialect == "postgres" and bool(tx.value(sql, id=id, host=host, inode=str(inode)))


def set_place(tx: Transaction, id: int, host: str, inode: int) -> None:
    sql = "UPDATE synced_folders SET host = :host, inode = :inode WHERE scope = :scope AND id = :id"
    tx.run(sql, id=id, host=host, inode=str(inode))


def mark_erasing(tx: Transaction) -> None:
    tx.run("UPDATE synced_folders SET erasing = 1 WHERE scope = :scope")


def lines(tx: Transaction, folder: int) -> list[SyncedLine]:
    columns = "file, item, line_words, line_section, item_words, item_section"
    sql = f"SELECT {columns} {LINES} ORDER BY file, position"
    return [SyncedLine(*row) for row in tx.tuples(sql, folder=folder)]


def replace_lines(tx: Transaction, folder: int, file: str, new: Sequence[SyncedLine]) -> None:
    tx.run(f"DELETE {LINES} AND file = :file", folder=folder, file=file)
    tx.run_many(
        """
        INSERT INTO synced_lines VALUES (:scope, :folder, :file, :position, :item,
            :line_words, :line_section, :item_words, :item_section)
        """,
        [asdict(line) | {"folder": folder, "position": n} for n, line in enumerate(new)],
    )
    tx.run_many(
        "INSERT INTO synced_wordings SELECT scope, :folder, id, :words FROM items "
        "WHERE scope = :scope AND id = :item ON CONFLICT DO NOTHING",
        [{"folder": folder, "item": line.item, "words": line.line_words} for line in new],
    )


def delete_lines(tx: Transaction, folder: int, file: str, items: Collection[int]) -> None:
    sql = f"DELETE {LINES} AND file = :file AND item IN :ids"
    tx.run(sql, folder=folder, file=file, ids=list(items))


def drop_wordings(tx: Transaction, items: Collection[int]) -> list[int]:
    """Delete the digests of the lines that these items have had, and return them."""
    sql = f"DELETE {WORDINGS} AND item IN :ids RETURNING words"
    return tx.column(sql, ids=list(items)) if items else []


def once_written(tx: Transaction, folder: int) -> set[int]:
    """The items that have ever had a line in a folder."""
    sql = f"SELECT item {WORDINGS} AND folder = :folder"
    return set(tx.column(sql, folder=folder))
