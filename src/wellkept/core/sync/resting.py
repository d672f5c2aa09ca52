"""Knows that a sync has nothing to do without parsing a file or reading an item."""

import json
from contextlib import suppress
from dataclasses import astuple

from wellkept.core.engine import Scoped
from wellkept.core.sync.outcome import Outcome
from wellkept.core.sync.plan import Plan
from wellkept.core.sync.reports import Synced, SyncNotice
from wellkept.errors import StoreUnavailable
from wellkept.formats.markdown.folder import Folder
from wellkept.storage import facts, synced


def note(scoped: Scoped, plan: Plan) -> None:
    """Record how both sides stand, if a plan found them in step and the store is not busy."""
    if not (outcome := Outcome(plan)).is_nothing():
        return
    report = outcome.report(dry_run=False)
    state = {
        "store": _conditions(scoped, plan.store.revision, plan.store.waiting),
        "names": plan.contents.looked_for,
        "digest": plan.contents.digest,
        "notices": [[*map(astuple, each)] for each in (report.conflicts, report.skipped)],
    }
    with suppress(StoreUnavailable), scoped.engine.store.write(scoped.scope, wait=False) as tx:
        synced.set_at_rest(tx, plan.store.folder, json.dumps(state))


def report(scoped: Scoped, files: Folder) -> Synced | None:
    """Return the report of the last sync that had nothing to do, if nothing has changed since."""
    with scoped.read() as tx:
        state = json.loads(synced.at_rest(tx, files.root) or "{}")
        if state.get("store") != _conditions(scoped, tx.revision, facts.waiting(tx, scoped.now())):
            return None
    if state["digest"] != files.digest(state["names"]):
        return None
    conflicts, skipped = (tuple(SyncNotice(*n) for n in each) for each in state["notices"])
    return Synced(conflicts=conflicts, skipped=skipped)


def _conditions(scoped: Scoped, revision: int, waiting: tuple[set[int], ...]) -> list[object]:
    """What a sync depends on in the store. Facts begin and end on their dates with no write."""
    return [revision, *map(len, waiting), str(scoped.clock.timezone), scoped.engine.allow_secrets]
