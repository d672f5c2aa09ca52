"""Puts a backup in the place of a SQLite store, which may be damaged or missing.

The store is overwritten in the steps of `rekeying`, so a crash leaves either it or the backup.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import apsw

from wellkept.errors import InvalidInput, StorageError, WrongKey, using_files
from wellkept.storage import rekeying
from wellkept.storage.migrations import is_behind
from wellkept.storage.sqlite import APPLICATION_ID, create_private
from wellkept.storage.sqlite_connection import SqliteTransaction, explained, first_bytes
from wellkept.storage.sqlite_pool import Pool, once_unused

PLAIN_HEADER = b"SQLite format 3\0"
ID_IN_HEADER = slice(68, 72)


def restore(
    backup: Path,
    path: Path,
    key: str | None,
    backup_key: str | None,
    confirm: Callable[[str], object] | None,
) -> None:
    """Replace the store at `path`. It ends up under `key`, whichever key the backup has."""
    with using_files(path):
        if not backup.is_file():
            raise InvalidInput(f"There is no file {backup}.")
        if path.exists() and path.samefile(backup):
            raise InvalidInput(f"{backup} is the store itself.")
        with _sound_backup(backup, [backup_key or key, None]) as source:
            create_private(path)
            with explained(path, key is not None):
                _require_store(path, key)
                if confirm and path.stat().st_size:
                    confirm(str(path))
                once_unused(path, lambda: rekeying.replace(path, source, key))


@contextmanager
def _sound_backup(backup: Path, keys: Sequence[str | None]) -> Iterator[apsw.Connection]:
    """Open a backup with the first key that fits, and check all of it."""
    for key in dict.fromkeys(keys):
        with ExitStack() as opened:
            try:
                pool = opened.enter_context(closing(Pool(backup.absolute(), key)))
                connection = opened.enter_context(pool.lend())
                _require_sound(SqliteTransaction(connection), backup)
            except StorageError as error:
                if isinstance(error, WrongKey):
                    continue
                if isinstance(error.__cause__, apsw.CorruptError | apsw.IOError):
                    raise _damaged(backup) from error
                raise
            yield connection
            return
    raise WrongKey(
        f"{backup} is not a backup, or has another encryption key. If so, set "
        "WELLKEPT_BACKUP_ENCRYPTION_KEY to that key. To read an export, use import."
    )


def _require_sound(tx: SqliteTransaction, backup: Path) -> None:
    try:
        if tx.value("PRAGMA application_id") != APPLICATION_ID:
            raise InvalidInput(f"{backup} is not a backup of a wellkept store.")
        if tx.value("PRAGMA integrity_check(1)") != "ok":
            raise _damaged(backup)
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise _damaged(backup) from error
    is_behind(int(tx.setting("format") or 0))  # refuses a newer format


def _damaged(backup: Path) -> InvalidInput:
    return InvalidInput(f"{backup} is damaged, so nothing was restored. Try another backup.")


def _require_store(path: Path, key: str | None) -> None:
    """Refuse to replace a file that is neither empty nor a store that this key is for."""
    head = first_bytes(path, ID_IN_HEADER.stop)
    marked = head.startswith(PLAIN_HEADER) and int.from_bytes(head[ID_IN_HEADER]) == APPLICATION_ID
    if not head or marked:
        return
    # An encrypted store's header says nothing, and a new store's may still be in the WAL.
    try:
        with suppress(WrongKey), closing(Pool(path, key)) as pool, pool.lend() as connection:
            if connection.pragma("application_id") == APPLICATION_ID:
                return
    except StorageError as error:
        if not isinstance(error.__cause__, apsw.CorruptError):
            raise
    raise InvalidInput(
        f"{path} does not open as a wellkept store, so it was not replaced. If it is encrypted, "
        "set WELLKEPT_ENCRYPTION_KEY. If it is damaged, move it away with its -wal file first."
    )
