"""Rewrites a SQLite store under a new key or from a backup, so that a crash loses nothing.

1. With the store locked, a complete copy under the new key is written in the same folder.
2. The store's first bytes are replaced by a mark. This is the commit: no key opens it now.
3. The copy is written over the store, the first bytes last, and is then deleted.

Whoever meets the mark does step 3, which takes no key. Renaming the copy would be shorter, but it
would leave the old bytes on the disk, and a process that was waiting for the lock would go on with
the old file and the new file's WAL.
"""

from pathlib import Path

import apsw

from wellkept.atomic import flush
from wellkept.errors import StorageError
from wellkept.storage.sqlite_connection import copy_sqlite, first_bytes, raw_file

MARK = b"wellkept: rekey\0"
CHUNK = 65_536  # the most that SQLite itself writes at once


def begin(connection: apsw.Connection, path: Path, key: str) -> None:
    """Steps 1 and 2. Raises `BusyError` while any other connection has the store open."""
    connection.set_busy_handler(None)
    connection.pragma("locking_mode", "exclusive")
    connection.execute("BEGIN IMMEDIATE; COMMIT")  # in this mode the lock outlasts the commit
    connection.pragma("wal_checkpoint", "truncate")
    _write_copy(connection, path, key)
    with raw_file(path) as store:
        _mark(store)


def is_marked(path: Path) -> bool:
    return path.exists() and first_bytes(path, len(MARK)) == MARK


def finish(path: Path) -> None:
    """Step 3, if it is due. Raises `BusyError` while another process is at it."""
    with raw_file(path) as store:
        store.xLock(apsw.SQLITE_LOCK_SHARED)
        if is_marked(path):
            store.xLock(apsw.SQLITE_LOCK_EXCLUSIVE)
            _overwrite(store, path)


def replace(path: Path, source: apsw.Connection, key: str | None) -> None:
    """All three steps, with another database as the copy. Raises `BusyError` as `begin` does."""
    with raw_file(path) as store:
        store.xLock(apsw.SQLITE_LOCK_SHARED)
        store.xLock(apsw.SQLITE_LOCK_EXCLUSIVE)
        _write_copy(source, path, key)
        _mark(store)
        _overwrite(store, path)


def discard_copy(path: Path) -> None:
    """Remove what an unfinished step 1 left. The caller must hold a lock on the store."""
    for ending in ("-journal", ""):
        Path(f"{_copy_path(path)}{ending}").unlink(missing_ok=True)


def _copy_path(path: Path) -> Path:
    return Path(f"{path.resolve()}-rekey")


def _write_copy(source: apsw.Connection, path: Path, key: str | None) -> None:
    copy = _copy_path(path)
    try:
        discard_copy(path)
        copy.touch(mode=0o600)
        copy_sqlite(source, copy, key)
        flush(copy)
        flush(copy.parent)
    except BaseException:
        discard_copy(path)
        raise


def _mark(store: apsw.VFSFile) -> None:
    store.xWrite(MARK, 0)
    store.xSync(apsw.SQLITE_SYNC_FULL)


def _overwrite(store: apsw.VFSFile, path: Path) -> None:
    copy = _copy_path(path)
    if not copy.exists():
        raise StorageError(
            f"{path} was interrupted while changing its key or being restored, and its contents "
            f"are in {copy.name}. Put that file back in the same folder."
        )
    _discard_logs(path)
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


def _discard_logs(path: Path) -> None:
    """Remove the old contents' WAL and journal, which SQLite would replay onto the new."""
    for ending in ("-wal", "-shm", "-journal"):
        Path(f"{path.resolve()}{ending}").unlink(missing_ok=True)
    flush(path.resolve().parent)
