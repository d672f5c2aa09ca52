"""Erasure: an item goes with every version of it and everything made from it.

`targets` finds what goes whole, `plan` finds the traces of that in a snapshot, and `turns` and
`statement` decide which sentences tell it. `resembling` lists what stays, and `files` cleans the
linked Markdown. `_follow` takes an erasure into the other scopes that have recalled from this one.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from wellkept import secrets
from wellkept.core import administration, checks, tombstones
from wellkept.core.engine import Engine, Scoped
from wellkept.core.erasure import plan, report, resembling, targets
from wellkept.core.erasure.plan import ErasurePlan
from wellkept.core.erasure.turns import ErasureRequest
from wellkept.errors import InvalidInput, WellkeptError
from wellkept.models.embedders import encode
from wellkept.records import Forgotten, Message, Swept
from wellkept.storage import Transaction, documents, items, scopes, synced, threads

T = TypeVar("T")
Planner = Callable[[Transaction, bool], tuple[ErasurePlan, T]]
"""Gives a plan and what to return for it. It is told whether it holds the write lock."""
Write = Callable[[], AbstractContextManager[Transaction]]
Step = Callable[[Transaction, ErasurePlan], None]

ATTEMPTS = 5  # to plan without the write lock, while others change what the plan rests on


def forget(
    scoped: Scoped, ids: Iterable[int], also: Iterable[int], keep: Iterable[int], dry_run: bool
) -> Forgotten:
    """Erase items from the store, and then from the linked files."""
    from wellkept.core.erasure import files

    dry_run = checks.flag(dry_run, "dry_run")
    named, picked, kept = _ids(ids, "ids"), _ids(also, "also"), set(_ids(keep, "keep"))
    if both := kept.intersection(named + picked):
        raise InvalidInput(f"{min(both)} cannot be both forgotten and kept.")

    def planner(tx: Transaction, locked: bool) -> tuple[ErasurePlan, Forgotten]:
        closeness = None if locked else partial(_closeness, scoped)
        made = plan.make(tx, targets.request(scoped, tx, named, picked, kept, closeness))
        hits = resembling.find(tx, made, scoped.now())
        return made, report.of(tx, made, hits, scoped.now())

    def block_reimport(tx: Transaction, made: ErasurePlan) -> None:
        """Keep the texts from coming back by an import or a sync, even if this call ends here."""
        tombstones.record(tx, made.lost_texts(), scoped.now())
        if synced.folders(tx):
            files.block_reimport(tx, made, scoped.clock)

    if dry_run:
        made, forgotten = _draft(scoped, planner)
        elsewhere = _follow(scoped, made.request, dry_run=True)
    else:
        made, forgotten, elsewhere = _carry_out(scoped, planner, scoped.erasing, block_reimport)
        if reworded := [item.id for item in made.reworded]:
            with suppress(WellkeptError):  # their vectors then stay owed
                scoped.index.complete(scoped.scope, reworded)
    if (doomed := files.notes_of(made, scoped.clock)) and _is_linked(scoped):
        with scoped.read() if dry_run else scoped.write() as tx:
            cleaned, failures = files.clean(tx, scoped.clock, doomed, dry_run)
        _warn(failures, "Its next sync will remove what was forgotten.")
        forgotten = replace(forgotten, files=cleaned, uncleaned=tuple(map(str, failures)))
    return replace(forgotten, dry_run=dry_run, elsewhere=elsewhere)


def erase(scoped: Scoped, dry_run: bool) -> Forgotten:
    """Erase a scope. Its files go first, because afterwards the store cannot find them."""
    from wellkept.core.erasure import files

    dry_run = checks.flag(dry_run, "dry_run")
    if not _is_linked(scoped):
        return erase_stored(scoped, dry_run)
    with scoped.read() if dry_run else scoped.write() as tx:
        cleaned, failures = files.clean(tx, scoped.clock, None, dry_run)
        if not dry_run:
            synced.mark_erasing(tx)
    erased = erase_stored(scoped, dry_run)
    _warn(failures, "Delete its lines yourself, or a sync will take them in again.")
    return replace(erased, files=cleaned, uncleaned=tuple(map(str, failures)))


def erase_stored(scoped: Scoped, dry_run: bool) -> Forgotten:
    with scoped.read() as tx:
        gone = items.fetch(tx, ids := scopes.item_ids(tx), scoped.now())
        summaries = sum(thread.summary is not None for thread in threads.every(tx))
    request = ErasureRequest(set(ids), outdated=set(ids))
    elsewhere = _follow(scoped, request, dry_run=dry_run)
    if not dry_run:
        with scoped.erasing() as tx:
            scopes.delete(tx)
            scoped.engine.last_used.drop(scoped.scope)
        elsewhere += _follow(scoped, request, wipe=True)
    whole = (scoped.scope,) * bool(gone)
    return Forgotten(tuple(gone), summaries, dry_run=dry_run, scopes=whole, elsewhere=elsewhere)


def erase_everywhere(engine: Engine, user: str, dry_run: bool) -> Forgotten:
    """Erase a user's scopes in every project and environment."""
    dry_run = checks.flag(dry_run, "dry_run")
    own = administration.scopes_of(engine.store, user)
    reports = [erase(Scoped(engine, scope), dry_run) for scope in own]
    return Forgotten(
        tuple(item for each in reports for item in each.items),
        summaries=sum(each.summaries for each in reports),
        files=tuple(file for each in reports for file in each.files),
        dry_run=dry_run,
        uncleaned=tuple(file for each in reports for file in each.uncleaned),
        scopes=tuple(scope for each in reports for scope in each.scopes),
    )


def delete_thread(scoped: Scoped, name: str, *, only_if_expired: bool = False) -> int:
    """Erase a thread and the recalled copies of its messages. Gives the number of messages."""

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, int]:
        spared = only_if_expired and threads.find(tx, name, scoped.now())
        thread = None if spared else threads.find(tx, name)
        made = plan.deleting(tx, [], [thread.id] if thread else [])
        return made, len(made.request.gone)

    return _carry_out(scoped, planner, scoped.erasing)[1]


def withdraw_thread(scoped: Scoped, name: str) -> None:
    """Make a thread private, and erase what other threads have recalled of it."""

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, None]:
        thread = threads.find(tx, name)
        return plan.withdrawing(tx, thread) if thread else plan.deleting(tx, []), None

    _carry_out(scoped, planner, scoped.write)


def delete_documents(scoped: Scoped, keys: Sequence[str]) -> int:
    """Erase documents and their recalled copies. Gives the number there were."""

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, int]:
        ids = documents.with_keys(tx, keys)
        return plan.deleting(tx, ids), len(ids)

    return _carry_out(scoped, planner, scoped.erasing)[1]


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

    return _carry_out(scoped, planner, scoped.erasing)[1]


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
    counts = [_carry_out(s, planner, s.erasing if s is due[-1] else s.write)[1] for s in due]
    return Swept(*map(sum, zip((0, 0, 0), *counts, strict=True)))


def _carry_out(
    scoped: Scoped, planner: Planner[T], write: Write, then: Step | None = None
) -> tuple[ErasurePlan, T, int]:
    """Erase here and in other scopes. Also gives the number of messages that changed in those.

    They are cleaned first, so that an erasure that is cut short can be asked for again, and then
    once more for what came meanwhile.
    """
    made, result = _draft(scoped, planner)
    if made.is_empty:
        return made, result, 0
    elsewhere = _follow(scoped, made.request)
    made, result = _apply(scoped, planner, (made, result), write, then)
    return made, result, elsewhere + _follow(scoped, made.request, wipe=True)


def _follow(
    scoped: Scoped, request: ErasureRequest, *, dry_run: bool = False, wipe: bool = False
) -> int:
    """Erase the copies that other scopes have recalled, and give how many messages held one."""

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, int]:
        return (made := plan.elsewhere(tx, request)), len(made.changes)

    def clean(reader: Scoped) -> int:
        draft, write = _draft(reader, planner), reader.erasing if wipe else reader.write
        return draft[1] if dry_run else _apply(reader, planner, draft, write)[1]

    with scoped.read() as tx:
        readers = scopes.readers(tx, scoped.scope, request.outdated)
    return sum(clean(Scoped(scoped.engine, scope)) for scope in readers)


def _draft(scoped: Scoped, planner: Planner[T]) -> tuple[ErasurePlan, T]:
    """Plan in a snapshot, so that writers need not wait."""
    with scoped.read() as tx:
        return planner(tx, False)


def _apply(
    scoped: Scoped,
    planner: Planner[T],
    draft: tuple[ErasurePlan, T],
    write: Write,
    then: Step | None = None,
) -> tuple[ErasurePlan, T]:
    """Apply a draft in one scope, or a new one if it no longer stands. `then` joins that write."""
    (made, result), attempts = draft, 1
    while not made.is_empty:
        with suppress(threads.Stale):
            with write() as tx:
                if not made.stands(tx):
                    if attempts < ATTEMPTS:
                        raise threads.Stale
                    made, result = planner(tx, True)
                made.apply(tx, scoped.index)
                if then:
                    then(tx, made)
            break
        (made, result), attempts = _draft(scoped, planner), attempts + 1
    return made, result


def _ids(given: Iterable[int], what: str) -> list[int]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InvalidInput(f"{what} must be a list of ids.")
    return list(dict.fromkeys(map(checks.item_id, given)))


def _closeness(scoped: Scoped, text: str, sentences: Sequence[str]) -> list[float]:
    """Cosines with a text. They are all 0 if the embedder fails, since erasure must go on."""
    try:
        texts = [secrets.redact(each) for each in (text, *sentences)]
        own, *others = (each.vector for each in encode(scoped.index.embedder, texts))
    except WellkeptError:
        return [0.0] * len(sentences)
    return [float(own @ other) for other in others]


def _is_linked(scoped: Scoped) -> bool:
    with scoped.read() as tx:
        return bool(synced.folders(tx))


def _warn(failures: Mapping[Path, str], advice: str) -> None:
    for path, why in failures.items():
        warnings.warn(f"{path} was not cleaned. {why.rstrip('.')}. {advice}", stacklevel=4)
