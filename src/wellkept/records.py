"""What the public API returns. Times are aware datetimes in UTC."""

import hashlib
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal

Kind = Literal["fact", "log", "message", "document"]
Status = Literal["current", "upcoming", "past"]
Metadata = dict[str, Any]
Content = str | list[dict[str, Any]] | None

SHARED_MARK = "\ufdd0"  # a code point that Unicode keeps out of all text


@dataclass(frozen=True, slots=True)
class Scope:
    """The one access boundary: everything stored belongs to exactly one scope.

    A shared scope is nobody's. Its `user` is its name after a mark that no user's id may have.
    """

    user: str
    project: str = "default"
    environment: str = "default"

    @property
    def shared(self) -> str | None:
        """The name of a shared scope, or None for a person's."""
        return self.user[1:] if self.user.startswith(SHARED_MARK) else None

    @property
    def origin(self) -> str:
        """How the scope is named beside another, as `shared:handbook` or `project:shop`."""
        return f"shared:{self.shared}" if self.shared else f"project:{self.project}"


@dataclass(frozen=True, slots=True)
class Fact:
    """Something durable, true from `at` to `until`, either of which may lie ahead.

    `status` is as of the moment the fact was read. `reason` says why it ended, or will.
    """

    id: int
    text: str
    key: str | None
    section: str | None
    tags: tuple[str, ...]
    importance: float
    pinned: bool
    at: datetime
    until: datetime | None
    source: str | None
    metadata: Metadata
    kind: Literal["fact"] = "fact"
    reason: str | None = None
    status: Status = "current"

    @property
    def fingerprint(self) -> str:
        """Stands for this fact exactly as it was read. `User.write_once` can `expect` it."""
        return f"{self.id}-{hashlib.sha256(ascii(as_dict(self)).encode()).hexdigest()[:16]}"


@dataclass(frozen=True, slots=True)
class LogEntry:
    """Something that happened."""

    id: int
    text: str
    at: datetime
    tags: tuple[str, ...]
    source: str | None
    metadata: Metadata
    kind: Literal["log"] = "log"

    @property
    def section(self) -> str | None:
        """The heading above the entry, if it came from a Markdown file."""
        heading = self.metadata.get("section") if self.source == "markdown" else None
        return heading if isinstance(heading, str) else None


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a thread. `content` is as it was given; `text` is the part that was said.

    `recalled` is the block of memories that a window attached to this turn.
    """

    id: int
    thread: str
    role: str
    content: Content
    text: str
    speaker: str | None
    at: datetime
    metadata: Metadata
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None
    recalled: str | None = None
    kind: Literal["message"] = "message"


@dataclass(frozen=True, slots=True)
class ThreadInfo:
    """A thread as stored. `revision` goes up when one of its messages is removed or rewritten."""

    id: str
    created_at: datetime
    updated_at: datetime
    ttl: timedelta | None
    archived: bool
    messages: int
    summary: str | None
    revision: int
    private: bool = False


@dataclass(frozen=True, slots=True)
class DigestLine:
    """A sentence or a few from the message with this `id`, with credentials masked."""

    id: int
    role: str
    text: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Digest:
    """A conversation in its own sentences. Each part is in the order that it was said.

    Only a coding agent's has the parts after `open`. `fixes` are the commands that passed where one
    like them had failed, `commands` are others that passed, and `files` are the paths it changed.
    """

    thread: str
    about: tuple[DigestLine, ...] = ()
    decided: tuple[DigestLine, ...] = ()
    open: tuple[DigestLine, ...] = ()
    done: tuple[DigestLine, ...] = ()
    findings: tuple[DigestLine, ...] = ()
    fixes: tuple[DigestLine, ...] = ()
    commands: tuple[DigestLine, ...] = ()
    files: tuple[DigestLine, ...] = ()

    def parts(self) -> dict[str, tuple[DigestLine, ...]]:
        """The parts that hold anything, by name."""
        return {each.name: part for each in fields(self)[1:] if (part := getattr(self, each.name))}


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens as a model reported them. `cached_tokens` are part of `input_tokens`."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
        )


@dataclass(frozen=True, slots=True)
class Document:
    """A whole file or JSON value that a framework keeps under a key."""

    id: int
    key: str
    value: Any
    text: str
    created_at: datetime
    at: datetime
    until: datetime | None
    metadata: Metadata
    kind: Literal["document"] = "document"


Item = Fact | LogEntry | Message | Document


@dataclass(frozen=True, slots=True)
class Hit:
    """A search result. The values of `signals` add up to `score`; `item` is the whole record.

    `origin` names the scope that it came from, unless that is the user's own.
    """

    id: int
    kind: Kind
    text: str
    at: datetime
    score: float
    metadata: Metadata
    signals: dict[str, float]
    thread: str | None
    item: Item = field(repr=False)
    origin: str | None = None


@dataclass(frozen=True, slots=True)
class Context:
    """A block for the prompt, the ids in it, and the number of things that did not fit.

    `partial` holds those of the ids from which only some sentences are quoted.
    """

    text: str
    tokens: int
    ids: tuple[int, ...]
    omitted: int
    partial: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Edit:
    """What an erasure does to an item that held a trace. With no `after`, nothing is left of it.

    `parts` names what a message loses besides text: any of "recalled", "tool_calls",
    "tool_results", "reasoning" and "metadata".
    """

    id: int
    kind: Kind
    thread: str | None
    before: str
    after: str | None
    parts: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Forgotten:
    """What an erasure took, or in a dry run would take.

    `resembling` holds what stays and may say the same in other words; `files` holds the linked
    Markdown files that lose a line, and `uncleaned` the linked files and folders that were out of
    reach; `edits` holds each other item that loses something, and `edited` the ids of those of
    which a part stays. `scopes` names the scopes that are erased whole. `elsewhere` counts the
    messages in other scopes that lose a recalled copy, or what a reply made of one.

    Marks are the digests that keep what was forgotten earlier from being imported again. Erasing
    one project keeps them (`marks_kept`), and erasing the whole person does not (`marks_dropped`).
    """

    items: tuple[Item, ...]
    summaries: int = 0
    resembling: tuple[Hit, ...] = ()
    files: tuple[str, ...] = ()
    dry_run: bool = False
    edited: tuple[int, ...] = ()
    uncleaned: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    scopes: tuple[Scope, ...] = ()
    elsewhere: int = 0
    marks_kept: int = 0
    marks_dropped: int = 0

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(item.id for item in self.items)


@dataclass(frozen=True, slots=True)
class Swept:
    """How much a sweep erased."""

    threads: int
    messages: int
    documents: int


@dataclass(frozen=True, slots=True)
class Stats:
    """How much one scope holds. `facts` are the current ones, and `past_facts` have ended."""

    facts: int
    past_facts: int
    log_entries: int
    threads: int
    messages: int
    documents: int
    pending: int = 0  # found by keyword only, until `embed_pending` has run
    upcoming_facts: int = 0


@dataclass(frozen=True, slots=True)
class Remark:
    """One sentence of a user's message, with that message's id."""

    message: int
    text: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Person:
    """Someone in the user's life, or a pet. `relation` is the user's word, such as "aunt".

    One who is `former` has a successor, as an earlier boss does, or was called that. `remarks` are
    what else was said of them, which no fact was made from.
    """

    name: str | None
    relation: str
    former: bool
    facts: tuple[Fact, ...]
    remarks: tuple[Remark, ...]


@dataclass(frozen=True, slots=True)
class Section:
    """A heading, and how many current facts stand under it. Those under none have no `name`."""

    name: str | None
    facts: int


@dataclass(frozen=True, slots=True)
class ApiKey:
    """What a key may do. With no `user`, it may act for any user of its project and environment.

    With `any_project`, its `project` is only the default. It may read the shared scopes in
    `read_shared`, and also change those in `write_shared`. Both name scopes of its own `project`.
    A key that is `metrics_only` reaches no memory.
    """

    id: str
    name: str | None
    project: str
    environment: str
    user: str | None
    read_only: bool
    created_at: datetime
    read_shared: tuple[str, ...] = ()
    write_shared: tuple[str, ...] = ()
    any_project: bool = False
    expires_at: datetime | None = None
    metrics_only: bool = False

    def may_read(self, scope: Scope) -> bool:
        if self.metrics_only:
            return False
        if scope.shared:
            is_granted = scope.shared in self.read_shared + self.write_shared
        else:
            is_granted = self.user in (None, scope.user)
        in_project = scope.project == self.project or (self.any_project and not scope.shared)
        return is_granted and in_project and scope.environment == self.environment

    def may_write(self, scope: Scope) -> bool:
        is_granted = not self.read_only and scope.shared in (None, *self.write_shared)
        return is_granted and self.may_read(scope)


@dataclass(frozen=True, slots=True)
class Check:
    """One line of a store's health report."""

    name: str
    ok: bool
    detail: str


def as_dict(record: Any) -> Any:
    """A record as plain JSON values, with times in ISO 8601. Works as `json.dumps(default=)`."""
    if is_dataclass(record):
        return {each.name: as_dict(getattr(record, each.name)) for each in fields(record)}
    if isinstance(record, list | tuple):
        return [as_dict(each) for each in record]
    if isinstance(record, timedelta):
        return record.total_seconds()
    return record.isoformat() if isinstance(record, date) else record
