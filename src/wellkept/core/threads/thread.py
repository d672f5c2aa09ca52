"""Threads: the turns of one conversation, stored as they happen."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Any

from wellkept import limits
from wellkept.core import checks, prompt
from wellkept.core.clock import When
from wellkept.core.engine import Engine, Scoped
from wellkept.core.threads import blocks, messages, recalled, traces
from wellkept.core.threads.promotion import Promoting, Promotion
from wellkept.core.threads.window import Window
from wellkept.core.threads.windowing import Windowing
from wellkept.errors import NotFound
from wellkept.records import Item, Message, Scope, ThreadInfo
from wellkept.storage import Transaction, items, threads
from wellkept.storage.store import Row

# An expired thread is not touched, and so gives no id.
TOUCH = f"""
    INSERT INTO threads (scope, id, name, created_at, updated_at, ttl)
    VALUES (:scope, :id, :name, :now, :now, :ttl)
    ON CONFLICT (scope, name) DO UPDATE
    SET updated_at = :now, archived = 0, ttl = coalesce(excluded.ttl, threads.ttl)
    WHERE {threads.LIVE}
    RETURNING id
"""


class Thread(Scoped):
    """A conversation. It comes to exist with its first message."""

    def __init__(self, engine: Engine, scope: Scope, id: str) -> None:
        super().__init__(engine, scope)
        self.id = checks.name(id, "A thread's id")
        self._ttl: int | None = None

    @property
    def has_model(self) -> bool:
        """Whether the store was opened with a model, as summaries and promotion need."""
        return self._engine.model is not None

    def add(
        self,
        role: str,
        content: str | Sequence[Any] | None = None,
        *,
        speaker: str | None = None,
        at: When | None = None,
        metadata: Mapping[str, Any] | None = None,
        tool_calls: Sequence[Any] | None = None,
        tool_call_id: str | None = None,
    ) -> Message:
        """Store one turn. `content` is a string or a provider's blocks.

        Writing reopens an archived thread, and starts an expired one afresh.
        """
        draft = messages.draft(
            self._engine.clock,
            role,
            content,
            speaker=speaker,
            at=at,
            metadata=metadata,
            tool_calls=tool_calls,
            tool_call_id=tool_call_id,
        )
        return self._add([draft])[0]

    def extend(self, messages: Iterable[Mapping[str, Any]]) -> list[Message]:
        """Store all of these or none. Each dict holds the arguments of `add`."""
        return self._add(self._drafts(messages))

    def messages(self, *, limit: int | None = None, after: int | None = None) -> list[Message]:
        """The messages in the order added. `after` is the last id of the page before."""
        start = checks.whole(after or 0, "after", 0, limits.ID)
        return self._page(checks.page_size(limit), after=start)

    def last(self, n: int) -> list[Message]:
        """The newest `n` messages, in the order added."""
        return self._page(checks.whole(n, "n", 0, limits.ID), back=True)[::-1]

    def pop(self) -> Message | None:
        """Remove the newest message and give it back, or None if there is none."""
        if not self.last(1):
            return None
        with self._write() as tx:
            thread = self._row(tx)
            row = thread and next(threads.messages(tx, thread["id"], back=True), None)
            if not (thread and row):
                return None
            items.delete(tx, [row["id"]])
            threads.revise(tx, thread, drop_summary=row["id"] <= thread["summarised_to"])
        return items.as_message(row, self.id)

    def info(self) -> ThreadInfo | None:
        """What is stored about the thread, or None if it does not exist. No model is called."""
        with self._read() as tx:
            if not (row := self._row(tx)):
                return None
            count = tx.value(
                "SELECT count(*) FROM items WHERE scope = :scope AND thread = :id", id=row["id"]
            )
        return ThreadInfo(
            id=self.id,
            created_at=items.from_micros(row["created_at"]),
            updated_at=items.from_micros(row["updated_at"]),
            ttl=row["ttl"] and row["ttl"] * items.MICROSECOND,
            archived=bool(row["archived"]),
            messages=count,
            summary=row["summary"],
            revision=row["revision"],
        )

    def window(self, budget: int = 4000, *, recall: int = 0, prefix: str = "") -> Window:
        """What to send now: the recent turns, after a summary of the older ones.

        It is a valid request within `budget` tokens, except that the newest question always goes
        in whole. `recall` is how many of those tokens may go to memories, which are attached to
        that question and replayed with it. `prefix` stands for whatever else you send first, such
        as a system prompt: when it changes, the reasoning that was bound to it is left out.
        """
        budget = checks.whole(budget, "budget", 0, limits.BUDGET_TOKENS)
        return Windowing(self._engine, self._scope, self.id, budget).cut(
            checks.whole(recall, "recall", 0, limits.BUDGET_TOKENS),
            checks.string(prefix, "prefix", limits.CONTENT_CHARS),
        )

    def promote(self) -> Promotion:
        """Have the model extract facts from the turns that it has not yet read.

        If it fails, `ModelError` is raised and the next call reads those turns again.
        """
        return Promoting(self._engine, self._scope).promote(self.id)

    def close(self) -> Promotion:
        """Promote what is left, if there is a model, and archive."""
        promotion = self.promote() if self.has_model else Promotion()
        self.archive()
        return promotion

    def archive(self) -> None:
        """Mark the thread as finished. It stays readable and searchable."""
        self._set(archived=1)

    def set_ttl(self, ttl: timedelta | None) -> None:
        """Expire this long after the last write or, with None, never."""
        self._ttl = checks.ttl(ttl)
        self._set(ttl=self._ttl)

    def delete(self) -> int:
        """Erase the thread for good, and give the number of messages. Promoted facts stay."""
        return self._erase("name = :name")

    def __repr__(self) -> str:
        return f"Thread({self.id!r})"

    def _row(self, tx: Transaction) -> Row | None:
        return threads.find(tx, self.id, self._now())

    def _page(self, size: int, *, after: int = 0, back: bool = False) -> list[Message]:
        with self._read() as tx:
            thread = self._row(tx)
            rows = threads.messages(tx, thread["id"], after=after, back=back) if thread else ()
            return [items.as_message(row, self.id) for row in islice(rows, size)]

    def _set(self, **columns: Any) -> None:
        with self._read() as tx:
            thread = self._row(tx)
        if thread and thread | columns != thread:
            with self._write() as tx:
                threads.update(tx, thread["id"], **columns)

    def _erase(self, condition: str) -> int:
        sql = f"SELECT id FROM threads WHERE scope = :scope AND {condition}"
        with self._read() as tx:
            if not tx.column(sql, name=self.id, now=self._now()):
                return 0
        with self._erasing() as tx:
            return traces.delete_threads(tx, tx.column(sql, name=self.id, now=self._now()))

    def _drafts(self, given: Iterable[Mapping[str, Any]]) -> list[Row]:
        return checks.each(partial(messages.draft, self._engine.clock), given, "message")

    def _add(self, drafts: Sequence[Row]) -> list[Message]:
        if not drafts:
            return []
        prepared = self._engine.index.prepare(drafts)
        while True:
            with self._write() as tx:
                [new] = tx.new_ids(1)
                if thread := tx.value(TOUCH, id=new, name=self.id, now=self._now(), ttl=self._ttl):
                    rows = [row | {"thread": thread} for row in traces.admit(tx, drafts)]
                    added = [items.as_message(r, self.id) for r in self._append(tx, rows, prepared)]
                    for message in added:
                        self._link_writes(tx, thread, message)
                    return added
            self._erase(f"name = :name AND {threads.EXPIRED}")

    def _link_writes(self, tx: Transaction, thread: int, message: Message) -> None:
        """What a memory tool stored was taken from the last thing that the user said."""
        if not any(map(recalled.written_by, blocks.results(message))):
            return
        turn = [message]
        for row in threads.messages(tx, thread, before=message.id, back=True):
            turn.insert(0, items.as_message(row, self.id))
            if blocks.opens_turn(turn[0]):
                break
        source = [turn[0].id] if blocks.opens_turn(turn[0]) else []
        written = [id for _, id in recalled.receipts(blocks.rounds(turn)[-1])]
        for item in items.fetch(tx, written, self._now()):
            items.link(tx, item.id, source, messages.SOURCE)


class Threads(Scoped):
    def thread(self, id: str, *, ttl: timedelta | None = None) -> Thread:
        """The thread with this id. With `ttl`, it expires that long after its last write."""
        thread = Thread(self._engine, self._scope, id)
        if ttl is not None:
            thread.set_ttl(ttl)
        return thread

    def threads(
        self, *, archived: bool | None = None, limit: int | None = None, after: str | None = None
    ) -> list[Thread]:
        """The threads, most recently written first. `after` is the last id of the page before."""
        states = [0, 1] if archived is None else [int(checks.flag(archived, "archived"))]
        now = self._now()
        with self._read() as tx:
            last: Row | None = {"updated_at": limits.ID, "id": limits.ID}
            if after is not None:
                last = threads.find(tx, checks.name(after, "after"), now)
            if last is None:
                raise NotFound(f"There is no thread {after!r}.")
            names = tx.column(
                f"""
                SELECT name FROM threads WHERE scope = :scope AND {threads.LIVE}
                AND archived IN :states AND (updated_at, id) < (:at, :id)
                ORDER BY updated_at DESC, id DESC LIMIT :size
                """,
                now=now,
                states=states,
                at=last["updated_at"],
                id=last["id"],
                size=checks.page_size(limit),
            )
        return [self.thread(name) for name in names]

    def quote(self, found: Iterable[Item]) -> str:
        """Items as a recalled block, such as for a tool's result. `forget` finds it in a thread."""
        return prompt.render(list(found), 0, self._engine.clock.timezone)
