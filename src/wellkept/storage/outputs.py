"""The rule for a file that the user names as output: it replaces only its own kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wellkept import atomic
from wellkept.errors import InvalidInput
from wellkept.storage.sqlite_connection import explained, first_bytes

COMPANIONS = ("-wal", "-shm", "-journal", "-rekey")  # a store's other files end in these
HEAD_BYTES = 200


@contextmanager
def writing(
    path: Path, kind: str, is_own: Callable[[bytes], bool] | None = None, *, nameless: bool = False
) -> Iterator[Path]:
    """Give a draft that becomes the file at `path`, as `atomic.replacing` does.

    A file that is there already is replaced only if it is empty or `is_own` accepts its first
    bytes. With no `is_own`, none is. `kind` names the output in errors.
    """
    real = path.resolve()

    def check(_draft: Path | None = None) -> None:
        for ending in COMPANIONS:
            if (store := Path(str(real).removesuffix(ending))) != real and store.is_file():
                raise InvalidInput(f"The name {path} is reserved for {store}. Choose another.")
        if not real.exists():
            return
        if is_own is None:
            raise InvalidInput(f"{path} already exists, and {kind} never replaces a file.")
        with explained(real, keyed=False):
            head = first_bytes(real, HEAD_BYTES)
        if head and not is_own(head):
            raise InvalidInput(f"{path} already exists and is not {kind}. It was not changed.")

    check()
    with atomic.replacing(real, nameless=nameless, check=check) as draft:
        yield draft
