"""Keeps deleted rows out of a SQLite file, at a cost that does not grow with the file.

`secure_delete` zeroes a row where it stands. But when SQLite moves rows between pages, it can leave
old copies in a page's unallocated space, and those outlive the row. A page enters the file only
through a checkpoint, so we run the checkpoints ourselves and zero that space on the way. The file
then holds live rows and nothing else, and an erasure only has to empty the WAL.

Another program's checkpoint would not do that, so each commit carries a stamp that ours leave out.
If the stamp is found in the file, every page is sent through the WAL again.

The layout of a page is in https://www.sqlite.org/fileformat.html.
"""

import struct
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import monotonic, sleep

import apsw

from wellkept import forks
from wellkept.storage.sqlite_connection import (
    CIPHER_VFS,
    PLAIN_VFS,
    SqliteTransaction,
    connect,
    wait_for_lock,
)
from wellkept.storage.store import Transaction

WIPED = "wiped at schema"  # a setting: the schema version since which every page has been wiped
SHORTEST_TURN, LONGEST_TURN = 0.01, 0.25  # seconds for which an erasure may lock writers out
PAGES_BETWEEN_SYNCS = 256  # apsw holds the GIL during a sync, so none may take long

# The file's header, which is the start of its first page
MAGIC = b"SQLite format 3\0"
FILE_HEADER_BYTES = 100
RESERVED_BYTES = 20
AUTO_VACUUM = slice(52, 56)
STAMP = slice(60, 64)  # what `PRAGMA user_version` sets

# The size of a b-tree page's header, by the page's first byte. Overflow and freelist pages start
# with a page number, whose first byte is 0 or 1 in a file of up to `MAX_PAGES`.
HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}


def _unallocated(page: bytearray, start: int) -> slice:
    """Return the space between a b-tree page's cell pointers and its cells, or else no space."""
    if page[start] not in HEADER_BYTES:
        return slice(0, 0)
    cells, content = struct.unpack_from(">HH", page, start + 3)
    return slice(start + HEADER_BYTES[page[start]] + 2 * cells, content or 65_536)


def commit(connection: apsw.Connection) -> None:
    """Stamp the open transaction, and commit it."""
    connection.execute(f"PRAGMA user_version = {_stamp(SqliteTransaction(connection))}; COMMIT")


def is_wiped(tx: Transaction) -> bool:
    """False for a store of format 1, and after a `VACUUM`, a restore or a change of key."""
    return tx.setting(WIPED) == str(_stamp(tx))


def mark_wiped(tx: Transaction) -> None:
    tx.set_setting(WIPED, str(_stamp(tx)))


def rewrite(connection: apsw.Connection, key: str | None) -> None:
    """Send every page through the WAL in one transaction, by backing the store up onto itself.

    Unlike `VACUUM`, this needs next to no memory. It also moves the schema version on, which voids
    any stamp in the file.
    """
    with forks.postponed(), closing(connect(Path(connection.filename), key)) as source:
        with connection.backup("main", source, "main") as backup:
            backup.step(0)  # takes the write lock, so that the next step copies the last commit
            backup.step()
        connection.execute("BEGIN IMMEDIATE")
        mark_wiped(SqliteTransaction(connection))
        commit(connection)


def checkpoint(connection: apsw.Connection, key: str | None) -> bool:
    """Move what no reader still needs from the WAL to the file, and say whether that was all.

    It waits for nobody, and nobody waits for it.
    """
    with _checkpointer(connection, key) as (checkpointer, _):
        frames, moved = checkpointer.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_PASSIVE)
    return frames == moved


def empty_wal(connection: apsw.Connection, key: str | None, seconds: float) -> bool:
    """Move the whole WAL to the file and truncate it. Return False if the file has the stamp.

    Writers are locked out while this waits for readers, so it waits only briefly at a time and
    then lets them in. After `seconds` it raises `BusyError`.
    """
    started = monotonic()
    while True:
        waited = monotonic() - started
        turn = min(SHORTEST_TURN + waited / 20, LONGEST_TURN)
        try:
            with _checkpointer(connection, key) as (checkpointer, files):
                checkpointer.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_PASSIVE)  # the bulk
                checkpointer.set_busy_handler(wait_for_lock(turn))
                checkpointer.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_TRUNCATE)
        except apsw.BusyError:
            if waited >= seconds:
                raise
            sleep(2 * turn)
        else:
            return files.wal.stamp_in_file != _stamp(SqliteTransaction(connection))


def _stamp(tx: Transaction) -> int:
    return int(tx.value("PRAGMA schema_version"))


@contextmanager
def _checkpointer(
    lender: apsw.Connection, key: str | None
) -> Iterator[tuple[apsw.Connection, "_Files"]]:
    """A connection that wipes the pages that it writes to the file. It is for checkpoints only."""
    with forks.postponed():
        lender.pragma("schema_version")  # any read opens its WAL
        files = _Files(lender)
        try:
            with closing(connect(Path(lender.filename), key, files.name)) as checkpointer:
                checkpointer.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
                yield checkpointer, files
        finally:
            files.unregister()


class _Files(apsw.VFS):
    """Stands between SQLite and the cipher, so it sees an encrypted store's pages in the clear."""

    def __init__(self, lender: apsw.Connection) -> None:
        self.name = f"wellkept-{uuid.uuid4().hex}"
        self._lender = lender
        super().__init__(self.name, CIPHER_VFS)

    def xOpen(self, name: str | apsw.URIFilename | None, flags: list[int]) -> apsw.VFSFile:
        if flags[0] & apsw.SQLITE_OPEN_MAIN_DB:
            self._store = _StoreFile(name, flags, self._lender)
            return self._store
        if flags[0] & apsw.SQLITE_OPEN_WAL:
            self.wal = _WalFile(name, flags, self._lender, self._store)
            return self.wal
        raise apsw.CantOpenError("A checkpoint needs no other file.")


class _StoreFile(apsw.VFSFile):
    def __init__(
        self, name: str | apsw.URIFilename | None, flags: list[int], lender: apsw.Connection
    ) -> None:
        super().__init__(CIPHER_VFS, name, flags)
        self._page_size: int = lender.pragma("page_size")
        self._unsynced = 0

    def header(self) -> bytes:
        return _recognised(self.xRead(self._page_size, 0))

    def xWrite(self, data: bytes, offset: int) -> None:
        page = bytearray(data)
        if offset == 0:
            page[STAMP] = self.header()[STAMP]
            _recognised(data)
        if not self._is_pointer_map(page, offset):
            unused = _unallocated(page, FILE_HEADER_BYTES if offset == 0 else 0)
            page[unused] = bytes(len(page[unused]))
        super().xWrite(page, offset)
        self._unsynced += 1
        if self._unsynced % PAGES_BETWEEN_SYNCS == 0:
            self.xSync(apsw.SQLITE_SYNC_NORMAL)

    def _is_pointer_map(self, page: bytearray, offset: int) -> bool:
        """These can start like a b-tree page. They exist if someone has turned `auto_vacuum` on."""
        if page[0] not in (2, 5) or not any((header := self.header())[AUTO_VACUUM]):
            return False
        number, spacing = offset // len(page), (len(page) - header[RESERVED_BYTES]) // 5 + 1
        position = number - (number - 1) % spacing
        # The page at 1 GiB is kept for locks, so a map that falls on it is moved up by one.
        return number == position + (position * len(page) == 2**30)


class _WalFile(apsw.VFSFile):
    """The cipher cannot find the key to a WAL that is opened from Python, so this one is read
    through an ordinary connection, and never written.
    """

    def __init__(
        self,
        name: str | apsw.URIFilename | None,
        flags: list[int],
        lender: apsw.Connection,
        store: _StoreFile,
    ) -> None:
        super().__init__(PLAIN_VFS, name, flags)
        self._lender, self._store = lender, store

    def xRead(self, amount: int, offset: int) -> bytes:
        whole, data = self._lender.read("main", 1, offset, amount)
        return data if whole else b""

    def xWrite(self, data: object, offset: int) -> None:
        raise apsw.ReadOnlyError("A checkpoint does not write to the WAL.")

    def xTruncate(self, newsize: int) -> None:
        # At this moment the file is complete, and nobody else can be writing to it.
        self.stamp_in_file = int.from_bytes(self._store.header()[STAMP])
        super().xTruncate(newsize)


def _recognised(first_page: bytes) -> bytes:
    """Stop before writing anything, should a release of the cipher hand us encrypted pages."""
    if first_page[: len(MAGIC)] != MAGIC:
        raise apsw.CorruptError("A checkpoint could not read the file's header.")
    return first_page
