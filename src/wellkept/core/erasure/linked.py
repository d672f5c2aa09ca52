"""Takes an erasure to a scope's linked folders. `files` is imported only if it is needed."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from wellkept.core.caution import caution
from wellkept.core.clock import Clock
from wellkept.core.engine import Scoped
from wellkept.core.erasure.plan import ErasurePlan
from wellkept.records import Forgotten
from wellkept.storage import Transaction, synced


def has_folders(scoped: Scoped) -> bool:
    with scoped.read() as tx:
        return bool(synced.folders(tx))


def block_reimport(tx: Transaction, plan: ErasurePlan, clock: Clock) -> None:
    # A log entry's line is known by its time too, even in a folder that is linked later.
    if synced.folders(tx) or any(each.before.kind == "log" for each in plan.changes.values()):
        from wellkept.core.erasure import files

        files.block_reimport(tx, plan, clock)


def clean(scoped: Scoped, plan: ErasurePlan, report: Forgotten, dry_run: bool) -> Forgotten:
    """Remove the lines of what a plan takes, and return its report with the files added."""
    if plan.is_empty or not has_folders(scoped):
        return report
    from wellkept.core.erasure import files

    if not (doomed := files.notes_of(plan, scoped.clock)):
        return report
    with scoped.read() if dry_run else scoped.write() as tx:
        cleaned, failures = files.clean(tx, scoped.clock, doomed, dry_run)
    warn(failures, "Its next sync will remove what was forgotten.")
    return replace(report, files=cleaned, uncleaned=tuple(map(str, failures)))


def warn(failures: Mapping[Path, str], advice: str) -> None:
    for path, why in failures.items():
        caution(f"{path} was not cleaned. {why.rstrip('.')}. {advice}")
