"""The store as one SQLite file, shared safely between threads and processes."""

import os
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from threading import Lock

import apsw

from wellkept.errors import StorageError, StoreUnavailable
from wellkept.records import Check, Scope
from wellkept.storage import rekeying
from wellkept.storage.copies import copy_sqlite
from wellkept.storage.migrations import is_behind, migrate
from wellkept.storage.sqlite_connection import (
    SqliteTransaction,
    connect,
    explained,
    retry_while_busy,
    wait_for_lock,
)
from wellkept.storage.store import Transaction

APPLICATION_ID = 0x574B5054  # "WKPT"
REKEY_PATIENCE_SECONDS = 2  # long enough for a passing command; a server will not let go
UNSCRUBBED = "unscrubbed"  # a setting that is present from an erasure until its scrub ends


class SqliteStore:
    def __init__(self, path: Path, encryption_key: str | None = None) -> None:
        self.path = path.absolute()
        self.location = str(self.path)
        self.encrypted = encryption_key is not None
        self._key = encryption_key
        self._key_lock = Lock()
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

    def copy_to(self, empty: Path) -> None:
        with self.connection() as connection, explained(empty, self.encrypted):
            copy_sqlite(connection, empty, self._key)

    def rekey(self, key: str) -> None:
        """Rewrite the file under a new key. Other threads wait, and then go on with that key."""

        def begin() -> None:
            self._close_idle()
            with closing(self._connect()) as connection:
                rekeying.begin(connection, self.path, key)

        self._require_open()
        with self._key_lock, explained(self.path, self.encrypted):
            try:
                retry_while_busy(begin, REKEY_PATIENCE_SECONDS)
            except apsw.BusyError as error:
                raise StoreUnavailable(
                    f"Something else has {self.path} open. Close it, such as a server or an "
                    "agent, and try again. The store was not changed."
                ) from error
            except OSError as error:
                raise StorageError(f"Cannot write beside {self.path}: {error.strerror}.") from error
            self._key, self.encrypted = key, True
            retry_while_busy(lambda: rekeying.finish(self.path))
        self._prepare()

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    @contextmanager
    def connection(self, *, wait: bool = True) -> Iterator[apsw.Connection]:
        """Lend a connection to this thread, and put SQLite's errors in the user's words."""
        self._require_open()
        with explained(self.path, self.encrypted):
            with self._key_lock:
                try:
                    connection = self._idle.pop()
                except IndexError:
                    connection = self._connect()
            connection.set_busy_handler(wait_for_lock() if wait else None)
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

    def _require_open(self) -> None:
        if self._closed:
            raise StorageError("This Memory has been closed.")

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _connect(self) -> apsw.Connection:
        with suppress(apsw.NotADBError):
            return connect(self.path, self._key)
        retry_while_busy(
            lambda: rekeying.finish(self.path)
        )  # a change of key may have been cut short
        return connect(self.path, self._key)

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
            uses_wal = tx.value("PRAGMA journal_mode") == "wal"
            with suppress(OSError):  # while we read, nobody is changing the key
                rekeying.discard_copy(self.path)
        if not uses_wal:  # it is new, or a backup, or has just changed its key
            with self.connection() as connection, suppress(apsw.ReadOnlyError):
                retry_while_busy(lambda: connection.pragma("journal_mode", "wal"))
        if behind:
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
            keep_waiting = wait_for_lock()
            while tx.value("PRAGMA wal_checkpoint(TRUNCATE)"):  # 1 while another one is running
                if not (wait and keep_waiting(0)):
                    raise apsw.BusyError
            tx.run(
                "DELETE FROM settings WHERE name = :name AND value = :erasure",
                name=UNSCRUBBED,
                erasure=erasure,
            )
