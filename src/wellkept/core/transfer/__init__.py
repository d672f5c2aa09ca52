"""Moving memories in and out."""

import io
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from wellkept.core import checks
from wellkept.core.engine import Engine
from wellkept.core.transfer.reports import Imported
from wellkept.errors import InvalidInput
from wellkept.formats import native
from wellkept.search.index import Progress
from wellkept.storage.copies import written_whole

File = str | os.PathLike[str] | IO[str] | IO[bytes]
"""A path, or a file that is already open."""

NOT_FOR_IMPORT = {
    ".md": "To take in Markdown, sync the folder that holds MEMORY.md.",
    ".db": "To use a store or a backup, open it. To add it to this one, export it first.",
}


def export(engine: Engine, records: Iterator[dict[str, Any]], file: File) -> int:
    if engine.store.encrypted:
        warnings.warn("The store is encrypted, but this export is not.", stacklevel=3)
    count = 0
    with _opened_to_write(file, engine.store.location) as write:
        for record in records:
            write(native.line(record))
            count += record["type"] in checks.KINDS
    return count


def import_(
    engine: Engine,
    file: File,
    into: Mapping[str, str],
    thread: str | None,
    allow_secrets: bool,
    progress: Progress | None,
) -> Imported:
    """`into` holds the parts of a scope that take the place of those in the file."""
    from wellkept.core.transfer import importing
    from wellkept.core.transfer.reading import Reader

    if thread is None:
        thread = Path(file).stem if isinstance(file, str | os.PathLike) else "imported"
    with _opened_to_read(file, engine.store.location) as text:
        return importing.run(engine, Reader(engine, into, thread, allow_secrets), text, progress)


@contextmanager
def _opened_to_write(file: Any, store: str) -> Iterator[Callable[[str], object]]:
    with ExitStack() as opened:
        if isinstance(file, str | os.PathLike):
            path = _other_than(store, file)
            if path.is_file() or not path.exists():  # and not a pipe or a device
                path = opened.enter_context(written_whole(path.resolve(), nameless=True))
            file = opened.enter_context(path.open("wb"))
        yield file.write if hasattr(file, "encoding") else lambda line: file.write(line.encode())


@contextmanager
def _opened_to_read(file: Any, store: str) -> Iterator[IO[str]]:
    with ExitStack() as opened:
        if isinstance(file, str | os.PathLike):
            path = _other_than(store, file)
            if advice := NOT_FOR_IMPORT.get(path.suffix.lower()):
                raise InvalidInput(f"{path} is not JSON. {advice}")
            try:
                file = opened.enter_context(path.open("rb"))
            except OSError as error:
                raise InvalidInput(f"Cannot read {file}: {error.strerror}.") from error
        if not hasattr(file, "encoding"):
            file = io.TextIOWrapper(file, "utf-8-sig")
            opened.callback(file.detach)  # a file that the caller opened stays open
        yield file


def _other_than(store: str, file: str | os.PathLike[str]) -> Path:
    """Writing to the store's own file would destroy it, and even reading it drops its locks."""
    path = Path(file).expanduser()
    if str(path.resolve()) in {f"{Path(store).resolve()}{end}" for end in ("", "-wal", "-shm")}:
        raise InvalidInput(f"{path} is the store itself.")
    return path
