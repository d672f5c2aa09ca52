"""The store as one SQLite file, shared safely between threads and processes."""

import os
import uuid
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from time import sleep

import apsw

from wellkept import forks
from wellkept.errors import StorageError
from wellkept.records import Check, Scope
from wellkept.storage import rekeying, scopes, wiping
from wellkept.storage.migrations import is_behind, migrate
from wellkept.storage.sqlite_connection import (
    PATIENCE_SECONDS,
    POLL_SECONDS,
    SqliteTransaction,
    copy_sqlite,
    explained,
    retry_while_busy,
)
from wellkept.storage.sqlite_pool import Pool
from wellkept.storage.sqlite_statistics import write_statistics
from wellkept.storage.store import Transaction

APPLICATION_ID = 0x574B5054  # "WKPT"
UNSCRUBBED = "unscrubbed"  # a setting that is present from an erasure until its scrub ends


def create_private(path: Path) -> None:
    """Create an empty file that only its owner can read, unless there is one."""
    # SQLite gives the WAL the same mode. An existing file must not be opened here: closing any
    # descriptor of it would drop this process's locks.
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise StorageError(f"Cannot create {path}: {error.strerror}.") from error
    if path.is_dir():
        raise StorageError(f"{path} is a folder. A store is a file, such as memory.db.")
    if path.is_file() and path.stat().st_size == 1:  # SQLite would take it to be empty
        raise StorageError(f"{path} is not a wellkept store. It was not changed.")


class SqliteStore:
    def __init__(self, path: Path, encryption_key: str | None = None) -> None:
        self.path = path.absolute()
        self.location = str(self.path)
        self.encrypted = encryption_key is not None
        self._pool = Pool(self.path, encryption_key)
        weakref.finalize(self, self._pool.close_idle)  # for a program that never calls `close`
        try:
            create_private(self.path)
            self._prepare()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self, scope: Scope | None = None) -> Iterator[Transaction]:
        with self.connection() as connection:
            tx = SqliteTransaction(connection)
            tx.run("BEGIN")
            if scope is not None:
                tx.enter(scope)
            yield tx

    @contextmanager
    def write(self, scope: Scope | None = None, *, wait: bool = True) -> Iterator[Transaction]:
        with forks.postponed(), self.connection(wait=wait) as connection:
            tx, changes = SqliteTransaction(connection), connection.total_changes()
            tx.run("BEGIN IMMEDIATE")
            if scope is not None:
                tx.enter(scope, create=True)
            yield tx
            if connection.total_changes() == changes:
                tx.run("COMMIT")
            else:
                wiping.commit(connection)
                self._pool.checkpoint_if_due(connection)

    @contextmanager
    def erasing(self, scope: Scope | None = None) -> Iterator[Transaction]:
        with self.write(scope) as tx:
            yield tx
            tx.set_setting(UNSCRUBBED, uuid.uuid4().hex)
        try:
            self._scrub()
        except StorageError as error:
            raise type(error)(
                f"Deleted, but not yet cleared from the disk. {error} "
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
        with forks.postponed(), self.connection() as connection, explained(empty, self.encrypted):
            copy_sqlite(connection, empty, self._pool.key)

    def rekey(self, key: str) -> None:
        """Rewrite the file under a new key. Other threads wait, and then go on with that key."""
        try:
            self._pool.rekey(key)
        finally:
            self.encrypted = self._pool.key is not None
        self._prepare()

    def close(self) -> None:
        self._pool.close()

    def connection(self, *, wait: bool = True) -> AbstractContextManager[apsw.Connection]:
        """Lend a connection to this thread. A transaction that it leaves open is rolled back."""
        return self._pool.lend(wait=wait)

    def _prepare(self) -> None:
        with self.read() as tx:
            behind = is_behind(self._format(tx))
            uses_wal = tx.value("PRAGMA journal_mode") == "wal"
            with suppress(OSError):  # while we read, nobody is changing the key
                rekeying.discard_copy(self.path)
        self._pool.is_ours = True
        if not uses_wal:  # it is new, or a backup, or has just changed its key
            with self.connection() as connection, suppress(apsw.ReadOnlyError):
                tx = SqliteTransaction(connection)
                retry_while_busy(lambda: tx.run("PRAGMA journal_mode = wal"))
        if behind:
            with self.write() as tx:
                version = self._format(tx)
                migrate(tx, version)
                write_statistics(tx)
                tx.run(f"PRAGMA application_id = {APPLICATION_ID}")
                if version == 0:
                    wiping.mark_wiped(tx)
        with suppress(StorageError):  # `doctor` reports it, and a later opening tries again
            self._scrub(wait=False)

    def _format(self, tx: Transaction) -> int:
        if tx.value("PRAGMA application_id") == APPLICATION_ID:
            return int(tx.setting("format") or 0)
        if tx.value("SELECT count(*) FROM sqlite_schema"):
            raise StorageError(f"{self.path} is another program's database. It was not changed.")
        return 0

    def _scrub(self, *, wait: bool = True) -> None:
        """Clear from the disk all that has been deleted, if an erasure or a migration needs it."""
        with self.read() as tx:
            erasure, wiped = tx.setting(UNSCRUBBED), wiping.is_wiped(tx)
            nameless = scopes.any_nameless(tx)
        if wiped and not erasure:
            return
        while nameless:
            with self.write(wait=wait) as tx:
                scopes.delete_some_nameless(tx)
                nameless = scopes.any_nameless(tx)
            sleep(2 * POLL_SECONDS)  # so that a waiting writer gets its turn
        with self.connection(wait=wait) as connection:
            key, seconds = self._pool.key, PATIENCE_SECONDS if wait else 0
            if not (wiped and wiping.empty_wal(connection, key, seconds)):
                wiping.rewrite(connection, key)
                wiping.empty_wal(connection, key, seconds)
        with self.write(wait=wait) as tx:
            if tx.setting(UNSCRUBBED) == erasure:
                tx.set_setting(UNSCRUBBED, None)
