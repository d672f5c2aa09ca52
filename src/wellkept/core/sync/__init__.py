"""Keeps a Markdown folder and a scope in step."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from wellkept.core import checks
from wellkept.core.sync import ledger
from wellkept.core.sync.cleaning import Cleaning
from wellkept.core.sync.reports import Synced
from wellkept.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from wellkept.core.sync.workspace import Workspace

FolderPath = str | os.PathLike[str]


class Syncing(Cleaning):
    def sync(self, folder: FolderPath, *, dry_run: bool = False) -> Synced:
        """Bring a folder's `MEMORY.md` and daily logs into step with this scope, both ways.

        The folder stays linked, so that what is forgotten leaves its files too.
        """
        return self._workspace(folder).sync(dry_run=checks.flag(dry_run, "dry_run"))

    def watch(self, folder: FolderPath) -> Iterator[Synced]:
        """Sync now, and again whenever either side has changed, for as long as you iterate.

        After the first sync, trouble that may pass is reported in `skipped` instead of raised.
        """
        yield from self._workspace(folder).watch()

    def unlink(self, folder: FolderPath) -> None:
        """Stop keeping a folder in step. Its files stay as they are, whatever is forgotten."""
        root = _resolve(folder)
        with self._write() as tx:
            if not (linked := ledger.find_folder(tx, root)):
                raise NotFound(f"{root} is not linked to this scope.")
            tx.run("DELETE FROM synced_folders WHERE scope = :scope AND id = :id", id=linked["id"])

    def _workspace(self, folder: FolderPath) -> "Workspace":
        from wellkept.core.sync.workspace import Workspace

        return Workspace(self._engine, self._scope, _resolve(folder))


def _resolve(folder: FolderPath) -> Path:
    given = os.fspath(folder) if isinstance(folder, os.PathLike) else folder
    root = Path(os.path.realpath(Path(checks.text(given, "The folder's path")).expanduser()))
    if root.exists() and not root.is_dir():
        raise InvalidInput(f"{root} is a file. Give the folder that holds MEMORY.md.")
    return root
