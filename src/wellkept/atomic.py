"""Replaces a file in one step, so that it appears whole or not at all."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

DRAFT = ".wellkept-draft"
LOCK = "-lock"
ENDINGS = ("-journal", "-wal", "-shm", LOCK, "")  # of a draft's files, with those that SQLite adds
PRIVATE = 0o600
OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def replacing(
    path: Path,
    *,
    nameless: bool = False,
    keep_access: bool = False,
    check: Callable[[Path], None] = lambda draft: None,
) -> Iterator[Path]:
    """Give an empty draft to fill, which takes the place of `path` unless something is raised.

    Only its owner can read it, unless `keep_access` gives it the old file's permissions. `check`
    is called with the finished draft at the last moment, and may raise to keep the old file.

    What a killed process left is removed by the next call for the same folder. A `nameless` draft
    leaves nothing at all where the system has such files, but SQLite cannot open one.
    """
    remove_abandoned(path.parent)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}{DRAFT}")
    with ExitStack() as held:
        if nameless and (descriptor := _nameless_file(path.parent)) is not None:
            held.callback(os.close, descriptor)
            yield (unnamed := OPEN_FILES / str(descriptor))
            os.fsync(descriptor)
            held.enter_context(_claimed(draft))
            os.link(unnamed, draft, src_dir_fd=descriptor)  # so that it follows the symlink
        else:
            held.enter_context(_claimed(draft))
            draft.touch(PRIVATE, exist_ok=False)
            yield draft
            flush(draft)
        if keep_access and path.exists():
            _copy_access(path, draft)
        check(draft)
        draft.replace(path)
    flush(path.parent)


def drafts(folder: Path) -> list[Path]:
    """Return the drafts in a folder, whether they are being written or were left behind."""
    return list(folder.glob(f".*{DRAFT}"))


def remove_abandoned(folder: Path) -> None:
    """Remove the drafts that killed processes left in a folder."""
    for draft in drafts(folder):
        with suppress(OSError), _claimed(draft):  # releasing the claim removes the draft
            pass


def flush(path: Path) -> None:
    """Get a file, or a folder's list of names, onto the disk."""
    if path.is_dir() and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _claimed(draft: Path) -> Iterator[None]:
    """Lock a draft, and remove what is left of it afterwards. Raises if another writer has it."""
    from filelock import FileLock  # slow to import

    draft.parent.stat()  # or the lock would create a missing folder
    lock = FileLock(f"{draft}{LOCK}", mode=PRIVATE)
    lock.acquire(blocking=False)
    try:
        yield
    finally:
        lock.release()
        for ending in ENDINGS:
            Path(f"{draft}{ending}").unlink(missing_ok=True)


def _nameless_file(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and OPEN_FILES.is_dir():
        with suppress(OSError):  # not every file system has them
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, PRIVATE)
    return None


def _copy_access(old: Path, new: Path) -> None:
    status = old.stat()
    new.chmod(stat.S_IMODE(status.st_mode))
    if os.name == "posix" and os.geteuid() == 0:
        os.chown(new, status.st_uid, status.st_gid)
