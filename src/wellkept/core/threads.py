"""Threads: the turns of one conversation, stored as they happen."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from wellkept import limits
from wellkept.core import checks
from wellkept.core.clock import When
from wellkept.core.engine import Engine, Scoped
from wellkept.errors import InvalidInput
from wellkept.records import Content, Message, Scope
from wellkept.storage import Transaction, items
from wellkept.storage.store import Row

ROLES = ("user", "assistant", "system", "developer", "tool")
TEXT_BLOCKS = ("text", "input_text", "output_text")
LIVE = "(ttl IS NULL OR updated_at + ttl > :now)"


class Thread(Scoped):
    """A conversation. It comes to exist with its first message."""

    def __init__(self, engine: Engine, scope: Scope, id: str, ttl: timedelta | None = None):
        super().__init__(engine, scope)
        self.id = checks.name(id, "A thread's id")
        if ttl is not None and not (
            isinstance(ttl, timedelta) and timedelta(0) < ttl <= timedelta(days=365_000)
        ):
            raise InvalidInput("ttl must be a positive timedelta of at most 1,000 years.")
        self._ttl = None if ttl is None else ttl // items.MICROSECOND

    def add(
        self,
        role: str,
        content: Content,
        *,
        speaker: str | None = None,
        at: When | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Message:
        """Store one turn. `content` is a string or a provider's blocks."""
        return self._add([self._turn(role, content, speaker=speaker, at=at, metadata=metadata)])[0]

    def extend(self, messages: Iterable[Mapping[str, Any]]) -> list[Message]:
        """Store all of these or none. Each dict holds the arguments of `add`."""
        return self._add(checks.each(self._turn, messages, "message"))

    def messages(self) -> list[Message]:
        """Every message, in the order added."""
        with self._read() as tx:
            rows = tx.rows(
                f"""
                SELECT * FROM items WHERE scope = :scope AND thread = (
                    SELECT id FROM threads WHERE scope = :scope AND name = :name AND {LIVE}
                ) ORDER BY id
                """,
                name=self.id,
                now=self._now(),
            )
        return [items.as_message(row, self.id) for row in rows]

    def _turn(
        self,
        role: str,
        content: Content,
        *,
        speaker: str | None = None,
        at: When | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Row:
        if role not in ROLES:
            raise InvalidInput(f"role must be one of: {', '.join(ROLES)}.")
        encoded = checks.json_value(content, "content", limits.CONTENT_CHARS)
        said = _said(content) if role in ("user", "assistant") else ""
        now = self._now()
        return {
            "kind": "message",
            "text": said,
            "content": None if content == said else encoded,
            "role": role,
            "speaker": checks.optional_name(speaker, "speaker"),
            "at": now if at is None else self._engine.clock.start(at, "at"),
            "created_at": now,
            "metadata": checks.metadata_json(metadata),
        }

    def _add(self, turns: Sequence[Row]) -> list[Message]:
        if not turns:
            return []
        prepared = self._engine.index.prepare(turns)
        with self._write() as tx:
            thread = self._touch(tx)
            rows = self._append(tx, [turn | {"thread": thread} for turn in turns], prepared)
        return [items.as_message(row, self.id) for row in rows]

    def _touch(self, tx: Transaction) -> int:
        thread: int = tx.value(
            """
            INSERT INTO threads VALUES (:scope, :id, :name, :now, :now, :ttl)
            ON CONFLICT (scope, name)
            DO UPDATE SET updated_at = :now, ttl = coalesce(excluded.ttl, threads.ttl)
            RETURNING id
            """,
            id=tx.new_ids(1)[0],
            name=self.id,
            now=self._now(),
            ttl=self._ttl,
        )
        return thread


class Threads(Scoped):
    def thread(self, id: str, *, ttl: timedelta | None = None) -> Thread:
        """The thread with this id. With `ttl`, it expires that long after its last write."""
        return Thread(self._engine, self._scope, id, ttl)

    def threads(self) -> list[Thread]:
        """All threads, the most recently written first."""
        with self._read() as tx:
            names = tx.column(
                f"SELECT name FROM threads WHERE scope = :scope AND {LIVE} "
                "ORDER BY updated_at DESC, id DESC",
                now=self._now(),
            )
        return [self.thread(name) for name in names]


def _said(content: Content) -> str:
    """The words of a turn, without its tool calls, tool results and reasoning."""
    if isinstance(content, list) and all(isinstance(block, dict) for block in content):
        texts = (block.get("text") for block in content if block.get("type") in TEXT_BLOCKS)
        content = "\n".join(text for text in texts if isinstance(text, str))
    if not isinstance(content, str):
        raise InvalidInput("content must be a string or a list of blocks.")
    return content.replace("\0", "\ufffd")
