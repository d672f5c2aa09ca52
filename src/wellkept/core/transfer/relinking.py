"""Keeps recalled notes tied to their items when ids change, since `forget` finds them by id.

An export says what each item that was recalled from another scope is known by. An import ties the
notes to that item if the store has it, and otherwise when a later import brings it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from wellkept.core import messages
from wellkept.core.engine import Scoped
from wellkept.core.messages import blocks, recalled
from wellkept.core.transfer.numbering import Spare
from wellkept.formats.native import Record, record
from wellkept.records import ApiKey, Scope
from wellkept.storage import Transaction, items, mentions, origins, scopes, threads
from wellkept.storage.origins import Identity, Origin
from wellkept.storage.stored import StoredItem

# An id at the end of a recalled note, or in a memory tool's receipt.
MENTION = re.compile(r"(#)(\d{1,18})(?=\)\n)|\A(\w+ #)(\d{1,18})\b")


class Origins:
    """The ids, in this store, of the items that one scope of an export has recalled from others."""

    def __init__(
        self, tx: Transaction, reader: Scope, described: Collection[Origin], spare: Spare
    ) -> None:
        self._tx, self._spare = tx, spare
        self._described = {each.id: each for each in described}
        self._ids = find(tx, reader, described)

    def __contains__(self, id: int) -> bool:
        return id in self._described

    def tie(self, id: int) -> int:
        """Return the id for a note. If the store lacks its item, that is awaited from now on."""
        if id not in self._ids:
            self._ids[id] = self._spare.take(id)
            origins.add_awaited(self._tx, [replace(self._described[id], id=self._ids[id])])
        return self._ids[id]


def named_by(item: StoredItem) -> set[int]:
    """Return the ids in a message's recalled notes and receipts, and those it was shown."""
    message = item.as_message("")
    written = (id for each in blocks.results(message) for id in recalled.written_by(each))
    return {*item.shown, *written, *(id for id, _ in recalled.notes_in(message))}


def renumbered(item: StoredItem, moved: Mapping[int, int]) -> StoredItem:
    """Return a message with new ids in it, for a thread in which it or an earlier one changes."""

    def mention(found: re.Match[str]) -> str:
        lead, id = found[1] or found[3], int(found[2] or found[4])
        return f"{lead}{moved[id]}" if id in moved else found[0]

    shown = sorted(moved.get(id, id) for id in item.shown)
    item = replace(item, envelope=item.envelope_with(shown=shown or None))
    message = item.as_message("")
    message = replace(
        message,
        content=blocks.rewritten(message.content, lambda text: MENTION.sub(mention, text)),
        recalled=message.recalled and MENTION.sub(mention, message.recalled),
    )
    # A provider refuses reasoning once anything before it has changed.
    return messages.edited(item, blocks.without(message, reasoning=True) or message)


def describe(
    tx: Transaction, reader: Scope, ids: set[int], key: ApiKey | None = None
) -> list[Origin]:
    """Return what those of these items that are in other scopes are known by."""
    ids = ids - {item.id for item in items.each(tx, ids)}
    found = [each for each in origins.awaited(tx) if each.id in ids]
    for scope in scopes.readable(tx, reader) if ids else ():
        if key is None or key.may_read(scope):
            with tx.visiting(scope):
                found += map(Origin.of, items.each(tx, ids))
    return sorted(found, key=lambda each: each.id)


def within_reach(scoped: Scoped, key: ApiKey, records: Iterable[Record]) -> Iterator[Record]:
    """Yield a scope's export without the origins that a key may not read.

    Anyone can write a note that names any id, so a note is no proof that its item was read.
    """
    for kind, group in groupby(records, itemgetter("type")):
        if kind == "origin":
            with scoped.read() as tx:
                allowed = describe(tx, scoped.scope, {each["id"] for each in group}, key)
            yield from (record(kind, each) for each in allowed)
        else:
            yield from group


def find(tx: Transaction, reader: Scope, wanted: Collection[Origin]) -> dict[int, int]:
    """Return this store's id for each of these origins that it has."""
    times: dict[str, set[int]] = defaultdict(set)
    for each in wanted:
        times[each.kind].add(each.at)
    ours: dict[Identity, set[int]] = defaultdict(set)
    for scope in scopes.readable(tx, reader) if wanted else ():
        with tx.visiting(scope):
            for each in (each for kind in times for each in origins.at(tx, kind, times[kind])):
                ours[each.identity].add(each.id)
    twins = ((each.id, ours[each.identity]) for each in wanted)
    return {id: id if id in alike else min(alike) for id, alike in twins if alike}


def tie_awaited(tx: Transaction) -> None:
    """Give the notes that awaited an item its id, in every scope, if the store now has it."""
    for reader in origins.scopes_awaiting(tx):
        tx.enter(reader)
        found = find(tx, reader, origins.awaited(tx))
        origins.delete_awaited(tx, found)
        _renumber(tx, {id: new for id, new in found.items() if id != new})


def _renumber(tx: Transaction, moved: Mapping[int, int]) -> None:
    starts: dict[int, int] = {}  # by thread: its first message that changes
    for item in items.each(tx, mentions.naming(tx, moved)):
        if item.thread and named_by(item) & moved.keys():
            starts.setdefault(item.thread, item.id)
    for thread in threads.get(tx, starts):
        for item in threads.messages(tx, thread.id, after=starts[thread.id] - 1):
            if (new := renumbered(item, moved)) != item:
                items.rewrite(tx, new)
        threads.revise(tx, thread, drop_summary=False)
