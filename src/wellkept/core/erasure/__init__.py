"""Erasure: an item goes with every version of it and everything made from it.

`target` decides what stays of a thread, `traces` applies that to the stored threads, and `files`
cleans the linked Markdown. `expiry` erases what has outlived its time to live.
"""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wellkept import limits
from wellkept.core import checks, recall, tombstones, versions
from wellkept.core.engine import Scoped
from wellkept.core.erasure import traces, wording
from wellkept.core.erasure.target import Target
from wellkept.errors import EmbedderMismatch, ModelError
from wellkept.records import Fact, Forgotten, Hit, Item, LogEntry
from wellkept.search.filters import Filter
from wellkept.storage import Transaction, documents, facts, items, links, scopes, synced, threads
from wellkept.storage.stored import StoredItem

RESEMBLING = 10  # for each wording that is forgotten
WORDINGS = 10  # of a long history, only the latest are searched for


def forget(scoped: Scoped, id: int, dry_run: bool) -> Forgotten:
    """Erase an item from the store, and then from the linked files."""
    from wellkept.core.erasure import files

    if not dry_run and _is_linked(scoped):
        # Noted first, so that however far this gets, no line outlives the item for long.
        with scoped.write() as tx:
            files.bar(tx, files.notes_of(_reach(scoped, tx, id), scoped.clock))
    forgotten = _forget_stored(scoped, id, dry_run)
    if not ((doomed := files.notes_of(forgotten.items, scoped.clock)) and _is_linked(scoped)):
        return forgotten
    with scoped.read() if dry_run else scoped.write() as tx:
        cleaned, failures = files.clean(tx, scoped.clock, doomed, dry_run)
    _warn(failures, "Its next sync will remove what was forgotten.")
    return replace(forgotten, files=cleaned, uncleaned=tuple(map(str, failures)))


def erase(scoped: Scoped, dry_run: bool) -> Forgotten:
    """Erase a scope. Its files go first, because afterwards the store cannot find them."""
    from wellkept.core.erasure import files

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
    with scoped.read() if dry_run else scoped.erasing() as tx:
        gone = items.fetch(tx, scopes.item_ids(tx), scoped.now())
        summaries = sum(thread.summary is not None for thread in threads.every(tx))
        if not dry_run:
            scopes.delete(tx)
            scoped.engine.references.drop(scoped.scope)
    return Forgotten(tuple(gone), summaries, dry_run=dry_run)


def delete_thread(scoped: Scoped, name: str, *, only_if_expired: bool = False) -> int:
    """Erase a thread and the recalled copies of its messages. Gives the number of messages."""

    def doomed(tx: Transaction) -> list[int]:
        spared = only_if_expired and threads.find(tx, name, scoped.now())
        return [thread.id] if not spared and (thread := threads.find(tx, name)) else []

    with scoped.read() as tx:
        if not doomed(tx):
            return 0
    with scoped.erasing() as tx:
        traces.delete_copies(tx, gone := threads.delete(tx, doomed(tx)))
    return len(gone)


def delete_documents(scoped: Scoped, keys: Sequence[str]) -> int:
    """Erase documents and their recalled copies. Gives the number there were."""
    with scoped.read() as tx:
        if not documents.with_keys(tx, keys):
            return 0
    with scoped.erasing() as tx:
        items.delete(tx, gone := documents.with_keys(tx, keys))
        traces.delete_copies(tx, gone)
    return len(gone)


def _forget_stored(scoped: Scoped, id: int, dry_run: bool) -> Forgotten:
    with scoped.read() as tx:
        originals = _reach(scoped, tx, id)
    alike = _resembling(scoped, originals)

    with scoped.read() if dry_run else scoped.erasing() as tx:
        originals = _reach(scoped, tx, id)
        ids = [item.id for item in originals]
        # Facts and log entries are hunted by their words. A message may well be said twice.
        texts = [item.text for item in originals if isinstance(item, Fact | LogEntry)]
        target = Target(ids, texts, links.origins(tx, ids, links.SOURCE))
        removals = traces.find(tx, target, {hit.id for hit in alike})
        deleted = [each for removal in removals for each in removal.deleted]
        edited = [message for removal in removals for message in removal.edited]
        gone = items.fetch(tx, list(dict.fromkeys(ids + deleted)), scoped.now())
        reworded = [message for message in edited if not _is_stored(tx, message)]
        if not dry_run:
            for removal in removals:
                removal.apply(tx)
            for message in reworded:
                scoped.index.replace(tx, message.id, [])
            items.delete(tx, ids)
            tombstones.record(tx, (item.text for item in gone), scoped.now())
            links.mark_forgotten(tx, (item.id for item in gone))
    if reworded and not dry_run:
        _index_again(scoped, reworded)
    left = (_as_left(hit, reworded, target) for hit in alike if hit.id not in deleted)
    return Forgotten(
        tuple(gone),
        summaries=sum(removal.drops_summary for removal in removals),
        resembling=tuple(hit for hit in left if hit and hit.id not in ids),
        dry_run=dry_run,
        edited=tuple(message.id for message in edited),
    )


def _reach(scoped: Scoped, tx: Transaction, id: int) -> list[Item]:
    """The item and, for a fact, all its versions."""
    if not isinstance(item := scoped.item(tx, id), Fact):
        return [item]
    history = facts.versions(tx, versions.get(tx, id).lineage)
    # The same words may also lie in another fact's past, if they were retired and said again.
    same = (fact for each in history for fact in versions.same_text(tx, each))
    echoes = [fact for fact in same if fact.status(scoped.now()) == "past"]
    return items.fetch(tx, sorted({fact.id for fact in history + echoes}), scoped.now())


def _resembling(scoped: Scoped, originals: Sequence[Item]) -> list[Hit]:
    only = Filter(checks.KINDS, exclude=frozenset(item.id for item in originals))
    texts = [item.text[: limits.QUERY_CHARS] for item in originals[-WORDINGS:]]
    hits: dict[int, Hit] = {}
    with suppress(ModelError, EmbedderMismatch):  # erasure must work when search does not
        for text in filter(str.strip, texts):
            found = recall.search(scoped, text, RESEMBLING, only)
            hits |= {each.hit.id: each.hit for each in found if each.relevant}
    return sorted(hits.values(), key=lambda hit: -hit.score)


def _index_again(scoped: Scoped, reworded: Sequence[StoredItem]) -> None:
    """Make what is left of these messages searchable, now that the write lock is free."""
    with suppress(ModelError, EmbedderMismatch):
        prepared = scoped.index.prepare(reworded)
        with scoped.write() as tx:
            for message, passages in zip(reworded, prepared, strict=True):
                if _is_stored(tx, message):
                    scoped.index.replace(tx, message.id, passages)
                    items.announce(tx, [message.id])


def _as_left(hit: Hit, reworded: Sequence[StoredItem], target: Target) -> Hit | None:
    """A hit as the erasure leaves it, or None if that takes all its key words."""
    if not (left := next((each for each in reworded if each.id == hit.id), None)):
        return hit
    if target.wording.keys.isdisjoint(wording.terms(left.text)):
        return None
    return replace(
        hit, text=left.text, metadata=left.metadata, item=left.as_message(str(hit.thread))
    )


def _is_stored(tx: Transaction, message: StoredItem) -> bool:
    """Whether the store has this very text for the message."""
    return any(stored.text == message.text for stored in items.get(tx, [message.id]))


def _is_linked(scoped: Scoped) -> bool:
    with scoped.read() as tx:
        return bool(synced.folders(tx))


def _warn(failures: Mapping[Path, str], advice: str) -> None:
    for path, why in failures.items():
        warnings.warn(f"{path} was not cleaned. {why.rstrip('.')}. {advice}", stacklevel=4)
