"""One Markdown folder and the scope that it is kept in step with.

`matching` finds which line is which, `plan` decides what to do, and `outcome` does it. The store's
write lock is what keeps syncs and erasures apart: files are replaced only while it is held.
"""

import platform
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from wellkept.core.caution import caution
from wellkept.core.engine import Scoped
from wellkept.core.sync.ledger import ATTEMPTS, Ledger
from wellkept.core.sync.outcome import Outcome
from wellkept.core.sync.plan import NOT_MEMORY, SyncPlan
from wellkept.core.sync.reports import Synced, SyncNotice
from wellkept.errors import Conflict, InvalidInput, NotFound, StoreUnavailable, using_files
from wellkept.formats.markdown.folder import Disturbed, Folder
from wellkept.search.analysis import Searchable
from wellkept.search.index import Prepared, searchable
from wellkept.storage import Transaction, facts, synced

POLL_SECONDS = 0.5


class Workspace:
    def __init__(self, scoped: Scoped, root: Path) -> None:
        self._scoped = scoped
        self._files = Folder(root)

    def sync(self, *, dry_run: bool) -> Synced:
        if not dry_run:
            self._warn_if_encrypted()
        with using_files(self._files.root):
            return Outcome(self._look()).report(dry_run=True) if dry_run else self._sync()

    def watch(self) -> Iterator[Synced]:
        self._warn_if_encrypted()
        with using_files(self._files.root):
            last = self._sync()
        yield last
        done: object = None
        previous: object = None
        while True:
            time.sleep(POLL_SECONDS)
            # An editor may save in several steps, so the files must first have come to rest.
            settled, previous = previous, self._files.fingerprint()
            if settled != previous:
                continue
            try:
                with self._scoped.read() as tx:
                    state = (settled, tx.scope, tx.revision, facts.waiting(tx, self._scoped.now()))
                if state == done:
                    continue
                report, done = self._sync(), state
            except (InvalidInput, NotFound, StoreUnavailable, OSError) as error:
                report = Synced(skipped=(SyncNotice(".", None, str(error)),))
            if report.changed or report.conflicts or set(report.skipped) - set(last.skipped):
                yield report
            last = report

    def _sync(self) -> Synced:
        files, index = self._files, self._scoped.index
        embedded: dict[Searchable, Prepared] = {}
        notices: tuple[SyncNotice, ...] = ()
        failure = Disturbed(f"{files.root} keeps changing. Try again when it is at rest.")
        for _ in range(ATTEMPTS):
            plan = self._look()
            if plan.store.folder == synced.NOWHERE:
                notices = tuple(SyncNotice(name, None, NOT_MEMORY) for name in plan.contents.others)
                # On its own first: no line may be written in a folder that `forget` cannot find.
                files.root.mkdir(mode=0o700, parents=True, exist_ok=True)
                with self._scoped.write() as tx:
                    synced.add_folder(tx, files.root)
            elif (outcome := Outcome(plan)).is_nothing():
                return outcome.report(dry_run=False)
            new = {searchable(draft.item): draft.item for draft in plan.incoming.values()}
            new = {key: item for key, item in new.items() if key not in embedded}
            embedded.update(zip(new, index.prepare(list(new.values())), strict=True))
            try:
                with self._scoped.write() as tx:
                    # Embedding takes a while, and either side may have moved on since.
                    plan = self._plan(tx)
                    wanted = {entry: searchable(d.item) for entry, d in plan.incoming.items()}
                    if plan.store.folder == synced.NOWHERE or {*wanted.values()} - embedded.keys():
                        continue
                    prepared = {entry: embedded[key] for entry, key in wanted.items()}
                    outcome = Outcome(plan)
                    outcome.apply(tx, files, index, prepared, self._scoped.now())
                    synced.set_place(tx, plan.store.folder, *self._place())
                report = outcome.report(dry_run=False)
                return replace(report, skipped=notices + report.skipped)
            except Disturbed as error:
                failure = error
        raise failure

    def _look(self) -> SyncPlan:
        with self._scoped.read() as tx:
            return self._plan(tx)

    def _plan(self, tx: Transaction) -> SyncPlan:
        files = self._files
        linked = synced.find_folder(tx, files.root)
        if linked and linked.erasing:
            raise Conflict("This scope is being erased. If that was interrupted, erase it again.")
        if linked and not files.root.is_dir():
            raise NotFound(
                f"{files.root} is missing, and nothing was changed. "
                "If it is gone for good, create it again or unlink it."
            )
        store = Ledger(tx, linked.id if linked else synced.NOWHERE, self._scoped.clock)
        plan = SyncPlan(files.read({link.file for link in store.links}), store, self._scoped.engine)
        if plan.ends_facts and synced.was_elsewhere(tx, store.folder, *self._place()):
            raise Conflict(
                f"{files.root} was last synced on another machine, and this folder would end facts "
                "that came from there. Nothing was changed. Give each machine's folder a path of "
                "its own, or unlink this one and sync it anew."
            )
        return plan

    def _place(self) -> tuple[str, int]:
        return platform.node(), self._files.root.stat().st_ino

    def _warn_if_encrypted(self) -> None:
        if self._scoped.engine.store.encrypted:
            root = self._files.root
            caution(f"The store is encrypted, but the Markdown in {root} is plain text.")
