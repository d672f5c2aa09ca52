"""One connection to SQLite: its settings, its dialect, its locks and its errors."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from urllib.parse import quote

import apsw

from wellkept import forks
from wellkept.errors import StorageError, StoreUnavailable, WrongKey
from wellkept.storage.store import Row, Transaction

PATIENCE_SECONDS = 120
POLL_SECONDS = 0.002
MAX_PAGES = 2**25 - 1  # 128 GiB. Up to here, `wiping` can tell a page's kind by its first byte

CIPHER_VFS = apsw.vfs_names()[0]
PLAIN_VFS = CIPHER_VFS.removeprefix("multipleciphers-")

_CAUSES: dict[type[apsw.Error], str] = {
    apsw.FullError: "the disk is full. Free some space and try again",
    apsw.ReadOnlyError: "the file or its folder is read-only",
    apsw.CantOpenError: "the file cannot be opened. Check the permissions on it and its folder",
    apsw.CorruptError: "the file is corrupt. Restore it from a backup",
    apsw.IOError: "the disk reported an error, as it may when full or over quota",
    apsw.NoMemError: "the process has run out of memory",
}


@lru_cache(maxsize=512)
def _in_dialect(sql: str) -> str:
    return re.sub(r"\bIN (:\w+)", r"IN (SELECT value FROM json_each(\1))", sql)


class SqliteTransaction(Transaction):
    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection

    def _execute(self, sql: str, parameters: Mapping[str, Any]) -> apsw.Cursor:
        bound = {
            name: json.dumps(value) if isinstance(value, list) else value
            for name, value in parameters.items()
        }
        return self._connection.execute(_in_dialect(sql), {"scope": self.scope, **bound})

    def tuples(self, sql: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        with forks.postponed():
            return self._execute(sql, parameters).fetchall()

    def rows(self, sql: str, /, **parameters: Any) -> list[Row]:
        with forks.postponed():
            cursor = self._execute(sql, parameters)
            try:
                # Interned, or a record takes twice as long to match them to its fields.
                names = [sys.intern(name) for name, _ in cursor.get_description()]
            except apsw.ExecutionCompleteError:
                return []
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def run_many(self, sql: str, rows: Iterable[Mapping[str, Any]]) -> None:
        self._connection.executemany(sql, ({"scope": self.scope, **row} for row in rows))

    def script(self, sql: str) -> None:
        self.run(sql.format(blob="BLOB", serial="INTEGER PRIMARY KEY AUTOINCREMENT"))

    def new_ids(self, count: int) -> Sequence[int]:
        last = self.last_id()
        self.set_setting("last id", str(last + count))
        return range(last + 1, last + count + 1)

    def last_id(self) -> int:
        return int(self.setting("last id") or 0)

    def use_ids_up_to(self, id: int) -> None:
        self.set_setting("last id", str(max(id, self.last_id())))


def wait_for_lock(seconds: float = PATIENCE_SECONDS) -> Callable[[int], bool]:
    """Poll at a short fixed interval: SQLite's own back-off lets a busy writer starve the rest."""
    deadline = monotonic() + seconds

    def keep_waiting(_attempt: int) -> bool:
        sleep(POLL_SECONDS)
        return monotonic() < deadline

    return keep_waiting


def retry_while_busy(step: Callable[[], object], seconds: float = PATIENCE_SECONDS) -> None:
    """Wait for a lock where SQLite does not call the busy handler."""
    keep_waiting = wait_for_lock(seconds)
    while keep_waiting(0):
        with suppress(apsw.BusyError):
            step()
            return
    raise apsw.BusyError


def connect(path: Path, key: str | None, vfs: str = CIPHER_VFS) -> apsw.Connection:
    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
    connection = apsw.Connection(str(path), flags=flags, vfs=vfs)
    try:
        connection.set_busy_handler(wait_for_lock())
        if key is not None:
            connection.pragma("cipher", "chacha20")
            connection.pragma("key", key)
        # Temporary files, such as a sort's, would be written in the clear.
        connection.execute(
            "PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON;"
            "PRAGMA secure_delete = ON; PRAGMA synchronous = FULL;"
            f"PRAGMA max_page_count = {MAX_PAGES}"
        ).fetchall()
    except BaseException:
        # Without the right key, the WAL that a crash left is not ours to move into the file.
        connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        connection.close()
        raise
    return connection


@contextmanager
def explained(path: Path, keyed: bool) -> Iterator[None]:
    try:
        yield
    except apsw.BusyError as error:
        raise StoreUnavailable(f"Another process is holding {path}.") from error
    except apsw.NotADBError as error:
        if keyed:
            raise WrongKey(
                f"The encryption key does not open {path}: the key is wrong, "
                "or the file is not encrypted, or it is corrupt."
            ) from error
        raise WrongKey(
            f"{path} is encrypted, corrupt or not a wellkept store. "
            "If it is encrypted, set WELLKEPT_ENCRYPTION_KEY to its key."
        ) from error
    except tuple(_CAUSES) as error:
        raise StorageError(f"Cannot use {path}: {_CAUSES[type(error)]}.") from error


@contextmanager
def raw_file(path: Path, *, writable: bool = True) -> Iterator[apsw.VFSFile]:
    """Open a file through SQLite, whose locks any other descriptor would drop on closing."""
    access = apsw.SQLITE_OPEN_READWRITE if writable else apsw.SQLITE_OPEN_READONLY
    file = apsw.VFSFile(PLAIN_VFS, str(path.resolve()), [apsw.SQLITE_OPEN_MAIN_DB | access, 0])
    try:
        yield file
    finally:
        file.xClose()


def first_bytes(path: Path, most: int) -> bytes:
    """Read the start of a file, which may be a store that this process has open."""
    size = min(most, path.stat().st_size)
    with raw_file(path, writable=False) as file:
        return file.xRead(size, 0).ljust(size, b"\0") if size else b""


def copy_sqlite(connection: apsw.Connection, empty: Path, key: str | None) -> None:
    """Write one snapshot of the live rows into an empty file, encrypted if there is a key."""
    keyed = "" if key is None else f"?key={quote(key, safe='')}"
    connection.execute("VACUUM INTO ?", (empty.absolute().as_uri() + keyed,))
