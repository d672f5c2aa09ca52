"""Every error that wellkept raises on purpose."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime


class WellkeptError(Exception):
    """The base of all errors here. The message is written for the person who will read it."""


class InvalidInput(WellkeptError, ValueError):
    """An argument or a file is malformed or past a limit. Nothing was written."""


class SecretRefused(InvalidInput):
    """The text holds a credential. The message names its kind and never repeats it."""


class Conflict(InvalidInput):
    """The request is well formed, but what it refers to has changed since."""


class StorageLimit(InvalidInput):
    """The write would take a user past `max_user_bytes`."""


class LocalOnly(InvalidInput):
    """This needs the store itself, and cannot be done through a server."""


class Forbidden(WellkeptError):
    """The API key does not allow this."""


class OutOfDate(Conflict):
    """The facts with these `ids` have changed or gone since the caller saw them."""

    def __init__(self, message: str, ids: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.ids = tuple(ids)


class SideEffects(Conflict):
    """A write would change facts that the caller has not seen.

    `ends` has their ids, each with the `until` that the write would leave it.
    """

    def __init__(self, message: str, ends: Mapping[int, datetime | None] | None = None) -> None:
        super().__init__(message)
        self.ends = dict(ends or {})


class NotFound(WellkeptError, LookupError):
    """Nothing in this scope has that id. Another scope's id gives the same answer."""


class StorageError(WellkeptError):
    """The store cannot be opened, read or written."""


class StoreUnavailable(StorageError):
    """The store is busy or out of reach for now. The same call may succeed later."""


class FileError(StorageError, OSError):
    """A file beside the store cannot be read or written."""


class WrongKey(StorageError):
    """The encryption key or the API key is missing, or does not open this store."""


class EmbedderMismatch(WellkeptError):
    """The store was indexed by another embedder, and needs `wellkept reindex`."""


class ModelError(WellkeptError):
    """An embedder or a language model could not be loaded, or its call failed."""


class MissingExtra(WellkeptError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap optional imports, so that a missing one names the extra that brings it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f"In a checkout of wellkept, run: pip install '.[{extra}]'"
        ) from error


@contextmanager
def using_files(place: object) -> Iterator[None]:
    """Wrap work on a file or a folder, so that a full disk or a lack of permission is our error."""
    try:
        yield
    except OSError as error:
        failure = FileError(f"Cannot use {place}: {(error.strerror or str(error)).rstrip('.')}.")
        failure.errno = error.errno
        raise failure from error
