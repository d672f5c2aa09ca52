"""Threads: the list, and one conversation from any place in it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from wellkept import Item, Message, MessageParts, NotFound, Thread, ThreadInfo, message_parts
from wellkept.server.web.page_request import LEAD_IN, PAGE_SIZE, PageRequest
from wellkept.server.web.rendering import fingerprint

GIST_CHARS = 400  # of each digest in the list


def listing(visit: PageRequest) -> Response:
    threads = visit.user.threads(limit=PAGE_SIZE + 1, cursor=visit.asked("after") or None)
    rows = [
        (info, thread.digest(size=GIST_CHARS))
        for thread in threads[:PAGE_SIZE]
        if (info := thread.info())
    ]
    last = threads[PAGE_SIZE - 1].cursor if len(threads) > PAGE_SIZE else None
    return visit.show("threads", threads=rows, last=last)


def reading(visit: PageRequest) -> Response:
    thread, info = _named_thread(visit)
    # A page that lies beyond the messages that are left gives way to the nearest that is not.
    messages = _asked_for(visit, thread) or (
        thread.messages(limit=PAGE_SIZE) if visit.asked("before") else thread.last(PAGE_SIZE)
    )
    earlier = thread.last(LEAD_IN, before=messages[0].id) if messages else []
    return visit.show(
        "thread",
        thread=info,
        digest=thread.digest(),
        made=_made(visit),
        messages=[*_with_calls(earlier + messages)][len(earlier) :],
        at=visit.number("at"),
        earlier=earlier,
        later=messages and thread.messages(limit=1, after=messages[-1].id),
    )


def preview(visit: PageRequest, status: int = 200, **values: str) -> Response:
    thread, info = _named_thread(visit)
    first = thread.messages(limit=LEAD_IN)
    return visit.show("delete_thread", status, thread=info, first=first, **values)


def delete(visit: PageRequest) -> Response:
    thread = visit.user.thread(visit.asked("name"))
    if not (info := thread.info()) and visit.typed("once"):  # as when a form is sent twice
        return visit.go(visit.url("/threads", done="gone"))
    if visit.typed("seen") != fingerprint(info):
        error = "This thread has changed since you saw it, so nothing was deleted. Look again."
        return preview(visit, 409, error=error)
    thread.delete()
    return visit.without_queries(visit.go(visit.url("/threads", done="deleted")))


def _named_thread(visit: PageRequest) -> tuple[Thread, ThreadInfo]:
    """The thread that the address gives by its name, or by one of its messages."""
    name, at = visit.asked("name"), visit.number("at")
    if at and not name:
        if not isinstance(message := visit.user.get(at), Message):
            raise NotFound("That is not a message.")
        name = message.thread
    thread = visit.user.thread(name)
    if not (info := thread.info()) or not info.messages:
        raise NotFound("There is no such thread. It may have expired or been deleted.")
    return thread, info


def _with_calls(messages: list[Message]) -> Iterator[tuple[Message, MessageParts, list[Any]]]:
    """Each message with its parts and, for each of its results, the call that it answers."""
    calls: dict[str, tuple[str, Any]] = {}
    for message in messages:
        parts = message_parts(message)
        calls.update(zip(parts.call_ids, parts.calls, strict=True))
        yield message, parts, [calls.get(id) for id in parts.result_ids]


def _made(visit: PageRequest) -> Item | None:
    """The fact from which the visitor came to the marked message."""
    with suppress(NotFound):
        if fact := visit.number("fact"):
            return visit.user.get(fact)
    return None


def _asked_for(visit: PageRequest, thread: Thread) -> list[Message]:
    if at := visit.number("at"):
        before = thread.last(LEAD_IN, before=at)
        return before + thread.messages(limit=PAGE_SIZE - len(before), after=at - 1)
    if visit.asked("before") or visit.asked("end"):
        return thread.last(PAGE_SIZE, before=visit.number("before"))
    return thread.messages(limit=PAGE_SIZE, after=visit.number("after"))
