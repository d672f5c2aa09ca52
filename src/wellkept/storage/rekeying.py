"""Rewrites a SQLite store under a new key, so that a crash at any moment loses nothing.

1. With the store locked, a complete copy under the new key is written in the same folder.
2. The store's first bytes are replaced by a mark. This is the commit: no key opens it now.
3. The copy is written over the store, the first bytes last, and is then deleted.

Whoever meets the mark does step 3, which takes no key. Renaming the copy would be shorter, but it
would leave the old bytes on the disk, and a process that was waiting for the lock would go on with
the old file and the new file's WAL.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

from wellkept.atomic import flush
from wellkept.errors import StorageError
from wellkept.storage.sqlite_connection import PLAIN_VFS, copy_sqlite

MARK = b"wellkept: rekey\0"
CHUNK = 65_536  # the most that SQLite itself writes at once


def begin(connection: apsw.Connection, path: Path, key: str) -> None:
    """Steps 1 and 2. Raises `BusyError` while any other connection has the store open."""
    connection.set_busy_handler(None)
    connection.pragma("locking_mode", "exclusive")
    connection.execute("BEGIN IMMEDIATE; COMMIT")  # in this mode the lock outlasts the commit
    connection.pragma("wal_checkpoint", "truncate")
    copy = _copy_path(path)
    try:
        discard_copy(path)
        copy.touch(mode=0o600)
        copy_sqlite(connection, copy, key)
        flush(copy)
        flush(copy.parent)
    except BaseException:
        discard_copy(path)
        raise
    with _bytes_of(path) as store:
        store.xWrite(MARK, 0)
        store.xSync(apsw.SQLITE_SYNC_FULL)


def finish(path: Path) -> None:
    """Step 3, if it is due. Raises `BusyError` while another process is at it."""
    with _bytes_of(path) as store:
        store.xLock(apsw.SQLITE_LOCK_SHARED)
        if store.xRead(len(MARK), 0) != MARK:
            return
        store.xLock(apsw.SQLITE_LOCK_EXCLUSIVE)
        copy = _copy_path(path)
        if not copy.exists():
            raise StorageError(
                f"{path} was interrupted while changing its key, and its contents are in "
                f"{copy.name}. Put that file back in the same folder."
            )
        with copy.open("rb") as source:
            head = source.read(len(MARK))
            while chunk := source.read(CHUNK):
                store.xWrite(chunk, source.tell() - len(chunk))
            size = source.tell()
        for offset in range(size, store.xFileSize(), CHUNK):
            store.xWrite(bytes(min(CHUNK, store.xFileSize() - offset)), offset)
        store.xSync(apsw.SQLITE_SYNC_FULL)
        store.xTruncate(size)
        store.xSync(apsw.SQLITE_SYNC_FULL)
        store.xWrite(head, 0)
        store.xSync(apsw.SQLITE_SYNC_FULL)
        copy.unlink()


def discard_copy(path: Path) -> None:
    """Remove what an unfinished step 1 left. The caller must hold a lock on the store."""
    for ending in ("-journal", ""):
        Path(f"{_copy_path(path)}{ending}").unlink(missing_ok=True)


def _copy_path(path: Path) -> Path:
    return Path(f"{path.resolve()}-rekey")


@contextmanager
def _bytes_of(path: Path) -> Iterator[apsw.VFSFile]:
    """The file through SQLite, whose locks any other descriptor would drop on closing."""
    flags = apsw.SQLITE_OPEN_MAIN_DB | apsw.SQLITE_OPEN_READWRITE
    file = apsw.VFSFile(PLAIN_VFS, str(path.resolve()), [flags, 0])
    try:
        yield file
    finally:
        file.xClose()
