"""The records that queries take and give. Times are whole microseconds since 1970, in UTC."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from wellkept.records import Document, Fact, Item, Kind, LogEntry, Message, Metadata, Status
from wellkept.text.forms import spaced

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
NEVER = 2**63 - 1


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredItem:
    """A fact, log entry, message or document. Its `id` is 0 until it is stored."""

    id: int = 0
    kind: Kind
    text: str
    at: int
    created_at: int
    until: int | None = None  # when a fact stops being true, or when a document expires
    tags: tuple[str, ...] = ()
    metadata: Metadata = field(default_factory=dict)
    source: str | None = None
    key: str | None = None
    # Facts
    section: str | None = None
    importance: float = 0.5
    pinned: bool = False
    lineage: int | None = None  # shared by all versions of one fact
    referenced_at: int | None = None
    reason: str | None = None  # why it ended
    expires: int | None = None  # the end date it was given, which a next version may come before
    scheduled: bool = False  # `until` lay ahead when it was set
    # Messages. A document's value is its `content` too.
    thread: int | None = None
    role: str | None = None
    speaker: str | None = None
    content: Any = None
    envelope: dict[str, Any] = field(default_factory=dict)  # tool calls, and the recalled block

    @property
    def digest(self) -> int:
        return digest(self.text)

    @property
    def statement(self) -> str:
        """The text, after its key if it is a bare value that means nothing without that."""
        is_bare = self.key and len(self.text.split(maxsplit=2)) <= 2
        return f"{self.key}: {self.text}".replace("_", " ") if is_bare else self.text

    @property
    def last_used(self) -> int:
        """When a fact was last referenced. One that was planned ahead is fresh when it begins."""
        return max(self.referenced_at or 0, self.at)

    @property
    def shown(self) -> list[int]:
        """The ids of what the model was shown by this message's turn, of which it has no copy."""
        ids = self.envelope.get("shown")  # an imported envelope may hold anything
        return [id for id in ids if isinstance(id, int)] if isinstance(ids, list) else []

    def status(self, now: int) -> Status:
        """Whether a fact holds now. `storage.facts` has the same three conditions in SQL.

        Only a start or an end that was set ahead of time waits for the clock. So what was just
        remembered or retired is so for every reader, even one whose clock is behind the writer's.
        """
        if self.until is not None and (self.until <= now or not self.scheduled):
            return "past"
        return "current" if self.has_begun(now) else "upcoming"

    def has_begun(self, now: int) -> bool:
        return self.at <= max(now, self.created_at)

    def as_item(self, thread_name: str, now: int) -> Item:
        match self.kind:
            case "fact":
                return self.as_fact(now)
            case "log":
                return self.as_log_entry()
            case "message":
                return self.as_message(thread_name)
            case "document":
                return self.as_document()

    def as_fact(self, now: int) -> Fact:
        return Fact(
            **self._common(),
            key=self.key,
            section=self.section,
            tags=self.tags,
            importance=self.importance,
            pinned=self.pinned,
            until=self._until(),
            source=self.source,
            reason=self.reason,
            status=self.status(now),
        )

    def as_log_entry(self) -> LogEntry:
        return LogEntry(**self._common(), tags=self.tags, source=self.source)

    def as_message(self, thread_name: str) -> Message:
        return Message(
            **self._common(),
            thread=thread_name,
            role=str(self.role),
            content=self.content,
            speaker=self.speaker,
            tool_calls=self.envelope.get("tool_calls"),
            tool_call_id=self.envelope.get("tool_call_id"),
            recalled=self.envelope.get("recalled"),
        )

    def as_document(self) -> Document:
        return Document(
            **self._common(),
            key=str(self.key),
            value=self.content,
            created_at=from_micros(self.created_at),
            until=self._until(),
        )

    def envelope_with(self, **entries: Any) -> dict[str, Any]:
        """The envelope with these entries set, or removed where they are None."""
        return {name: each for name, each in (self.envelope | entries).items() if each is not None}

    def _common(self) -> dict[str, Any]:
        at = from_micros(self.at)
        return {"id": self.id, "text": self.text, "at": at, "metadata": self.metadata}

    def _until(self) -> datetime | None:
        return None if self.until is None else from_micros(self.until)


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredThread:
    id: int
    name: str
    created_at: int
    updated_at: int
    ttl: int | None = None
    archived: bool = False
    private: bool = False
    summary: str | None = None
    summarised_to: int = 0  # the summary covers the messages up to this id
    promoted_to: int = 0  # a model has read the messages for facts up to this id
    scanned_to: int = 0  # and promotion with no model, up to this one
    left_out: str | None = None  # the topics that it was told not to keep, with spaces between
    revision: int = 0  # goes up when a message is removed or rewritten
    layout: str | None = None  # how the last window was cut, as JSON


@dataclass(frozen=True, slots=True)
class Link:
    """`item` was made from `origin`, or holds a copy of it."""

    item: int
    origin: int
    relation: str


@dataclass(frozen=True, slots=True)
class Confirmation:
    """Someone said that a fact still holds. Facts confirmed in one call share a `batch`."""

    item: int
    batch: int
    digest: int  # of the text that was confirmed, so that a correction voids this
    at: int


@dataclass(frozen=True)
class Selection:
    """Which items a search may return. `among`, if given, holds the only ids allowed."""

    kinds: list[Kind]
    now: int
    true_at: int  # a fact must not have ended by then
    also: list[int]  # unless it is one of these
    since: int
    latest: int
    exclude: list[int]
    among: list[int] | None
    hidden: list[int]  # threads


def digest(text: str) -> int:
    """A hash that is the same for texts that differ only in spacing or Unicode composition."""
    canonical = spaced(text)
    return int.from_bytes(hashlib.blake2b(canonical.encode(), digest_size=8).digest(), signed=True)


def to_micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + micros * MICROSECOND


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def strings(value: Any) -> Iterator[str]:
    """Every string in a JSON value that a model would read, also inside JSON held as a string."""
    if isinstance(value, str):
        yield value
        if value.startswith(("{", "[", '"')):
            with suppress(ValueError, RecursionError):
                yield from strings(json.loads(value))
    elif isinstance(value, list):
        for each in value:
            yield from strings(each)
    elif isinstance(value, dict):
        for each in value.values():
            yield from strings(each)
