"""Takes the lines of forgotten items out of the linked files."""

from collections.abc import Collection, Mapping
from pathlib import Path

from wellkept.core.clock import Clock
from wellkept.core.erasure.plan import ErasurePlan
from wellkept.core.sync import ledger
from wellkept.core.sync.ledger import ATTEMPTS, Ledger
from wellkept.core.sync.matching import Matching, resembles, wordings
from wellkept.errors import InvalidInput
from wellkept.formats.markdown.folder import Disturbed, Folder
from wellkept.formats.markdown.page import Entry, MarkdownNote
from wellkept.formats.markdown.writing import revise
from wellkept.records import Fact, LogEntry
from wellkept.storage import Transaction, marks, synced
from wellkept.storage.marks import Mark


def notes_of(plan: ErasurePlan, clock: Clock) -> dict[int, MarkdownNote]:
    """The facts and log entries that a plan takes text from, by id, as they would be written."""
    losing = (
        each.before.as_item("", clock.now()) for each in plan.changes.values() if each.loses_text
    )
    return {i.id: ledger.note_of(i, clock) for i in losing if isinstance(i, Fact | LogEntry)}


def block_reimport(tx: Transaction, plan: ErasurePlan, clock: Clock) -> None:
    """Keep any sync from taking the old texts in again. What is left of one is written anew."""
    synced.drop_wordings(tx, [item.id for item in plan.reworded])
    lost = notes_of(plan, clock).values()
    marks.add(tx, (Mark(marks.LINE, each) for note in lost for each in wordings(note)))


def clean(
    tx: Transaction, clock: Clock, doomed: Mapping[int, MarkdownNote] | None, dry_run: bool
) -> tuple[tuple[str, ...], dict[Path, str]]:
    """Remove the lines of these items, or of all. Gives the files changed and those not."""
    files: set[str] = set()
    failures: dict[Path, str] = {}
    for linked in synced.folders(tx):
        store = Ledger(tx, linked.id, clock)
        cleaner = _Cleaner(Folder(linked.path), store, store.notes if doomed is None else doomed)
        cleaner.run(None if dry_run else tx)
        files |= cleaner.files
        failures |= cleaner.failures
    return tuple(sorted(files)), failures


class _Cleaner:
    """Takes some items' lines out of one folder, and changes nothing else on either side."""

    def __init__(self, folder: Folder, store: Ledger, doomed: Mapping[int, MarkdownNote]) -> None:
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
        edits = (ledger.words(entry.note) for entry in removed if entry in lines.edited)
        marks.add(tx, (Mark(marks.LINE, each) for each in edits))
        dead = {link.item for link in self._store.links} - self._store.items.keys()
        settled = dead - {link.item for link in lines.edited.values()}
        synced.delete_lines(tx, folder, name, [*self._doomed, *settled])
