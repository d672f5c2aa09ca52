"""What the client sends. An option that cannot be honoured is refused, or marked as ignored."""

from datetime import datetime, tzinfo
from typing import Any, Literal

from pydantic import Field

from wellkept import Fact, limits
from wellkept.server.routing import Batch, Body
from wellkept.wire.codec import BATCH

Json = dict[str, Any]


class Changes(Body):
    source: str | None = None
    tags: list[str] | None = Field(default=None, max_length=limits.TAGS)
    importance: float | None = None
    metadata: Json | None = None
    event_type: str | None = None


class NewMemory(Changes):
    text: str
    session_id: str | None = None
    end_user_id: str | None = None
    client_ref: str | None = Field(default=None, max_length=128)


class NewMemories(Body):
    items: Batch[NewMemory]
    deduplicate: bool = Field(
        default=True, description="Ignored: the same text is always the same fact."
    )


class QueryFilters(Body):
    memory_type: str | None = None
    source: str | None = None
    tags: list[str] = Field(default=[], max_length=limits.TAGS)
    since: str | None = None
    until: str | None = None
    include_summaries: bool | None = Field(
        default=None, description="Ignored: no fact is a summary."
    )


class MemoryQuery(Body):
    query: str
    k: int = Field(default=5, ge=1, le=BATCH)
    filters: QueryFilters = QueryFilters()
    session_id: str | None = None
    traversal_depth: int | None = Field(default=None, description="Ignored: there is no graph.")


class ForgetFilters(Body):
    source: str | None = None
    event_type: str | None = None
    tags: list[str] = Field(default=[], max_length=limits.TAGS)
    before: datetime | None = Field(default=None, strict=False)
    after: datetime | None = Field(default=None, strict=False)

    def passes(self, fact: Fact, zone: tzinfo) -> bool:
        """A time without an offset is one in `zone`."""
        before, after = (
            t and t.replace(tzinfo=t.tzinfo or zone) for t in (self.before, self.after)
        )
        return (
            self.source in (None, fact.source)
            and self.event_type in (None, fact.metadata.get("event_type"))
            and set(self.tags).issubset(fact.tags)
            and (before is None or fact.at < before)
            and (after is None or fact.at > after)
        )


class Forgetting(Body):
    memory_ids: list[int] | None = Field(default=None, max_length=BATCH)
    filters: ForgetFilters | None = None
    dry_run: bool = False
    reason: str | None = Field(
        default=None, description="Ignored: nothing is kept of what is forgotten."
    )


class Signal(Body):
    signal: Literal["positive", "negative", "retrieved", "ignored"]
    comment: str | None = Field(default=None, description="Ignored.")
