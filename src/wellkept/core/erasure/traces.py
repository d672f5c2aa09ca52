"""Turns away the copies of an item that were on their way into a thread while it was erased."""

from collections.abc import Sequence, Set
from dataclasses import replace

from wellkept.core import messages
from wellkept.core.erasure.statement import terms
from wellkept.core.erasure.turns import named_to_forget
from wellkept.core.erasure.withheld import MASK
from wellkept.core.messages import blocks, recalled
from wellkept.core.recall import prompt
from wellkept.records import Scope
from wellkept.storage import Transaction, items, links
from wellkept.storage.stored import StoredItem


def admit(
    tx: Transaction, stored: Sequence[StoredItem], included: Sequence[Scope] = ()
) -> list[StoredItem]:
    """New messages, less the copies of anything that was forgotten while they were on their way.

    They may quote the scopes in `included` too.
    """
    drafts = [each.as_message("") for each in stored]
    notes = {note for draft in drafts for note in recalled.notes_in(draft)}
    named = {id for id, _ in notes} | named_to_forget(drafts)
    gone, outdated = links.forgotten_among(tx, named), _from_before_an_edit(tx, notes)
    for scope in included if named else ():
        with tx.visiting(scope, "SHARE"):
            gone |= links.forgotten_among(tx, named)
            outdated |= _from_before_an_edit(tx, notes)
    if not (outdated or gone):
        return list(stored)

    def clean(text: str) -> str:
        kept = recalled.without(text, lambda id, note: id in gone or (id, note) in outdated)
        return kept if kept == text or kept.strip() else MASK

    admitted = []
    for each, draft in zip(stored, drafts, strict=True):
        if gone & named_to_forget([draft]):
            draft = blocks.without(draft, reasoning=True) or draft
        draft = replace(draft, content=blocks.rewritten(draft.content, clean))
        admitted.append(messages.edited(each, draft))
    return admitted


def _from_before_an_edit(tx: Transaction, notes: Set[tuple[int, str]]) -> set[tuple[int, str]]:
    """The notes that quote words which an erasure has since taken from their item."""
    edited = items.get(tx, links.edited_among(tx, {id for id, _ in notes}))
    left = {item.id: terms(item.text) for item in edited}
    return {(id, n) for id, n in notes if id in left and terms(prompt.quoted(n)) - left[id]}
