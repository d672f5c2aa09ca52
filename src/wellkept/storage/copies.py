"""Files that appear whole or not at all, and that only their owner can read."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import apsw

from wellkept.errors import StorageError

PARTIAL = ".partial"
SQLITE_ENDINGS = ("", "-journal", "-wal", "-shm")
OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def written_whole(path: Path, *, nameless: bool = False) -> Iterator[Path]:
    """Give an empty file to fill, which takes the place of `path` if all goes well.

    What a killed process left is removed by the next call for the same folder. A `nameless` file
    leaves nothing at all where the system has such files, but SQLite cannot open one.
    """
    try:
        _remove_leftovers(path.parent)
        with ExitStack() as held:
            if nameless and (descriptor := _nameless_file(path.parent)) is not None:
                held.callback(os.close, descriptor)
                yield (unnamed := OPEN_FILES / str(descriptor))
                os.fsync(descriptor)
                partial = held.enter_context(_partial(path))
                os.link(unnamed, partial, src_dir_fd=descriptor)  # so that it follows the symlink
            else:
                partial = held.enter_context(_partial(path))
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


def _nameless_file(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and OPEN_FILES.is_dir():
        with suppress(OSError):  # not every file system has them
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return None


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    """Give a path in a private folder beside `path`, which is locked while this process lives."""
    temporary = tempfile.TemporaryDirectory(PARTIAL, f"{path.name}.", path.parent)
    with temporary as folder, _locked(Path(folder)):
        yield Path(folder, path.name)


def _remove_leftovers(parent: Path) -> None:
    for folder in parent.glob(f"*.????????{PARTIAL}"):
        name = folder.name.rsplit(".", 2)[0]
        with suppress(OSError):
            # An empty one may be about to be locked, and one with other files is not ours.
            files = {file.name for file in folder.iterdir()}
            if name in files and files <= {name + ending for ending in SQLITE_ENDINGS}:
                with _locked(folder) as abandoned:
                    if abandoned:
                        shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Try to lock a folder, and give whether that worked."""
    if sys.platform == "win32":  # where a file that is being written cannot be removed anyway
        yield True
        return
    import fcntl

    descriptor, locked = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked = True
        yield locked
    finally:
        os.close(descriptor)
