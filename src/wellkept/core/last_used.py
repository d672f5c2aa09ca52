"""Notes when a search found a fact, without making the search wait for a write lock."""

from collections.abc import Collection

from wellkept import forks
from wellkept.errors import NotFound, StorageError
from wellkept.records import Scope
from wellkept.storage import Store, Transaction, facts

# Staleness is counted in days, so a fact that is found all day long is written about once.
PRECISION = 6 * 3600 * 10**6
SCOPES_PENDING = 1_000


class References:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = forks.Lock()
        self._pending: dict[Scope, dict[int, int]] = {}

    def note(self, tx: Transaction, scope: Scope, ids: Collection[int], now: int) -> None:
        """Keep in mind that these were found, until a `flush` gets through."""
        if due := facts.unreferenced(tx, ids, now - PRECISION):
            self._keep(scope, dict.fromkeys(due, now))

    def flush(self, scope: Scope | None = None, *, wait: bool = False) -> None:
        """Write what is pending for a scope, or for all. What cannot be written stays pending."""
        for each in list(self._pending) if scope is None else [scope]:
            with self._lock:
                found = self._pending.pop(each, None)
            if found and not self._write(each, found, wait):
                self._keep(each, found)

    def drop(self, scope: Scope) -> None:
        with self._lock:
            self._pending.pop(scope, None)

    def _keep(self, scope: Scope, found: dict[int, int]) -> None:
        with self._lock:
            if scope in self._pending or len(self._pending) < SCOPES_PENDING:
                self._pending.setdefault(scope, {}).update(found)

    def _write(self, scope: Scope, found: dict[int, int], wait: bool) -> bool:
        try:
            with self._store.write(scope, wait=wait) as tx:
                if not tx.revision:  # rolling back keeps an erased user's id from being stored anew
                    raise NotFound
                facts.mark_referenced(tx, found)
        except NotFound:
            pass
        except StorageError:  # a busy, full or read-only store must not fail a search
            return False
        return True
