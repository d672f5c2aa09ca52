"""The store as one SQLite file, shared safely between threads and processes."""

import json
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import apsw

from wellkept.errors import StorageError, StoreUnavailable, WrongKey
from wellkept.records import Check, Scope
from wellkept.storage.migrations import is_behind, migrate
from wellkept.storage.store import Row, Transaction

APPLICATION_ID = 0x574B5054  # "WKPT"
PATIENCE_SECONDS = 120
UNSCRUBBED = "unscrubbed"  # a setting that is present from an erasure until its scrub ends

_CAUSES: dict[type[apsw.Error], str] = {
    apsw.FullError: "the disk is full. Free some space and try again",
    apsw.ReadOnlyError: "the file or its folder is read-only",
    apsw.CantOpenError: "the file cannot be opened. Check the permissions on it and its folder",
    apsw.CorruptError: "the file is corrupt. Restore it from a backup",
    apsw.IOError: "the disk reported an error, as it may when full or over quota",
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
        return self._execute(sql, parameters).fetchall()

    def rows(self, sql: str, /, **parameters: Any) -> list[Row]:
        cursor = self._execute(sql, parameters)
        try:
            names = [name for name, _ in cursor.get_description()]
        except apsw.ExecutionCompleteError:
            return []
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def run_many(self, sql: str, rows: Iterable[Mapping[str, Any]]) -> None:
        self._connection.executemany(sql, ({"scope": self.scope, **row} for row in rows))

    def script(self, sql: str) -> None:
        self.run(sql.format(blob="BLOB", serial="INTEGER PRIMARY KEY AUTOINCREMENT"))

    def new_ids(self, count: int) -> Sequence[int]:
        last = int(self.setting("last id") or 0)
        self.set_setting("last id", str(last + count))
        return range(last + 1, last + count + 1)


def _wait_for_lock() -> Callable[[int], bool]:
    """Poll at a short fixed interval: SQLite's own back-off lets a busy writer starve the rest."""
    deadline = monotonic() + PATIENCE_SECONDS

    def keep_waiting(_attempt: int) -> bool:
        sleep(0.002)
        return monotonic() < deadline

    return keep_waiting


class SqliteStore:
    def __init__(self, path: Path, encryption_key: str | None = None) -> None:
        self.path = path.absolute()
        self.location = str(self.path)
        self.encrypted = encryption_key is not None
        self._key = encryption_key
        self._idle: list[apsw.Connection] = []
        self._closed = False
        try:
            self._create_private()
            self._prepare()
        except BaseException:
            self.close()
            raise

    def read(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return self._transaction(scope, writing=False)

    def write(
        self, scope: Scope | None = None, *, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        return self._transaction(scope, writing=True, wait=wait)

    @contextmanager
    def erasing(self, scope: Scope | None = None) -> Iterator[Transaction]:
        with self.write(scope) as tx:
            yield tx
            tx.set_setting(UNSCRUBBED, uuid.uuid4().hex)
        try:
            self._scrub()
        except StorageError as error:
            raise type(error)(
                f"Deleted, but not yet cleared from the file's free space. {error} "
                "The next opening of the store will finish that."
            ) from error

    def check(self) -> list[Check]:
        with self.read() as tx:
            faults = [line for line in tx.column("PRAGMA integrity_check(5)") if line != "ok"]
            unscrubbed = tx.setting(UNSCRUBBED)
        status = self.path.stat()
        mode = status.st_mode & 0o777
        engine = f"SQLite {apsw.sqlite_lib_version()}, {status.st_size / 1e6:.1f} MB"
        return [
            Check("database", not faults, "; ".join(faults) or engine),
            Check("permissions", os.name != "posix" or not mode & 0o077, f"{mode:o} (600 is safe)"),
            Check("encryption", True, "on" if self.encrypted else "off"),
            Check("erasure", not unscrubbed, "unfinished" if unscrubbed else "nothing pending"),
        ]

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def connection(self, *, wait: bool = True) -> Iterator[apsw.Connection]:
        """Lend a connection to this thread, and put SQLite's errors in the user's words."""
        if self._closed:
            raise StorageError("This Memory has been closed.")
        with self._explained():
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            connection.set_busy_handler(_wait_for_lock() if wait else None)
            try:
                yield connection
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
                self._idle.append(connection)
                if self._closed:
                    self.close()

    @contextmanager
    def _transaction(
        self, scope: Scope | None, *, writing: bool, wait: bool = True
    ) -> Iterator[Transaction]:
        with self.connection(wait=wait) as connection:
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            tx = SqliteTransaction(connection)
            if scope is not None:
                tx.enter(scope, create=writing)
            yield tx
            connection.execute("COMMIT")

    def _connect(self) -> apsw.Connection:
        connection = apsw.Connection(self.location, flags=apsw.SQLITE_OPEN_READWRITE)
        connection.set_busy_handler(_wait_for_lock())
        if self._key is not None:
            connection.pragma("key", self._key)
        connection.execute(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL"
        ).fetchall()
        return connection

    def _create_private(self) -> None:
        # SQLite gives the WAL the same mode. An existing file must not be opened here: closing
        # any descriptor of it would drop this process's locks.
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise StorageError(f"Cannot create {self.path}: {error.strerror}.") from error
        if self.path.is_dir():
            raise StorageError(f"{self.path} is a folder. A store is a file, such as memory.db.")

    def _prepare(self) -> None:
        with self.read() as tx:
            behind = is_behind(self._format(tx))
        if behind:
            self._use_wal()
            with self.write() as tx:
                migrate(tx, self._format(tx))
                tx.run(f"PRAGMA application_id = {APPLICATION_ID}")
        with suppress(StorageError):  # `doctor` reports it, and a later opening tries again
            self._scrub(wait=False)

    def _format(self, tx: Transaction) -> int:
        if tx.value("PRAGMA application_id") == APPLICATION_ID:
            return int(tx.setting("format") or 0)
        if tx.value("SELECT count(*) FROM sqlite_schema"):
            raise StorageError(f"{self.path} is another program's database. It was not changed.")
        return 0

    def _use_wal(self) -> None:
        # This pragma bypasses the busy handler when several processes create a store at once.
        keep_waiting = _wait_for_lock()
        with self.connection() as connection:
            while keep_waiting(0):
                with suppress(apsw.BusyError):
                    connection.pragma("journal_mode", "wal")
                    return
            raise apsw.BusyError

    def _scrub(self, *, wait: bool = True) -> None:
        """Rewrite the file from its live rows, and empty the WAL.

        `secure_delete` alone is not enough: when SQLite rebalances a page it can leave a copy of
        a row in the page's unused space, and that copy outlives the row's deletion.
        """
        with self.connection(wait=wait) as connection:
            tx = SqliteTransaction(connection)
            if not (erasure := tx.setting(UNSCRUBBED)):
                return
            connection.execute("VACUUM")
            keep_waiting = _wait_for_lock()
            while tx.value("PRAGMA wal_checkpoint(TRUNCATE)"):  # 1 while another one is running
                if not (wait and keep_waiting(0)):
                    raise apsw.BusyError
            tx.run(
                "DELETE FROM settings WHERE name = :name AND value = :erasure",
                name=UNSCRUBBED,
                erasure=erasure,
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except apsw.BusyError as error:
            raise StoreUnavailable(f"Another process is holding {self.path}.") from error
        except apsw.NotADBError as error:
            if self.encrypted:
                raise WrongKey(
                    f"The encryption key does not open {self.path}: the key is wrong, "
                    "or the file is not encrypted, or it is corrupt."
                ) from error
            raise WrongKey(
                f"{self.path} is encrypted, corrupt or not a wellkept store. "
                "If it is encrypted, set WELLKEPT_ENCRYPTION_KEY to its key."
            ) from error
        except tuple(_CAUSES) as error:
            raise StorageError(f"Cannot use {self.path}: {_CAUSES[type(error)]}.") from error
