"""Removes from stored threads what an item left behind in them, inside one transaction."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from wellkept.core.threads import blocks, messages, recalled, wording
from wellkept.core.threads.target import Target, named_to_forget
from wellkept.core.threads.wording import BLOT, Wording
from wellkept.records import Message
from wellkept.storage import Transaction, items, threads
from wellkept.storage.store import Row


@dataclass(frozen=True)
class Removal:
    """What one thread loses. `edited` and `withheld` hold whole rows, as they will be."""

    thread: Row
    deleted: list[int]
    edited: list[Row]
    withheld: list[Row]
    drops_summary: bool

    def apply(self, tx: Transaction) -> None:
        items.delete(tx, self.deleted)
        for row in self.edited + self.withheld:
            names = ("text", "content", "metadata", "envelope")
            items.update(tx, [row["id"]], **{name: row[name] for name in names})
        threads.revise(tx, self.thread, drop_summary=self.drops_summary)


def find(tx: Transaction, target: Target, resembling: Collection[int] = ()) -> list[Removal]:
    """Every thread's traces, expired threads included.

    Key words that stay, in a `resembling` message or a turn that tells the fact, are withheld from
    summaries and promotion from now on.
    """
    everywhere = tx.rows("SELECT * FROM threads WHERE scope = :scope ORDER BY id")
    found = (_in_thread(tx, thread, target, resembling) for thread in everywhere)
    return [removal for removal in found if removal]


def delete_threads(tx: Transaction, ids: Sequence[int]) -> int:
    """Delete threads, and recalled copies of their messages. Gives the number of messages."""
    gone = tx.column("SELECT id FROM items WHERE scope = :scope AND thread IN :ids", ids=list(ids))
    items.delete(tx, gone)
    tx.run("DELETE FROM threads WHERE scope = :scope AND id IN :ids", ids=list(ids))
    delete_copies(tx, gone)
    return len(gone)


def delete_copies(tx: Transaction, ids: Collection[int]) -> None:
    """Remove the recalled copies of items that are gone. What anyone said stays as it is."""
    holders = ids and tx.rows(
        """
        SELECT * FROM threads WHERE scope = :scope AND id IN (
            SELECT thread FROM items WHERE scope = :scope AND content LIKE '%<memory>%'
        )
        """
    )
    target = Target(ids)
    for thread in holders or ():
        if removal := _in_thread(tx, thread, target, ()):
            removal.apply(tx)


def admit(tx: Transaction, rows: Sequence[Row]) -> list[Row]:
    """New messages, less the copies of anything that was forgotten while they were on their way."""
    drafts = [items.as_message(items.DEFAULTS | row | {"id": 0}, "") for row in rows]
    named = {id for draft in drafts for id, _ in recalled.notes_in(draft)}
    if not (gone := threads.forgotten_among(tx, named | named_to_forget(drafts))):
        return list(rows)

    def clean(text: str) -> str:
        kept = recalled.without(text, lambda id, _: id in gone)
        return kept if kept == text or kept.strip() else BLOT

    admitted = []
    for row, draft in zip(rows, drafts, strict=True):
        if gone & named_to_forget([draft]):
            draft = blocks.without(draft, reasoning=True) or draft
        draft = replace(draft, content=blocks.rewritten(draft.content, clean))
        admitted.append(row | messages.columns(row, draft))
    return admitted


def _in_thread(
    tx: Transaction, thread: Row, target: Target, resembling: Collection[int]
) -> Removal | None:
    rows = {row["id"]: row for row in threads.messages(tx, thread["id"])}
    before = {id: items.as_message(row, thread["name"]) for id, row in rows.items()}
    turns = blocks.turns(before.values())
    after = {message.id: message for message in target.clean(turns, resembling)}

    deleted, edited = [], []
    for id, kept in _changes(before, after):
        if kept is None:
            deleted.append(id)
            del rows[id]
        else:
            rows[id] |= messages.columns(rows[id], kept)
            edited.append(rows[id])
    withheld = []
    for id in _suspects(turns, target.wording, resembling):
        if id in rows and (keys := target.wording.keys & wording.terms(rows[id]["text"])):
            rows[id]["envelope"] = messages.withholding(rows[id], keys)
            withheld.append(rows[id])

    # A summary is made from what was said, so a lost tool call or recalled note leaves it sound.
    unsaid = [id for id in deleted if before[id].text] + [row["id"] for row in withheld]
    unsaid += [row["id"] for row in edited if row["text"] != before[row["id"]].text]
    drops_summary = thread["summary"] is not None and (
        any(id <= thread["summarised_to"] for id in unsaid)
        or bool(target.wording.quote.search(thread["summary"]))
        or target.wording.is_told_by(thread["summary"])
    )
    if deleted or edited or withheld or drops_summary:
        return Removal(thread, deleted, edited, withheld, drops_summary)
    return None


def _changes(
    before: Mapping[int, Message], after: Mapping[int, Message]
) -> Iterator[tuple[int, Message | None]]:
    """The id of each message that differs, with what is left of it."""
    changed = False
    for id, original in before.items():
        kept = after.get(id)
        # Reasoning can restate all that came before it, and some of it is encrypted.
        if kept and changed and blocks.reasons(kept):
            kept = blocks.without(kept, reasoning=True)
        if kept != original:
            changed = True
            yield id, kept


def _suspects(
    turns: Sequence[Sequence[Message]], fact: Wording, resembling: Collection[int]
) -> Iterator[int]:
    """The messages that resemble a fact, or are in a turn that tells it."""
    for turn in turns if fact.keys else ():
        tells = fact.is_told_by("\n".join(message.text for message in turn))
        yield from (message.id for message in turn if tells or message.id in resembling)
