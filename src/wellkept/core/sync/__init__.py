"""Keeps a Markdown folder and a scope in step."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from wellkept.core import checks
from wellkept.core.engine import Scoped
from wellkept.errors import InvalidInput, NotFound, using_files
from wellkept.storage import synced

if TYPE_CHECKING:
    from wellkept.core.sync.workspace import Workspace

FolderPath = str | os.PathLike[str]


def open_folder(scoped: Scoped, folder: FolderPath) -> "Workspace":
    from wellkept.core.sync.workspace import Workspace

    return Workspace(scoped, _resolve(folder))


def unlink(scoped: Scoped, folder: FolderPath) -> None:
    root = _resolve(folder)
    with scoped.write() as tx:
        if not (linked := synced.find_folder(tx, root)):
            raise NotFound(f"{root} is not linked to this scope.")
        synced.delete_folder(tx, linked.id)


def _resolve(folder: FolderPath) -> Path:
    given = os.fspath(folder) if isinstance(folder, os.PathLike) else folder
    root = Path(os.path.realpath(Path(checks.text(given, "The folder's path")).expanduser()))
    with using_files(root):
        if root.exists() and not root.is_dir():
            raise InvalidInput(f"{root} is a file. Give the folder that holds MEMORY.md.")
    return root
