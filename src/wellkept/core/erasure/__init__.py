"""Erasure: an item goes with every version of it and everything made from it.

`forgetting` is `forget` itself. `targets` finds what goes whole, `plan` finds the traces of that in
a snapshot, and `turns` and `statement` decide which sentences tell it. `resembling` lists what
stays, `applying` writes a plan, and `linked` and `files` clean the linked Markdown.
"""

from collections.abc import Sequence
from dataclasses import replace

from wellkept.core import administration, checks, tombstones
from wellkept.core.engine import Engine, Scoped
from wellkept.core.erasure import linked, plan, report
from wellkept.core.erasure.applying import carry_out, follow
from wellkept.core.erasure.forgetting import forget as forget
from wellkept.core.erasure.plan import ErasurePlan
from wellkept.core.erasure.request import ErasureRequest
from wellkept.records import Forgotten, Message, Scope, Swept
from wellkept.storage import Transaction, documents, items, scopes, synced, threads


def erase(scoped: Scoped, dry_run: bool, *, everywhere: bool = False) -> Forgotten:
    """Erase a scope. Its files go first, because afterwards the store cannot find them.

    The marks of what was forgotten stay, unless the scope's owner is erased whole.
    """
    from wellkept.core.erasure import files

    dry_run = checks.flag(dry_run, "dry_run")
    keep_marks = not (everywhere or _is_all_of_its_owner(scoped))
    if not linked.has_folders(scoped):
        return erase_stored(scoped, dry_run, keep_marks)
    with scoped.read() if dry_run else scoped.write() as tx:
        cleaned, failures = files.clean(tx, scoped.clock, None, dry_run)
        if not dry_run:
            synced.mark_erasing(tx)
    erased = erase_stored(scoped, dry_run, keep_marks)
    linked.warn(failures, "Delete its lines yourself, or a sync will take them in again.")
    return replace(erased, files=cleaned, uncleaned=tuple(map(str, failures)))


def _is_all_of_its_owner(scoped: Scoped) -> bool:
    """Whether this is a shared scope, or the general memory of a person who has no other scope."""
    scope = scoped.scope
    with scoped.read() as tx:
        is_alone = scopes.of_user(tx, scope.user) == [scope]
    return bool(scope.shared) or (is_alone and scope == Scope(scope.user))


def erase_stored(scoped: Scoped, dry_run: bool, keep_marks: bool) -> Forgotten:
    with scoped.read() as tx:
        gone = items.fetch(tx, ids := scopes.item_ids(tx), scoped.now())
        summaries = sum(thread.summary is not None for thread in threads.every(tx))
        marks = tombstones.count(tx)
    request = ErasureRequest(set(ids), outdated=set(ids))
    elsewhere = follow(scoped.engine, [scoped.scope], request, dry_run=dry_run)
    if not dry_run:
        with scoped.erasing() as tx:
            if keep_marks:
                tombstones.delete_all_else(tx, scoped.scope)
            else:
                scopes.delete(tx)
            scoped.engine.last_used.drop(scoped.scope)
        elsewhere += follow(scoped.engine, [scoped.scope], request, again=True)
    whole = (scoped.scope,) * bool(gone)
    erased = Forgotten(tuple(gone), summaries, dry_run=dry_run, scopes=whole, elsewhere=elsewhere)
    return replace(erased, marks_kept=marks) if keep_marks else replace(erased, marks_dropped=marks)


def erase_everywhere(engine: Engine, user: str, dry_run: bool) -> Forgotten:
    """Erase a user's scopes in every project and environment."""
    dry_run = checks.flag(dry_run, "dry_run")
    own = administration.scopes_of(engine.store, user)
    reports = [erase(Scoped(engine, scope), dry_run, everywhere=True) for scope in own]
    return replace(report.joined(reports), dry_run=dry_run)


def delete_thread(scoped: Scoped, name: str, *, only_if_expired: bool = False) -> int:
    """Erase a thread and the recalled copies of its messages. Gives the number of messages."""

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, int]:
        spared = only_if_expired and threads.find(tx, name, scoped.now())
        thread = None if spared else threads.find(tx, name)
        made = plan.deleting(tx, [], [thread.id] if thread else [])
        return made, len(made.request.gone)

    return carry_out(scoped, planner, scoped.erasing)


def withdraw_thread(scoped: Scoped, name: str) -> None:
    """Make a thread private, and erase what other threads have recalled of it."""

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, None]:
        thread = threads.find(tx, name)
        return plan.withdrawing(tx, thread) if thread else plan.deleting(tx, []), None

    carry_out(scoped, planner, scoped.write)


def delete_documents(scoped: Scoped, keys: Sequence[str]) -> int:
    """Erase documents and their recalled copies. Gives the number there were."""

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, int]:
        ids = documents.with_keys(tx, keys)
        return plan.deleting(tx, ids), len(ids)

    return carry_out(scoped, planner, scoped.erasing)


def pop(scoped: Scoped, name: str) -> Message | None:
    """Erase a thread's newest message, and its recalled copies."""

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, Message | None]:
        thread = threads.find(tx, name, scoped.now())
        if not (thread and (last := next(threads.messages(tx, thread.id, back=True), None))):
            return plan.deleting(tx, []), None
        made = plan.deleting(tx, [last.id])
        made.read_thread(tx, thread.id)
        made.changes[last.id] = plan.ItemChange(last, None)
        return made, last.as_message(name)

    return carry_out(scoped, planner, scoped.erasing)


def sweep(engine: Engine) -> Swept:
    """Erase what has outlived its time to live, in every scope."""
    now = engine.clock.now()

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, tuple[int, int, int]]:
        ended, expired = threads.expired(tx, now), documents.expired(tx, now)
        made = plan.deleting(tx, expired, ended)
        return made, (len(ended), len(made.request.gone) - len(expired), len(expired))

    with engine.store.read() as tx:
        due = [Scoped(engine, scope) for scope in scopes.with_expired(tx, now)]
    # Clearing the disk covers the whole store, so it is done once, with the last scope.
    counts = [carry_out(s, planner, s.erasing if s is due[-1] else s.write) for s in due]
    return Swept(*map(sum, zip((0, 0, 0), *counts, strict=True)))
