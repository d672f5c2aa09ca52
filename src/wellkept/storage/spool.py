"""Holds an import on disk between its steps, so that its size is not bound by memory."""

import pickle
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from wellkept.storage.sqlite_connection import connect, explained

T = TypeVar("T")


@contextmanager
def spooled(values: Iterable[T]) -> Iterator[tuple[int, Iterator[T]]]:
    """Runs through `values` to the end, and then gives their number and them again.

    The file is encrypted with a key that is never stored, so even a crash leaves nothing readable.
    """
    with tempfile.TemporaryDirectory(prefix="wellkept-") as folder:
        (path := Path(folder, "import.db")).touch(mode=0o600)
        key = f"raw:{secrets.token_hex(32)}"  # random, so it needs no slow derivation
        with explained(path, True), closing(connect(path, key)) as spool:
            spool.pragma("journal_mode", "off")
            spool.execute("PRAGMA synchronous = OFF; CREATE TABLE spool (value BLOB)")
            spool.executemany("INSERT INTO spool VALUES (?)", ((pickle.dumps(v),) for v in values))
            kept = spool.execute("SELECT value FROM spool ORDER BY rowid")
            yield spool.total_changes(), (pickle.loads(value) for (value,) in kept)
