"""Forgetting: an item goes with every version of it and everything made from it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from wellkept import limits
from wellkept.core import checks, versions
from wellkept.core.recall import Filter, Recall
from wellkept.core.threads import messages, traces, wording
from wellkept.core.threads.target import Target
from wellkept.errors import EmbedderMismatch, ModelError
from wellkept.records import Fact, Forgotten, Hit, Item, LogEntry
from wellkept.storage import Transaction, items
from wellkept.storage.store import Row

RESEMBLING = 10  # for each wording that is forgotten
WORDINGS = 10  # of a long history, only the latest are searched for


class Erasure(Recall):
    def forget(self, id: int, *, dry_run: bool = False) -> Forgotten:
        """Erase an item for good, and report all that went. A fact takes its history with it.

        Threads lose the messages it was taken from, the summaries built on those, its recalled
        copies, the tool calls and results that carried it, and its exact words.
        """
        with self._read() as tx:
            originals = self._reach(tx, id)
        alike = self._resembling(originals)
        [unsearchable] = self._engine.index.prepare([{"kind": "message", "text": ""}])

        with self._read() if dry_run else self._erasing() as tx:
            originals = self._reach(tx, id)
            ids = [item.id for item in originals]
            target = _target(tx, originals)
            removals = traces.find(tx, target, {hit.id for hit in alike})
            deleted = [each for removal in removals for each in removal.deleted]
            edited = [row for removal in removals for row in removal.edited]
            gone = items.fetch(tx, list(dict.fromkeys(ids + deleted)), self._now())
            reworded = [row for row in edited if row["text"] != _stored_text(tx, row["id"])]
            if not dry_run:
                for removal in removals:
                    removal.apply(tx)
                for row in reworded:
                    self._engine.index.replace(tx, row["id"], unsearchable)
                items.delete(tx, ids)
                tx.run_many(
                    "INSERT INTO forgotten VALUES (:scope, :id) ON CONFLICT DO NOTHING",
                    [{"id": i.id} for i in gone],
                )
        if not dry_run:
            self._index_again(reworded)
        left = (_as_left(hit, reworded, target) for hit in alike if hit.id not in deleted)
        return Forgotten(
            tuple(gone),
            summaries=sum(removal.drops_summary for removal in removals),
            resembling=tuple(hit for hit in left if hit and hit.id not in ids),
            dry_run=dry_run,
            edited=tuple(row["id"] for row in edited),
        )

    def erase(self, *, dry_run: bool = False) -> Forgotten:
        """Erase the whole scope for good, down to the user's id."""
        with self._read() if dry_run else self._erasing() as tx:
            ids = tx.column("SELECT id FROM items WHERE scope = :scope ORDER BY id")
            gone = items.fetch(tx, ids, self._now())
            summaries = tx.value("SELECT count(summary) FROM threads WHERE scope = :scope")
            if not dry_run:
                tx.run("DELETE FROM scopes WHERE id = :scope")
                self._engine.references.drop(self._scope)
        return Forgotten(tuple(gone), summaries, dry_run=dry_run)

    def _reach(self, tx: Transaction, id: int) -> list[Item]:
        if not isinstance(item := self._item(tx, id), Fact):
            return [item]
        history = versions.versions_of(tx, versions.fact_row(tx, id))
        # The same words may also lie in another fact's past, if they were retired and said again.
        echoes = [
            row
            for version in history
            for row in versions.same_text(tx, version)
            if row["until"] is not None
        ]
        return items.fetch(tx, sorted({row["id"] for row in history + echoes}), self._now())

    def _resembling(self, originals: Sequence[Item]) -> list[Hit]:
        only = Filter(checks.KINDS, exclude=frozenset(item.id for item in originals))
        texts = [item.text[: limits.QUERY_CHARS] for item in originals[-WORDINGS:]]
        hits: dict[int, Hit] = {}
        with suppress(ModelError, EmbedderMismatch):  # erasure must work when search does not
            for text in filter(str.strip, texts):
                found = self._search(text, RESEMBLING, only)
                hits |= {each.hit.id: each.hit for each in found if each.relevant}
        return sorted(hits.values(), key=lambda hit: -hit.score)

    def _index_again(self, reworded: Sequence[Row]) -> None:
        """Make what is left of these messages searchable, now that the write lock is free."""
        if not reworded:
            return
        with suppress(ModelError, EmbedderMismatch):
            prepared = self._engine.index.prepare(reworded)
            with self._write() as tx:
                for row, passages in zip(reworded, prepared, strict=True):
                    if row["text"] == _stored_text(tx, row["id"]):
                        self._engine.index.replace(tx, row["id"], passages)
                        items.announce(tx, [row["id"]])


def _is_note(item: Item) -> bool:
    """Facts and log entries are hunted by their words. A message may well be said twice."""
    return isinstance(item, Fact | LogEntry)


def _target(tx: Transaction, originals: Sequence[Item]) -> Target:
    ids = [item.id for item in originals]
    sources = tx.column(
        "SELECT origin FROM links WHERE scope = :scope AND item IN :ids AND relation = :source",
        ids=ids,
        source=messages.SOURCE,
    )
    return Target(ids, [item.text for item in originals if _is_note(item)], sources)


def _as_left(hit: Hit, reworded: Sequence[Row], target: Target) -> Hit | None:
    """A hit as the erasure leaves it, or None if that takes all its key words."""
    if not (row := next((row for row in reworded if row["id"] == hit.id), None)):
        return hit
    if target.wording.keys.isdisjoint(wording.terms(row["text"])):
        return None
    message = items.as_message(row, str(hit.thread))
    return replace(hit, text=message.text, metadata=message.metadata, item=message)


def _stored_text(tx: Transaction, id: int) -> str | None:
    text: str | None = tx.value("SELECT text FROM items WHERE scope = :scope AND id = :id", id=id)
    return text
