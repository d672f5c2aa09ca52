"""One Markdown folder and the scope that it is kept in step with.

`matching` finds which line is which, `plan` decides what to do, and `outcome` does it. The store's
write lock is what keeps syncs and erasures apart: files are replaced only while it is held.
"""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path

from wellkept.core import checks
from wellkept.core.engine import Engine
from wellkept.core.facts import Facts
from wellkept.core.indexing import Prepared
from wellkept.core.log import Log
from wellkept.core.sync import ledger
from wellkept.core.sync.cleaner import ATTEMPTS
from wellkept.core.sync.ledger import Ledger
from wellkept.core.sync.outcome import Outcome
from wellkept.core.sync.plan import Plan
from wellkept.core.sync.reports import Synced, SyncNotice
from wellkept.core.versions import Draft
from wellkept.errors import Conflict, InvalidInput, NotFound, StoreUnavailable
from wellkept.formats.markdown.folder import Disturbed, Folder
from wellkept.formats.markdown.page import Note
from wellkept.records import Scope
from wellkept.storage import Transaction
from wellkept.storage.store import Row

POLL_SECONDS = 0.5


class Workspace(Facts, Log):
    def __init__(self, engine: Engine, scope: Scope, root: Path) -> None:
        super().__init__(engine, scope)
        self._files = Folder(root)

    def sync(self, *, dry_run: bool) -> Synced:
        if dry_run:
            return Outcome(self._look()).report(dry_run=True)
        self._warn_if_encrypted()
        return self._sync()

    def watch(self) -> Iterator[Synced]:
        self._warn_if_encrypted()
        yield (last := self._sync())
        synced: object = None
        previous: object = None
        while True:
            time.sleep(POLL_SECONDS)
            # An editor may save in several steps, so the files must first have come to rest.
            settled, previous = previous, self._files.fingerprint()
            if settled != previous:
                continue
            try:
                with self._read() as tx:
                    state = (settled, tx.scope, tx.revision)
                if state == synced:
                    continue
                report, synced = self._sync(), state
            except (InvalidInput, NotFound, StoreUnavailable, OSError) as error:
                report = Synced(skipped=(SyncNotice(".", None, str(error)),))
            if report.changed or report.conflicts or set(report.skipped) - set(last.skipped):
                yield report
            last = report

    def _sync(self) -> Synced:
        files, index = self._files, self._engine.index
        embedded: dict[tuple[str | None, str], Prepared] = {}
        failure = Disturbed(f"{files.root} keeps changing. Try again when it is at rest.")
        for _ in range(ATTEMPTS):
            plan = self._look()
            if plan.store.folder == ledger.NOWHERE:
                # On its own first: no line may be written in a folder that `forget` cannot find.
                files.root.mkdir(mode=0o700, parents=True, exist_ok=True)
                with self._write() as tx:
                    ledger.add_folder(tx, files.root)
            elif (outcome := Outcome(plan)).is_nothing():
                return outcome.report(dry_run=False)
            rows = {_indexed(draft): draft.row for draft in plan.incoming.values()}
            rows = {key: row for key, row in rows.items() if key not in embedded}
            embedded.update(zip(rows, index.prepare(list(rows.values())), strict=True))
            try:
                with self._write() as tx:
                    # Embedding takes a while, and either side may have moved on since.
                    plan = self._plan(tx)
                    wanted = {entry: _indexed(draft) for entry, draft in plan.incoming.items()}
                    if plan.store.folder == ledger.NOWHERE or {*wanted.values()} - embedded.keys():
                        continue
                    prepared = {entry: embedded[key] for entry, key in wanted.items()}
                    outcome = Outcome(plan)
                    outcome.apply(tx, files, index, prepared, self._now())
                return outcome.report(dry_run=False)
            except Disturbed as error:
                failure = error
        raise failure

    def _look(self) -> Plan:
        with self._read() as tx:
            return self._plan(tx)

    def _plan(self, tx: Transaction) -> Plan:
        files = self._files
        linked = ledger.find_folder(tx, files.root)
        if linked and linked["erasing"]:
            raise Conflict("This scope is being erased. If that was interrupted, erase it again.")
        if linked and not files.root.is_dir():
            raise NotFound(
                f"{files.root} is missing, and nothing was changed. "
                "If it is gone for good, create it again or unlink it."
            )
        store = Ledger(tx, linked["id"] if linked else ledger.NOWHERE, self._engine.clock)
        return Plan(files.read({link.file for link in store.links}), store, self._draft_of)

    def _draft_of(self, note: Note, old: Row | None) -> Draft:
        # A password may be known only by the label or heading in front of it.
        self._refuse_secrets({"text": checks.text(note.words), "section": note.section}, False)
        if note.at:
            about = {"section": note.section} if note.section else None
            return Draft(self._entry(note.text, at=note.at, source="markdown", metadata=about))
        draft = self._draft(note.text, key=note.label, section=note.section, source="markdown")
        if old is None:
            return draft
        kept = {column: old[column] for column in ("tags", "importance", "metadata")}
        return Draft(draft.row | kept, old["id"])

    def _warn_if_encrypted(self) -> None:
        if self._engine.store.encrypted:
            root = self._files.root
            message = f"The store is encrypted, but the Markdown in {root} is plain text."
            warnings.warn(message, stacklevel=4)


def _indexed(draft: Draft) -> tuple[str | None, str]:
    return draft.row.get("key"), draft.row["text"]
