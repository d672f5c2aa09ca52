"""Forgetting reaches the linked files."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path

from wellkept.core.erasure import Erasure
from wellkept.core.sync import ledger
from wellkept.formats.markdown.page import Note
from wellkept.records import Fact, Forgotten, Item, LogEntry
from wellkept.storage import items


class Cleaning(Erasure):
    def forget(self, id: int, *, dry_run: bool = False) -> Forgotten:
        """Erase an item for good, and report all that went. A fact takes its history with it.

        Its lines leave the linked Markdown files. A file that is out of reach gives a warning,
        and loses them at its next sync.
        """
        from wellkept.core.sync.cleaner import clean
        from wellkept.core.sync.matching import wordings

        if not dry_run and self._is_linked():
            # Noted first, so that however far this gets, no line outlives the item for long.
            with self._write() as tx:
                doomed = self._notes(self._reach(tx, id))
                known = [(item, each) for item, note in doomed.items() for each in wordings(note)]
                ledger.add_wordings(tx, ledger.NOWHERE, known)
        forgotten = super().forget(id, dry_run=dry_run)
        if not ((doomed := self._notes(forgotten.items)) and self._is_linked()):
            return forgotten
        with self._read() if dry_run else self._write() as tx:
            files, failures = clean(tx, self._engine.clock, doomed, dry_run)
        _warn(failures, "Its next sync will remove what was forgotten.")
        return replace(forgotten, files=files, uncleaned=tuple(map(str, failures)))

    def erase(self, *, dry_run: bool = False) -> Forgotten:
        """Erase the whole scope for good, down to the user's id.

        Its lines leave the linked Markdown files, and the folders are unlinked. A file that is
        out of reach gives a warning, and keeps its lines.
        """
        from wellkept.core.sync.cleaner import clean

        if not self._is_linked():
            return super().erase(dry_run=dry_run)
        # The files go first, because afterwards the store will not know where they are.
        with self._read() if dry_run else self._write() as tx:
            files, failures = clean(tx, self._engine.clock, None, dry_run)
            if not dry_run:
                tx.run("UPDATE synced_folders SET erasing = 1 WHERE scope = :scope")
        erased = replace(
            super().erase(dry_run=dry_run), files=files, uncleaned=tuple(map(str, failures))
        )
        _warn(failures, "Delete its lines yourself, or a sync will take them in again.")
        return erased

    def _is_linked(self) -> bool:
        with self._read() as tx:
            return bool(ledger.folders(tx))

    def _notes(self, gone: Iterable[Item]) -> dict[int, Note]:
        clock = self._engine.clock
        return {
            item.id: ledger.note_of(asdict(item) | {"at": items.to_micros(item.at)}, clock)
            for item in gone
            if isinstance(item, Fact | LogEntry)
        }


def _warn(failures: Mapping[Path, str], advice: str) -> None:
    for path, why in failures.items():
        warnings.warn(f"{path} was not cleaned. {why.rstrip('.')}. {advice}", stacklevel=3)
