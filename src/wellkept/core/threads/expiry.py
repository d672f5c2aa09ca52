"""Erases what has outlived its time to live."""

from wellkept.core.engine import Opened
from wellkept.core.threads import traces
from wellkept.records import Scope, Swept
from wellkept.storage import items
from wellkept.storage.threads import EXPIRED

THREADS = f"FROM threads WHERE {EXPIRED}"
DOCUMENTS = "FROM items WHERE kind = 'document' AND until <= :now"
SCOPES_DUE = f"""
    SELECT user_id, project, environment FROM scopes
    WHERE EXISTS (SELECT 1 {THREADS} AND scope = scopes.id)
       OR EXISTS (SELECT 1 {DOCUMENTS} AND scope = scopes.id)
"""


class Sweeping(Opened):
    def sweep(self) -> Swept:
        """Erase the expired threads and documents of every scope. Promoted facts stay."""
        store, now = self._engine.store, self._engine.clock.now()
        with store.read() as tx:
            due = [Scope(*row) for row in tx.tuples(SCOPES_DUE, now=now)]
        threads = messages = documents = 0
        for scope in due:
            # Clearing the disk covers the whole store, so it is done once, with the last scope.
            with (store.erasing if scope is due[-1] else store.write)(scope) as tx:
                expired = tx.column(f"SELECT id {THREADS} AND scope = :scope", now=now)
                threads += len(expired)
                messages += traces.delete_threads(tx, expired)
                expired = tx.column(f"SELECT id {DOCUMENTS} AND scope = :scope", now=now)
                documents += len(expired)
                items.delete(tx, expired)
                traces.delete_copies(tx, expired)
        return Swept(threads, messages, documents)
