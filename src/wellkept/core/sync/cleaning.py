"""Forgetting reaches the linked files."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path

from wellkept.core.erasure import Erasure
from wellkept.core.sync import ledger
from wellkept.core.sync.ledger import Ledger
from wellkept.core.sync.matching import Matching, resembles, wordings
from wellkept.errors import InvalidInput
from wellkept.formats.markdown.folder import Disturbed, Folder
from wellkept.formats.markdown.page import Entry, Note
from wellkept.formats.markdown.writing import revise
from wellkept.records import Fact, Forgotten, Item, LogEntry
from wellkept.storage import Transaction, items

ATTEMPTS = 10


class Cleaning(Erasure):
    def forget(self, id: int, *, dry_run: bool = False) -> Forgotten:
        """Erase an item for good, and report all that went. A fact takes its history with it.

        Its lines leave the linked Markdown files. A file that is out of reach gives a warning,
        and loses them at its next sync.
        """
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
            files, failures = self._clean(tx, doomed, dry_run)
        _warn(failures, "Its next sync will remove what was forgotten.")
        return replace(forgotten, files=files, uncleaned=tuple(map(str, failures)))

    def erase(self, *, dry_run: bool = False) -> Forgotten:
        """Erase the whole scope for good, down to the user's id.

        Its lines leave the linked Markdown files, and the folders are unlinked. A file that is
        out of reach gives a warning, and keeps its lines.
        """
        if not self._is_linked():
            return super().erase(dry_run=dry_run)
        # The files go first, because afterwards the store will not know where they are.
        with self._read() if dry_run else self._write() as tx:
            files, failures = self._clean(tx, None, dry_run)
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

    def _clean(
        self, tx: Transaction, doomed: Mapping[int, Note] | None, dry_run: bool
    ) -> tuple[tuple[str, ...], dict[Path, str]]:
        """Remove the lines of these items, or of all. Gives the files changed and those not."""
        files: set[str] = set()
        failures: dict[Path, str] = {}
        for linked in ledger.folders(tx):
            store = Ledger(tx, linked["id"], self._engine.clock)
            cleaner = _Cleaner(
                Folder(Path(linked["path"])), store, store.notes if doomed is None else doomed
            )
            cleaner.run(None if dry_run else tx)
            files |= cleaner.files
            failures |= cleaner.failures
        return tuple(sorted(files)), failures


class _Cleaner:
    """Takes some items' lines out of one folder, and changes nothing else on either side."""

    def __init__(self, folder: Folder, store: Ledger, doomed: Mapping[int, Note]) -> None:
        self._folder, self._store, self._doomed = folder, store, doomed
        self.files: set[str] = set()
        self.failures: dict[Path, str] = {}

    def run(self, tx: Transaction | None) -> None:
        """With no transaction, it is a dry run."""
        root = self._folder.root
        for _ in range(ATTEMPTS):
            self.failures = {}
            try:
                if not root.is_dir():
                    raise InvalidInput("The folder is missing")
                if self._try(tx):
                    return
            except (OSError, InvalidInput) as error:
                self.failures[root] = str(error)
                return

    def _try(self, tx: Transaction | None) -> bool:
        """Whether it got through without a file changing under it."""
        folder, store = self._folder, self._store
        linked = {link.file for link in store.links}
        contents = folder.read(linked)
        self.failures = {
            folder.root / name: why for name, why in contents.unread.items() if name in linked
        }
        lines = Matching(contents, store, self._doomed)
        going = self._going(lines)
        stale = {link.file for link in store.links if link.item in self._doomed}
        if tx:
            folder.discard_drafts()
        undisturbed = True
        for name, page in contents.pages.items():
            removed = {entry: None for entry in page.entries if entry in going}
            try:
                if removed and tx:
                    folder.write(name, page.text, revise(page, removed, []).page.text)
            except (OSError, InvalidInput) as error:
                self.failures[folder.root / name] = str(error)
                undisturbed &= not isinstance(error, Disturbed)
                continue
            if removed:
                self.files.add(str(folder.root / name))
            if tx and (removed or name in stale):
                self._unlink(tx, name, removed, lines)
        return undisturbed

    def _going(self, lines: Matching) -> set[Entry]:
        doomed = self._doomed
        return {
            *lines.forgotten,
            *(entry for entry, link in lines.same.items() if link.item in doomed),
            *(entry for entry, id in lines.known.items() if id in doomed),
            *(
                entry
                for entry, link in lines.edited.items()
                if link.item in doomed and resembles(entry.note, doomed[link.item])
            ),
        }

    def _unlink(
        self, tx: Transaction, name: str, removed: Collection[Entry], lines: Matching
    ) -> None:
        """Drop a clean file's links to what is gone, and bar the edited wordings too."""
        folder = self._store.folder
        edits = [(lines.edited[e].item, ledger.words(e.note)) for e in removed if e in lines.edited]
        ledger.add_wordings(tx, folder, edits)
        dead = {link.item for link in self._store.links} - self._store.rows.keys()
        tx.run(
            "DELETE FROM synced_lines "
            "WHERE scope = :scope AND folder = :folder AND file = :file AND item IN :ids",
            folder=folder,
            file=name,
            ids=[*self._doomed, *(dead - {link.item for link in lines.edited.values()})],
        )


def _warn(failures: Mapping[Path, str], advice: str) -> None:
    for path, why in failures.items():
        warnings.warn(f"{path} was not cleaned. {why.rstrip('.')}. {advice}", stacklevel=3)
