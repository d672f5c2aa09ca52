"""Moving memories in and out."""

import io
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from wellkept.core import checks
from wellkept.core.engine import Engine, Scoped
from wellkept.core.indexing import Progress
from wellkept.core.transfer import exporting
from wellkept.core.transfer.reports import Imported
from wellkept.core.transfer.safekeeping import Safekeeping
from wellkept.errors import InvalidInput
from wellkept.formats import native
from wellkept.records import Scope
from wellkept.storage.copies import written_whole

File = str | os.PathLike[str] | IO[str] | IO[bytes]
"""A path, or a file that is already open."""

NOT_FOR_IMPORT = {
    ".md": "To take in Markdown, sync the folder that holds MEMORY.md.",
    ".db": "To use a store or a backup, open it. To add it to this one, export it first.",
}

IN_USE = """
    SELECT user_id, project, environment FROM scopes
    WHERE EXISTS (SELECT 1 FROM items WHERE items.scope = scopes.id)
       OR EXISTS (SELECT 1 FROM threads WHERE threads.scope = scopes.id)
"""


class Transfer(Scoped):
    def records(self) -> Iterator[dict[str, Any]]:
        """The records that `export` writes, read a page at a time from one snapshot."""
        with self._read() as tx:
            yield from exporting.records(tx, [self._scope], self._now())

    def export(self, file: File) -> int:
        """Write all that this scope holds as JSON Lines, and give the number of items."""
        return _export(self._engine, self.records(), file)

    def import_(
        self,
        file: File,
        *,
        thread: str | None = None,
        allow_secrets: bool = False,
        progress: Progress | None = None,
    ) -> Imported:
        """Take one user's export, or another tool's file, into this scope: all of it or none.

        What is already here is not added again, and secrets are skipped and reported. A transcript
        that names no thread goes into `thread`, or one named after the file.
        """
        return _import(self._engine, file, lambda _: self._scope, thread, allow_secrets, progress)


class StoreTransfer(Safekeeping):
    def export(self, file: File) -> int:
        """Write every scope, as of one moment, as JSON Lines. Gives the number of items."""

        def records() -> Iterator[dict[str, Any]]:
            with self._engine.store.read() as tx:
                names = sorted(tx.tuples(IN_USE))
                scopes, now = (Scope(*each) for each in names), self._engine.clock.now()
                yield from exporting.records(tx, scopes, now, last_id=tx.last_id())

        return _export(self._engine, records(), file)

    def import_(
        self,
        file: File,
        *,
        project: str | None = None,
        environment: str | None = None,
        thread: str | None = None,
        allow_secrets: bool = False,
        progress: Progress | None = None,
    ) -> Imported:
        """Like `User.import_`, but each record goes to the user that the file names, or "default".

        `project` and `environment` take the place of those in the file.
        """
        checks.optional_name(project, "project")
        checks.optional_name(environment, "environment")

        def place(scope: Scope) -> Scope:
            return Scope(scope.user, project or scope.project, environment or scope.environment)

        return _import(self._engine, file, place, thread, allow_secrets, progress)


def _export(engine: Engine, records: Iterator[dict[str, Any]], file: File) -> int:
    if engine.store.encrypted:
        warnings.warn("The store is encrypted, but this export is not.", stacklevel=3)
    count = 0
    with _writer(file, engine.store.location) as write:
        for record in records:
            write(native.line(record))
            count += record["type"] in checks.KINDS
    return count


def _import(
    engine: Engine,
    file: File,
    place: Callable[[Scope], Scope],
    thread: str | None,
    allow_secrets: bool,
    progress: Progress | None,
) -> Imported:
    from wellkept.core.transfer import importing
    from wellkept.core.transfer.arrivals import Intake

    if thread is None:
        thread = Path(file).stem if isinstance(file, str | os.PathLike) else "imported"
    with _reader(file, engine.store.location) as text:
        return importing.run(engine, Intake(engine, place, thread, allow_secrets), text, progress)


@contextmanager
def _writer(file: Any, store: str) -> Iterator[Callable[[str], object]]:
    with ExitStack() as opened:
        if isinstance(file, str | os.PathLike):
            path = _other_than(store, file)
            if path.is_file() or not path.exists():  # and not a pipe or a device
                path = opened.enter_context(written_whole(path.resolve()))
            file = opened.enter_context(path.open("wb"))
        yield file.write if hasattr(file, "encoding") else lambda line: file.write(line.encode())


@contextmanager
def _reader(file: Any, store: str) -> Iterator[IO[str]]:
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
