"""A limit on what one user may store."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from wellkept.core.engine import Engine, Scoped
from wellkept.errors import StorageLimit
from wellkept.records import Scope
from wellkept.storage import Store, Transaction, sizes


def limited(engine: Engine, scope: Scope, most: int | None) -> Scoped:
    """A scope whose owner may hold `most` bytes, or with None any amount."""
    if most is not None:
        engine = replace(engine, store=_LimitedStore(engine.store, scope, most))
    return Scoped(engine, scope)


class _LimitedStore:
    """Rolls back a write that leaves one owner with more than before, and more than the limit.

    So whoever is over the limit can still retire, shorten and forget.
    """

    def __init__(self, store: Store, owner: Scope, most: int) -> None:
        self.location, self.encrypted = store.location, store.encrypted
        self.check, self.close = store.check, store.close
        self._store, self._owner, self._most = store, owner, most

    def read(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return self._store.read(scope)

    def erasing(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return self._store.erasing(scope)

    @contextmanager
    def write(self, scope: Scope | None = None, *, wait: bool = True) -> Iterator[Transaction]:
        with self._store.write(scope, wait=wait) as tx:
            before = sizes.of_owner(tx, self._owner)
            yield tx
            if (after := sizes.of_owner(tx, self._owner)) > max(before, self._most):
                raise StorageLimit(
                    f"This memory is full: it holds {before:,} bytes of the {self._most:,} "
                    f"allowed, and this write needs {after - before:,} more. "
                    "Forget something, or delete a thread, to make room."
                )
