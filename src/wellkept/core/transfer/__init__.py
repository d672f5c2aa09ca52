"""Moving memories in and out."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from wellkept.core import checks
from wellkept.core.caution import caution
from wellkept.core.engine import Engine
from wellkept.core.transfer.reports import Imported
from wellkept.core.transfer.tally import Options
from wellkept.errors import InvalidInput, using_files
from wellkept.formats import native
from wellkept.storage import outputs

__all__ = ["File", "Options", "export", "import_", "write"]

File = str | os.PathLike[str] | IO[str] | IO[bytes]
"""A path, or a file that is already open."""


def export(engine: Engine, records: Iterator[dict[str, Any]], file: File) -> int:
    if engine.store.encrypted:
        caution("The store is encrypted, but this export is not.")
    if isinstance(file, str | os.PathLike):
        file = _other_than(engine.store.location, file)
    return write(records, file)


def write(records: Iterator[dict[str, Any]], file: File) -> int:
    """Write an export, and give the number of items."""
    count = 0
    with _opened_to_write(file) as put:
        for record in records:
            put(native.line(record))
            count += record["type"] in checks.KINDS
    return count


def import_(engine: Engine, file: File, options: Options) -> Imported:
    from wellkept.core.transfer import sources

    if isinstance(file, str | os.PathLike):
        return sources.run(engine, _other_than(engine.store.location, file), options)
    return sources.run(engine, file, options)


@contextmanager
def _opened_to_write(file: Any) -> Iterator[Callable[[str], object]]:
    with ExitStack() as opened:
        if isinstance(file, str | os.PathLike):
            path = Path(file).expanduser()
            opened.enter_context(using_files(path))
            if path.is_file() or not path.exists():  # and not a pipe or a device
                draft = outputs.writing(path, "an export", native.begins_export, nameless=True)
                path = opened.enter_context(draft)
            file = opened.enter_context(path.open("wb"))
        yield file.write if hasattr(file, "encoding") else lambda line: file.write(line.encode())


def _other_than(store: str, file: str | os.PathLike[str]) -> Path:
    """Writing to the store's own file would destroy it, and even reading it drops its locks."""
    path = Path(file).expanduser()
    if str(path.resolve()) in {f"{Path(store).resolve()}{end}" for end in ("", "-wal", "-shm")}:
        raise InvalidInput(f"{path} is the store itself.")
    return path
