"""Files that appear whole or not at all, and that only their owner can read."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import apsw

from wellkept.errors import StorageError


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives an empty file to fill, which takes the place of `path` if all goes well."""
    try:
        with tempfile.TemporaryDirectory(".partial", f"{path.name}.", path.parent) as folder:
            partial = Path(folder, path.name)
            partial.touch(mode=0o600)
            yield partial
            flush(partial)
            partial.replace(path)
        flush(path.parent)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error


def flush(path: Path) -> None:
    """Get a file, or a folder's list of names, onto the disk."""
    if path.is_dir() and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def copy_sqlite(connection: apsw.Connection, empty: Path, key: str | None) -> None:
    """Write one snapshot of the live rows into an empty file, encrypted if there is a key."""
    keyed = "" if key is None else f"?key={quote(key, safe='')}"
    connection.execute("VACUUM INTO ?", (empty.absolute().as_uri() + keyed,))
