"""A thread's messages and settings, stored as they happen."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from wellkept.core import checks, erasure
from wellkept.core.engine import Scoped
from wellkept.core.erasure import traces
from wellkept.core.messages import blocks, recalled
from wellkept.core.threads import off_record
from wellkept.errors import InvalidInput, NotFound
from wellkept.records import Message, ThreadInfo
from wellkept.search.labelling import Labeller
from wellkept.storage import Transaction, links, threads
from wellkept.storage.stored import MICROSECOND, Link, StoredItem, from_micros


def add(scoped: Scoped, name: str, drafts: Sequence[StoredItem]) -> list[Message]:
    """Store messages at the end of a thread. An expired thread is first erased."""
    if not drafts:
        return []
    prepared = scoped.index.prepare_turns(scoped.scope, drafts)
    wishes = off_record.wishes(drafts, Labeller(scoped.index.embedder))
    while True:
        with scoped.write() as tx:
            if thread := threads.touch(tx, name, scoped.now()):
                admitted = traces.admit(tx, drafts, scoped.included)
                new = [replace(draft, thread=thread) for draft in admitted]
                stored = scoped.index.add(tx, new, prepared)
                off_record.mark(tx, stored, wishes)
                added = [each.as_message(name) for each in stored]
                for message in added:
                    _link_writes(tx, thread, message)
                return added
        erasure.delete_thread(scoped, name, only_if_expired=True)


def page(scoped: Scoped, name: str, size: int, **bounds: Any) -> list[Message]:
    """Some of a thread's messages. `bounds` are those of `storage.threads.messages`."""
    with scoped.read() as tx:
        thread = threads.find(tx, name, scoped.now())
        found = threads.messages(tx, thread.id, **bounds) if thread else ()
        return [message.as_message(name) for message in islice(found, size)]


def info(scoped: Scoped, name: str) -> ThreadInfo | None:
    with scoped.read() as tx:
        if not (thread := threads.find(tx, name, scoped.now())):
            return None
        return ThreadInfo(
            id=name,
            created_at=from_micros(thread.created_at),
            updated_at=from_micros(thread.updated_at),
            ttl=None if thread.ttl is None else thread.ttl * MICROSECOND,
            archived=thread.archived,
            messages=threads.count_messages(tx, thread.id),
            summary=thread.summary,
            revision=thread.revision,
            private=thread.private,
        )


def archive(scoped: Scoped, name: str) -> None:
    with scoped.read() as tx:
        thread = threads.find(tx, name, scoped.now())
    if thread and not thread.archived:
        with scoped.write() as tx:
            threads.update(tx, thread.id, archived=True)


def configure(scoped: Scoped, name: str, **changes: Any) -> None:
    """Change `ttl` or `private` for a thread, or for the next of this name if there is none."""
    while True:
        with scoped.read() as tx:
            old, thread = threads.settings(tx, name), threads.find(tx, name)
            expired = thread and not threads.find(tx, name, scoped.now())
        if (new := replace(old, **changes)) == old:
            return
        if expired:  # a longer time to live must not bring it back
            erasure.delete_thread(scoped, name, only_if_expired=True)
        elif thread and new.private and not old.private:
            erasure.withdraw_thread(scoped, name)
        else:
            with scoped.write() as tx:
                current = threads.find(tx, name)
                if threads.settings(tx, name) != old or (current and not thread):
                    continue  # another writer came between
                if current:
                    threads.update(tx, current.id, **changes)
                else:
                    threads.keep_settings(tx, name, new)
                return


def listed(
    scoped: Scoped, archived: bool | None, limit: int | None, after: str | None, cursor: str | None
) -> list[tuple[str, str]]:
    """The name of each thread, and the cursor from which a listing goes on after it."""
    archived = None if archived is None else checks.flag(archived, "archived")
    if None not in (after, cursor):
        raise InvalidInput("Give after or cursor, not both.")
    start = None if cursor is None else _position(cursor)
    with scoped.read() as tx:
        if after is not None:
            if not (last := threads.find(tx, checks.name(after, "after"), scoped.now())):
                raise NotFound(f"There is no thread {after!r}.")
            start = last.updated_at, last.id
        found = threads.newest(tx, scoped.now(), archived, start, checks.page_size(limit))
    return [(name, f"{at}_{id}") for name, at, id in found]


def _position(cursor: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(r"(-?\d{1,18})_(\d{1,18})", checks.text(cursor, "cursor"))):
        raise InvalidInput("cursor is not one that a list of threads gave out.")
    return int(parts[1]), int(parts[2])


def _link_writes(tx: Transaction, thread: int, message: Message) -> None:
    """Link what a memory tool stored to the last thing that the user said."""
    if not any(map(recalled.written_by, blocks.results(message))):
        return
    turn = [message]
    for earlier in threads.messages(tx, thread, before=message.id, back=True):
        turn.insert(0, earlier.as_message(message.thread))
        if blocks.opens_turn(turn[0]):
            written = recalled.receipts(blocks.rounds(turn)[-1])
            links.add(tx, [Link(id, turn[0].id, links.SOURCE) for _, id in written])
            return
