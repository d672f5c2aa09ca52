"""Backups and encryption: what is done to a store's file as a whole."""

import os
from pathlib import Path

from wellkept.core import checks
from wellkept.core.engine import Opened
from wellkept.errors import InvalidInput
from wellkept.storage.backups import back_up
from wellkept.storage.sqlite import SqliteStore


class Safekeeping(Opened):
    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the store as of one moment to a new SQLite file, while others go on using it.

        The backup of an encrypted store is encrypted with the same key.
        """
        back_up(self._engine.store, Path(path).expanduser())

    def encrypt(self, key: str) -> None:
        """Encrypt a plain SQLite store, which nothing else may have open. Safe to interrupt."""
        if self._engine.store.encrypted:
            raise InvalidInput("This store is already encrypted. To change its key, use rekey.")
        self._file().rekey(checks.text(key, "The encryption key"))

    def rekey(self, new_key: str) -> None:
        """Change the key of a store that nothing else has open. Safe to interrupt."""
        if not self._file().encrypted:
            raise InvalidInput("This store has no key yet. To give it one, use encrypt.")
        self._file().rekey(checks.text(new_key, "The new encryption key"))

    def _file(self) -> SqliteStore:
        if not isinstance(store := self._engine.store, SqliteStore):
            raise InvalidInput(
                "Encryption applies to SQLite only. For PostgreSQL, encrypt the server's disk."
            )
        return store
