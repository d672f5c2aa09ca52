"""The connections that one process has to a SQLite file, and their checkpoints."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from wellkept import forks
from wellkept.errors import StorageError, StoreUnavailable
from wellkept.storage import rekeying, wiping
from wellkept.storage.sqlite_connection import connect, explained, retry_while_busy, wait_for_lock

CHECKPOINT_FRAMES = 1_000  # as SQLite's own checkpoints would have it
REKEY_PATIENCE_SECONDS = 2  # long enough for a passing command; a server will not let go


def once_unused(path: Path, step: Callable[[], None]) -> None:
    """Take a step that raises `BusyError` while something else has the store open."""
    try:
        retry_while_busy(step, REKEY_PATIENCE_SECONDS)
    except apsw.BusyError as error:
        raise StoreUnavailable(
            f"Something else has {path} open. Close it, such as a server or an agent, and try "
            "again. The store was not changed."
        ) from error


class Pool:
    def __init__(self, path: Path, key: str | None) -> None:
        self.path, self.key = path, key
        self.is_ours = False  # until the file is known to be a store, its WAL is left alone
        self._key_lock = forks.Lock()
        self._all: set[apsw.Connection] = set()
        self._idle: list[apsw.Connection] = []
        self._wal_frames = 0
        self._wal_seen = 0  # its length at the commit before, in units of `CHECKPOINT_FRAMES`
        self._closed = False
        forks.after_fork(self, Pool._drop_inherited)

    @contextmanager
    def lend(self, *, wait: bool = True) -> Iterator[apsw.Connection]:
        """Lend a connection to this thread, and put SQLite's errors in the user's words."""
        self._require_open()
        with explained(self.path, self.key is not None):
            connection = self._take()
            connection.set_busy_handler(wait_for_lock() if wait else None)
            try:
                yield connection
            finally:
                if connection in self._all:  # it is not, in a child that was forked meanwhile
                    self._take_back(connection)

    def checkpoint_if_due(self, connection: apsw.Connection) -> None:
        """Call this after a commit, which stands even if the checkpoint fails."""
        before, self._wal_seen = self._wal_seen, self._wal_frames // CHECKPOINT_FRAMES
        if self._wal_seen > before:
            with suppress(apsw.Error):
                if self._wal_seen == 1:
                    wiping.checkpoint(connection, self.key)
                else:  # the WAL starts over only between writes, and steady writers leave no gap
                    wiping.empty_wal(connection, self.key, seconds=0)

    def rekey(self, key: str) -> None:
        """Rewrite the file under a new key. Other threads wait, and then go on with that key."""

        def begin() -> None:
            self.close_idle()
            with closing(self._connect()) as connection:
                rekeying.begin(connection, self.path, key)

        self._require_open()
        with self._key_lock, explained(self.path, self.key is not None):
            try:
                once_unused(self.path, begin)
            except OSError as error:
                raise StorageError(
                    f"Cannot write in the folder of {self.path}: {error.strerror}."
                ) from error
            self.key = key
            retry_while_busy(lambda: rekeying.finish(self.path))

    def close(self) -> None:
        self._closed = True
        self.close_idle()

    def close_idle(self) -> None:
        with forks.postponed(), suppress(IndexError):
            while True:
                connection = self._idle.pop()
                # The last connection to close would checkpoint without wiping, and delete the WAL.
                self._discard(connection, keep_wal=bool(self._idle) or not self._settle(connection))

    def _take(self) -> apsw.Connection:
        with self._key_lock:
            with suppress(IndexError):
                return self._idle.pop()
            connection = self._connect()
            connection.set_wal_hook(self._note_commit)  # in place of SQLite's own checkpoints
            self._all.add(connection)
            return connection

    def _take_back(self, connection: apsw.Connection) -> None:
        if connection.in_transaction:
            with forks.postponed():
                connection.execute("ROLLBACK")
        self._idle.append(connection)
        if self._closed:
            self.close_idle()

    def _connect(self) -> apsw.Connection:
        if not rekeying.is_marked(self.path):  # SQLite may miss the mark, if there is a WAL
            with suppress(apsw.NotADBError):
                return connect(self.path, self.key)
        retry_while_busy(lambda: rekeying.finish(self.path))  # a rewrite was cut short
        return connect(self.path, self.key)

    def _note_commit(self, _connection: apsw.Connection, _database: str, frames: int) -> int:
        self._wal_frames = frames
        return apsw.SQLITE_OK

    def _settle(self, connection: apsw.Connection) -> bool:
        """Checkpoint, and return whether the WAL now holds nothing that the file lacks."""
        with suppress(FileNotFoundError):
            if Path(connection.filename_wal).stat().st_size:
                try:
                    return self.is_ours and wiping.checkpoint(connection, self.key)
                except apsw.Error:
                    return False
        return True

    def _discard(self, connection: apsw.Connection, *, keep_wal: bool) -> None:
        self._all.discard(connection)
        connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int(keep_wal))
        connection.close()

    def _drop_inherited(self) -> None:
        """A child does not inherit file locks, but SQLite counts them as held until these close."""
        self._idle.clear()
        for connection in list(self._all):
            with suppress(apsw.ThreadingViolationError):
                if connection.txn_state() != apsw.SQLITE_TXN_WRITE:  # or we would roll it back
                    self._discard(connection, keep_wal=True)
        self._all.clear()

    def _require_open(self) -> None:
        if self._closed:
            raise StorageError("This Memory has been closed.")
