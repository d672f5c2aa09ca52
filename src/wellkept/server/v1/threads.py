from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any, Literal, get_args

from fastapi import Query, Request
from pydantic import Field, with_config

from wellkept import (
    Digest,
    Kind,
    Message,
    NotFound,
    Promotion,
    Thread,
    ThreadInfo,
    User,
    Window,
    limits,
)
from wellkept.server.access import Once, Reader, Writer, for_caller, user_in_project
from wellkept.server.lanes import MODEL_CALLS
from wellkept.server.paging import NAME, Page, Paging
from wellkept.server.routing import Arguments, Batch, Body, Name, arguments_of, new_router
from wellkept.server.v1.derived import expose
from wellkept.wire.bodies import Seconds
from wellkept.wire.codec import BATCH

router = new_router("/v1/threads", "Threads")
Tokens = Annotated[int, Field(ge=0, le=limits.BUDGET_TOKENS)]


class Lifetime(Body):
    ttl: Seconds | None = None
    private: bool = False

    def open(self, user: User, thread: str) -> Thread:
        return user.thread(thread, ttl=self.ttl, private=self.private)


@arguments_of(Thread.add)
class Turn(Body): ...


class NewMessage(Turn, Lifetime): ...


class NewMessages(Lifetime):
    messages: Batch[Turn] = Field(description="The turns to store, in order.")

    def store(self, user: User, thread: str) -> list[Message]:
        return self.open(user, thread).extend(turn.given() for turn in self.messages)


@arguments_of(Thread.promote)
class PromotionRequest(Body): ...


@arguments_of(Thread.window)
class WindowRequest(Body):
    # The limits are stated here too, so that /turn refuses a bad value before it stores anything.
    budget: Tokens = 4000
    recall: Tokens = Field(default=0, description="How many of the tokens may go to memories.")
    prefix: str = Field(
        default="",
        max_length=limits.CONTENT_CHARS,
        description="What you send first, such as a system prompt.",
    )
    kinds: list[Kind] = Field(default=list(get_args(Kind)), min_length=1)
    format: Literal["anthropic", "openai"] | None = Field(
        default=None, description="Also give the messages in this provider's form, as `formatted`."
    )

    def cut(self, thread: Thread) -> "FormattedWindow":
        cut = for_caller(thread.window(**self.given("format", *NewMessages.model_fields)))
        formatted = getattr(cut, self.format)() if self.format else None
        parts = {part.name: getattr(cut, part.name) for part in fields(cut)}
        return FormattedWindow(**parts, formatted=formatted)


class NewTurn(WindowRequest, NewMessages):
    pass


@dataclass(frozen=True)
class FormattedWindow(Window):
    """With a `format`, `formatted` is the value for `messages=` in that provider's API."""

    formatted: list[Any] | None = None


@dataclass(frozen=True)
class StoredTurn:
    stored: Annotated[list[Message], Field(description="The messages that were given, as stored.")]
    window: Annotated[FormattedWindow, Field(description="What to send to the model now.")]
    revision: Annotated[
        int | None,
        Field(description="The thread's. If it moves on, the window may hold what was forgotten."),
    ]


@with_config(ser_json_timedelta="float")
@dataclass(frozen=True)
class ThreadState(ThreadInfo):
    """`ttl` is in seconds."""


class ThreadQuery(Paging):
    archived: bool | None = None


class Newest(Arguments):
    n: int = Field(ge=1, le=BATCH)


@arguments_of(Thread.digest)
class DigestQuery(Arguments): ...


@router.get("")
def threads(user: Reader, query: Annotated[ThreadQuery, Query()]) -> Page[ThreadState]:
    """Threads, the most recently written first."""
    found = user.threads(archived=query.archived, limit=query.enough, cursor=query.position(NAME))
    page = query.page(found, lambda thread: thread.cursor)
    states = [ThreadState(**asdict(info)) for thread in page.items if (info := thread.info())]
    return Page(states, page.next_cursor)


@router.get("/{thread}")
def thread_info(user: Reader, thread: Name) -> ThreadState:
    """A thread's times, size and stored summary."""
    return _existing(user, thread)


@router.patch("/{thread}")
def set_ttl(user: Writer, thread: Name, body: Lifetime) -> ThreadState:
    """Change what is given: `ttl` after the last write, where `null` is never, or `private`."""
    _existing(user, thread)
    if "ttl" in body.model_fields_set:
        user.thread(thread).set_ttl(body.ttl)
    if "private" in body.model_fields_set:
        user.thread(thread).set_private(body.private)
    return _existing(user, thread)


@router.delete("/{thread}", status_code=204)
def delete_thread(user: Writer, thread: Name) -> None:
    """Erase a thread for good, if it is there. Promoted facts stay."""
    user.thread(thread).delete()


@router.post("/{thread}/messages")
def add(attempt: Once, thread: Name, body: NewMessage) -> Message:
    """Store one turn. A thread comes to exist with its first."""
    turn = body.given(*Lifetime.model_fields)
    return attempt.one(lambda user: body.open(user, thread).add(**turn))


@router.post("/{thread}/messages/batch")
def extend(attempt: Once, thread: Name, body: NewMessages) -> list[Message]:
    """Store all of these turns or none."""
    return attempt.many(lambda user: body.store(user, thread))


expose(router, "GET /{thread}/messages", Thread.messages, paged_by="id")
expose(router, "GET /{thread}/last", Thread.last, Newest)


@router.get("/{thread}/digest")
def digest(user: Reader, thread: Name, query: Annotated[DigestQuery, Query()]) -> Digest:
    """What it was about, what was decided and what is left open, in its own sentences."""
    if found := user.thread(thread).digest(**query.given()):
        return found
    raise NotFound("No thread has that id, or it is private.")


@router.post("/{thread}/pop")
def pop(attempt: Once, thread: Name) -> Message:
    """Remove the newest message and give it back."""

    def take(user: User) -> Message:
        if message := user.thread(thread).pop():
            return message
        raise NotFound("The thread has no messages.")

    return attempt.one(take)


@router.post("/{thread}/window")
@MODEL_CALLS.serves
def window(user: Writer, thread: Name, body: WindowRequest | None = None) -> FormattedWindow:
    """What to send now: the recent turns, after a summary of the older ones, which is stored."""
    return (body or WindowRequest()).cut(user.thread(thread))


@router.post("/{thread}/turn")
@MODEL_CALLS.serves
def turn(attempt: Once, thread: Name, body: NewTurn) -> StoredTurn:
    """Store these messages, all or none, and give the window. A retry gives it as it is now."""
    stored = attempt.many(lambda user: body.store(user, thread))
    opened = attempt.user.thread(thread)
    info = opened.info()
    return StoredTurn(stored, body.cut(opened), info.revision if info else None)


@router.post("/{thread}/promote")
@MODEL_CALLS.serves
def promote(
    request: Request, user: Writer, thread: Name, body: PromotionRequest | None = None
) -> Promotion:
    """Make facts from the unread turns. With no model, only the essentials are kept."""
    _existing(user, thread)
    given = body.given() if body else {}
    given["also"] = [user_in_project(request, project) for project in given.get("also", ())]
    return user.thread(thread).promote(**given)


@router.post("/{thread}/close")
@MODEL_CALLS.serves
def close(user: Writer, thread: Name) -> Promotion:
    """Promote what is left, and archive."""
    _existing(user, thread)
    return user.thread(thread).close()


@router.post("/{thread}/archive")
def archive(user: Writer, thread: Name) -> ThreadState:
    """Mark a thread as finished. It stays readable and searchable."""
    _existing(user, thread)
    user.thread(thread).archive()
    return _existing(user, thread)


def _existing(user: User, thread: str) -> ThreadState:
    if info := user.thread(thread).info():
        return ThreadState(**asdict(info))
    raise NotFound("No thread has that id.")
