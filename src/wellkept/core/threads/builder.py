"""Cuts a thread's window. It moves in large steps, so that a provider's prompt cache keeps hitting.

Shares of the room that the system messages leave: the window moves when less than a sixth would
be free for the reply's tool rounds, and then keeps a quarter. A tool result of an earlier turn may
take a third, recalled memories a quarter, and the summary half.
"""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from wellkept import limits
from wellkept.core import included
from wellkept.core.engine import Scoped
from wellkept.core.messages import blocks, recalled
from wellkept.core.recall import attaching, follow_ups, prompt
from wellkept.core.recall.material import Request
from wellkept.core.recall.prompt import Note
from wellkept.core.threads import fitting
from wellkept.core.threads.layout import Layout, Pairs, alterations
from wellkept.core.threads.summaries import Summariser
from wellkept.core.threads.window import Window, fenced
from wellkept.records import Fact, Kind, Message
from wellkept.search.filters import Filter
from wellkept.storage import Transaction, items, threads
from wellkept.storage.stored import StoredItem, StoredThread


@dataclass(frozen=True)
class _Tail:
    """The end of a thread, in one snapshot. It is `partial` if it stops short of `start`."""

    thread: StoredThread
    system: list[Message]
    by_id: dict[int, StoredItem]
    stored: list[Message]
    start: int
    partial: bool
    outdated: Pairs
    revisions: list[int]  # of the scope, and of those that are read with it

    @property
    def mid_round(self) -> bool:
        return any(blocks.calls(m) or blocks.results(m) for m in self.stored[-1:])

    @property
    def asks(self) -> bool:
        return any(map(blocks.opens_turn, self.stored[-1:]))


class _Cut(NamedTuple):
    """Where a window starts, its turns, and the tokens that the system messages leave."""

    tail: _Tail
    start: int
    turns: list[list[Message]]
    room: int


class WindowBuilder:
    """Builds one window."""

    def __init__(self, scoped: Scoped, name: str, budget: int, kinds: tuple[Kind, ...]) -> None:
        self._scoped = scoped
        self._kinds = kinds
        self._name = name
        self._budget = budget
        self._trimmer = fitting.Trimmer(cache(scoped.engine.count_tokens))
        self._summariser = Summariser(scoped, budget)
        self._start = 0  # of the window, which only moves forwards during one build
        self._recalled_at: int | None = None  # the start when memories were attached

    def build(self, recall: int, prefix: str) -> Window:
        """Summarise, attach memories and lay out. Start over if someone edits what was read."""
        while True:
            with suppress(threads.Stale):
                cut = self._summarised()
                while cut and (allowance := self._allowance(cut, recall)) > 0:
                    self._recall(cut, allowance)
                    cut = self._summarised()
                window = self._finish(cut, prefix) if cut else Window()
                return replace(window, usage=self._summariser.usage, error=self._summariser.error)

    def _summarised(self) -> _Cut | None:
        """Cut the window, with the turns before it folded into the summary."""
        cut = self._cut()
        while cut and not cut.tail.mid_round and self._summariser.fold(cut.tail.thread, cut.start):
            cut = self._cut()
        return cut

    def _cut(self) -> _Cut | None:
        """Read the thread afresh and choose its turns. None if there is no such thread."""
        with self._scoped.read() as tx:
            if not (thread := threads.find(tx, self._name, self._scoped.now())):
                return None
            tail = self._tail(tx, thread, self._start)
        room = self._budget - self._trimmer.size(tail.system)
        self._start, turns = self._choose(tail, room)
        return _Cut(tail, self._start, turns, room)

    def _allowance(self, cut: _Cut, recall: int) -> int:
        """Return the tokens for memories that the newest message is still due."""
        # The memories themselves can move the window, which then loses those it showed before.
        moved = self._recalled_at not in (None, cut.start)
        is_due = cut.tail.asks and (cut.tail.stored[-1].recalled is None or moved)
        return attaching.allowance(recall, cut.room) if is_due else 0

    def _tail(self, tx: Transaction, thread: StoredThread, start: int) -> _Tail:
        """Read backwards only until the budget is spent, however long the thread is."""
        opening = takewhile(
            lambda item: item.role in ("system", "developer"), threads.messages(tx, thread.id)
        )
        system = [item.as_message(self._name) for item in opening]
        start = max(start, self._earliest(thread))
        after = max(start - 1, system[-1].id if system else 0)

        stored: list[Message] = []
        by_id, tokens, partial = {}, 0, False
        for item in threads.messages(tx, thread.id, after=after, back=True):
            if partial := tokens > self._budget and blocks.opens_turn(stored[-1]):
                break
            by_id[item.id] = item
            stored.append(item.as_message(self._name))
            tokens += self._trimmer.size(self._trimmer.capped(stored[-1:], self._budget // 8))
        tail = _Tail(
            thread,
            system,
            by_id,
            stored[::-1],
            start,
            partial,
            Layout.of(thread).outdated,
            [tx.revision for _ in included.visit(tx, self._scoped)],
        )
        return tail if tail.mid_round else replace(tail, outdated=self._outdated(tx, tail.stored))

    def _earliest(self, thread: StoredThread) -> int:
        """How far back the window may reach. A larger budget brings summarised turns back."""
        last, covered = Layout.of(thread), thread.summarised_to
        unsummarised = covered + 1 if covered else 0
        if thread.layout is None:
            return unsummarised
        if (last.budget, last.revision) == (self._budget, thread.revision):
            return last.start
        return 0 if self._budget > last.budget else min(last.start, unsummarised)

    def _outdated(self, tx: Transaction, messages: Sequence[Message]) -> Pairs:
        """The recalled notes whose facts have since changed, or whose sources have expired."""
        notes = [(m, id, note) for m in messages for id, note in recalled.notes_in(m)]
        found = included.fetch(tx, self._scoped, [id for _, id, _ in notes])
        sources, timezone = {item.id: item for _, item in found}, self._scoped.clock.timezone

        def is_outdated(holder: Message, id: int, note: str) -> bool:
            if isinstance(source := sources.get(id), Fact):
                return note != prompt.line(Note(source), timezone) + "\n"
            # A block that came in a message's content may be from another scope or store.
            return source is None and note in (holder.recalled or "")

        return [[holder.id, id] for holder, id, note in notes if is_outdated(holder, id, note)]

    def _choose(self, tail: _Tail, room: int) -> tuple[int, list[list[Message]]]:
        """Where the window starts, and its turns, of which the newest is not yet cut to fit."""
        fresh = (_without_notes(message, tail.outdated) for message in tail.stored)
        turns = blocks.turns(m for turn in blocks.turns(fresh) for m in fitting.paired(turn))
        turns = [turn for turn in turns if blocks.opens_turn(turn[0])]
        if not turns:
            return tail.start, []
        turns[:-1] = [self._trimmer.capped(turn, room // 3) for turn in turns[:-1]]
        sizes = [self._trimmer.size(turn) for turn in turns[:-1]]
        # In a tool round the window moves only if the results cannot be cut to fit.
        newest = self._trimmer.capped(turns[-1], room // (16 if tail.mid_round else 3))
        sizes.append(self._trimmer.size(newest))
        reserve = 0 if tail.mid_round else room // 6
        reserve += self._summary(tail, room // 2)[1]
        if not tail.partial and (len(turns) == 1 or sum(sizes) + reserve <= room):
            return tail.start, turns
        while len(turns) > 1 and sum(sizes) > room // 4:
            del turns[0], sizes[0]
        return turns[0][0].id, turns

    def _summary(self, tail: _Tail, most: int) -> tuple[str | None, int]:
        """The summary within a number of tokens, and what it takes with its fence."""
        fence = fitting.MESSAGE_TOKENS + self._trimmer.count(fenced(""))
        summary = self._trimmer.cut(tail.thread.summary or "", most - fence)
        return (summary, fence + self._trimmer.count(summary)) if summary else (None, 0)

    def _recall(self, cut: _Cut, allowance: int) -> None:
        """Attach to the newest message the memories that the window does not already show."""
        tail, question = cut.tail, cut.tail.stored[-1]
        earlier = [message for turn in cut.turns for message in turn if message.id != question.id]
        given = (m for m in earlier if m.role != "assistant")  # its reasoning may never be sent
        notes = [note for message in given for note in recalled.notes_in(message)]
        day, *days_before = (attaching.date_line(self._scoped, m.at) for m in [question, *earlier])
        # One turn in the window carries the foremost facts. If all the rest fit, they follow;
        # otherwise later turns get only what bears on them.
        top_facts = not any(tail.by_id[m.id].envelope.get("foremost") for m in earlier)
        heading = day if top_facts or day != days_before[-1] else ""
        # Another sentence of a message that was recalled before may be wanted now.
        shown = {id for id, note in notes if prompt.is_dated(note)} | {
            m.id for m in [question, *earlier]
        }
        known = [
            *(prompt.quoted(note) for _, note in notes),
            *(m.text for m in earlier if m.role == "user"),
        ]
        only = Filter(self._kinds, exclude=frozenset(shown), thread=tail.thread.id)
        query = question.text[: limits.QUERY_CHARS].strip()
        recent = tuple(m.text for m in earlier if m.text)[-follow_ups.TURNS :]
        asked = Request(
            query, allowance, only, False, not top_facts, "\n".join(known), earlier=recent
        )
        found = attaching.block(self._scoped, heading, asked)

        stored = tail.by_id[question.id]
        envelope = stored.envelope_with(recalled=found.text, foremost=top_facts or None)
        with self._scoped.write() as tx:
            threads.require_unrevised(tx, tail.thread)
            visits = zip(included.visit(tx, self._scoped, "SHARE"), tail.revisions, strict=True)
            changes = [items.changed_since(tx, revision) for _, revision in visits]
            if found.ids and any(ids is None or not ids.isdisjoint(found.ids) for ids in changes):
                raise threads.Stale  # a source was erased or edited meanwhile
            items.update(tx, [question.id], envelope=envelope)
        self._recalled_at = cut.start

    def _finish(self, cut: _Cut, prefix: str) -> Window:
        """The window, with its layout stored."""
        tail, start, turns, room = cut
        sent = [message for turn in turns[:-1] for message in turn]
        left = room - self._trimmer.size(sent)
        least = self._trimmer.size(self._trimmer.fit(turns[-1], 0)) if turns else 0
        summary, tokens = self._summary(tail, min(room // 2, left - least))
        sent += self._trimmer.fit(turns[-1], left - tokens) if turns else []

        last, stored = Layout.of(tail.thread), [m for m in tail.stored if m.id >= start]
        head = f"{prefix}{tail.thread.summarised_to} {tokens}" if summary else prefix
        layout = Layout(
            budget=self._budget,
            start=start,
            revision=tail.thread.revision,
            head=zlib.crc32(head.encode()),
            altered=alterations(stored, sent),
            outdated=[pair for pair in tail.outdated if pair[0] >= start],
        ).following(last, stored)
        # While nothing has left the window, a new budget alone is not worth a write.
        is_whole = not (start or tail.thread.summary)
        if layout != (replace(last, budget=self._budget) if is_whole else last):
            with self._scoped.write() as tx:
                threads.require_unrevised(tx, tail.thread)
                threads.update(tx, tail.thread.id, layout=layout.to_json())

        kept = (blocks.without(m, reasoning=m.id <= layout.reasoning_after) for m in sent)
        messages = [_with_recalled(message) for message in kept if message]
        shown = (id for message in messages for id, _ in recalled.notes_in(message))
        return Window(
            summary=summary,
            messages=messages,
            system="\n\n".join(blocks.text_of(m.content) for m in tail.system).strip() or None,
            tokens=self._budget - room + tokens + self._trimmer.size(sent),
            recalled=tuple(dict.fromkeys(shown)),
        )


def _without_notes(message: Message, outdated: Pairs) -> Message:
    if not (ids := {id for holder, id in outdated if holder == message.id}):
        return message

    def sift(text: str) -> str:
        return recalled.without(text, lambda id, _: id in ids)

    content = blocks.rewritten(message.content, lambda text: sift(text) or (text and "(outdated)"))
    return replace(message, content=content, recalled=message.recalled and sift(message.recalled))


def _with_recalled(message: Message) -> Message:
    """A message whose content begins with its recalled block, ready to be sent."""
    if not (block := (message.recalled or "").strip()):
        return replace(message, recalled=None)
    if isinstance(message.content, str):
        return replace(message, content=f"{block}\n\n{message.content}", recalled=None)
    return replace(message, content=blocks.of(block) + blocks.of(message.content), recalled=None)
