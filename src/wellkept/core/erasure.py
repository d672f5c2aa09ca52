"""Forgetting: an item goes with every version of it and everything made from it."""

from wellkept.core import versions
from wellkept.core.recall import Recall
from wellkept.records import Fact, Forgotten
from wellkept.storage import Transaction, items


class Erasure(Recall):
    def forget(self, id: int, *, dry_run: bool = False) -> Forgotten:
        """Erase an item for good, and report all that went. A fact takes its history with it."""
        with self._read() if dry_run else self._erasing() as tx:
            ids = self._reach(tx, id)
            gone = items.fetch(tx, ids, self._now())
            if not dry_run:
                items.delete(tx, ids)
        return Forgotten(tuple(gone), dry_run=dry_run)

    def erase(self, *, dry_run: bool = False) -> Forgotten:
        """Erase the whole scope for good, down to the user's id."""
        with self._read() if dry_run else self._erasing() as tx:
            ids = tx.column("SELECT id FROM items WHERE scope = :scope ORDER BY id")
            gone = items.fetch(tx, ids, self._now())
            if not dry_run:
                tx.run("DELETE FROM scopes WHERE id = :scope")
                self._engine.references.drop(self._scope)
        return Forgotten(tuple(gone), dry_run=dry_run)

    def _reach(self, tx: Transaction, id: int) -> list[int]:
        if not isinstance(self._item(tx, id), Fact):
            return [id]
        history = versions.versions_of(tx, versions.fact_row(tx, id))
        # The same words may also lie in another fact's past, if they were retired and said again.
        echoes = [
            row
            for version in history
            for row in versions.same_text(tx, version)
            if row["until"] is not None
        ]
        return sorted({row["id"] for row in history + echoes})
