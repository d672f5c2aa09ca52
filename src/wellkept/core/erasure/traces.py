"""Removes from stored threads what an item left behind in them, inside one transaction."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from wellkept.core import messages
from wellkept.core.erasure import wording
from wellkept.core.erasure.target import Target, named_to_forget
from wellkept.core.erasure.wording import MASK, FactMatcher
from wellkept.core.messages import blocks, recalled
from wellkept.records import Message
from wellkept.storage import Transaction, items, links, threads
from wellkept.storage.stored import StoredItem, StoredThread


@dataclass(frozen=True)
class Removal:
    """What one thread loses. `edited` and `withheld` hold messages as they will be."""

    thread: StoredThread
    deleted: list[int]
    edited: list[StoredItem]
    withheld: list[StoredItem]
    drops_summary: bool

    def apply(self, tx: Transaction) -> None:
        items.delete(tx, self.deleted)
        for each in self.edited + self.withheld:
            items.rewrite(tx, each)
        threads.revise(tx, self.thread, drop_summary=self.drops_summary)


def find(tx: Transaction, target: Target, resembling: Collection[int] = ()) -> list[Removal]:
    """Every thread's traces, expired threads included.

    Key words that stay, in a `resembling` message or a turn that tells the fact, are withheld from
    summaries and promotion from now on.
    """
    found = (_in_thread(tx, thread, target, resembling) for thread in threads.every(tx))
    return [removal for removal in found if removal]


def delete_copies(tx: Transaction, ids: Collection[int]) -> None:
    """Remove the recalled copies of items that are gone. What anyone said stays as it is."""
    target = Target(ids)
    for thread in threads.with_recalled_content(tx) if ids else ():
        if removal := _in_thread(tx, thread, target, ()):
            removal.apply(tx)


def admit(tx: Transaction, stored: Sequence[StoredItem]) -> list[StoredItem]:
    """New messages, less the copies of anything that was forgotten while they were on their way."""
    drafts = [each.as_message("") for each in stored]
    named = {id for draft in drafts for id, _ in recalled.notes_in(draft)}
    if not (gone := links.forgotten_among(tx, named | named_to_forget(drafts))):
        return list(stored)

    def clean(text: str) -> str:
        kept = recalled.without(text, lambda id, _: id in gone)
        return kept if kept == text or kept.strip() else MASK

    admitted = []
    for each, draft in zip(stored, drafts, strict=True):
        if gone & named_to_forget([draft]):
            draft = blocks.without(draft, reasoning=True) or draft
        draft = replace(draft, content=blocks.rewritten(draft.content, clean))
        admitted.append(messages.edited(each, draft))
    return admitted


def _in_thread(
    tx: Transaction, thread: StoredThread, target: Target, resembling: Collection[int]
) -> Removal | None:
    stored = {each.id: each for each in threads.messages(tx, thread.id)}
    before = {id: each.as_message(thread.name) for id, each in stored.items()}
    turns = blocks.turns(before.values())
    after = {message.id: message for message in target.clean(turns, resembling)}

    deleted, edited = [], []
    for id, kept in _changes(before, after):
        if kept is None:
            deleted.append(id)
            del stored[id]
        else:
            stored[id] = wording.withholding(messages.edited(stored[id], kept))
            edited.append(stored[id])
    withheld = []
    for id in _suspects(turns, target.wording, resembling):
        if id in stored and (keys := target.wording.keys & wording.terms(stored[id].text)):
            stored[id] = wording.withholding(stored[id], keys)
            withheld.append(stored[id])

    # A summary is made from what was said, so a lost tool call or recalled note leaves it sound.
    unsaid = [id for id in deleted if before[id].text] + [each.id for each in withheld]
    unsaid += [each.id for each in edited if each.text != before[each.id].text]
    drops_summary = thread.summary is not None and (
        any(id <= thread.summarised_to for id in unsaid)
        or bool(target.wording.quote.search(thread.summary))
        or target.wording.is_told_by(thread.summary)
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
    turns: Sequence[Sequence[Message]], fact: FactMatcher, resembling: Collection[int]
) -> Iterator[int]:
    """The messages that resemble a fact, or are in a turn that tells it."""
    for turn in turns if fact.keys else ():
        tells = fact.is_told_by("\n".join(message.text for message in turn))
        yield from (message.id for message in turn if tells or message.id in resembling)
