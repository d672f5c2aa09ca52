from datetime import datetime, timedelta
from functools import partial
from typing import Annotated, Any

from fastapi import Query
from pydantic import AwareDatetime, Field, TypeAdapter

from wellkept import LogEntry, NotFound, User, limits
from wellkept.server.access import Once, Reader
from wellkept.server.paging import Page
from wellkept.server.routing import Batch, Body, When, new_router
from wellkept.server.v1.facts import Labelled

router = new_router("/v1/log", "Log")
POSITION: TypeAdapter[tuple[datetime, int]] = TypeAdapter(tuple[AwareDatetime, int])


class NewEntry(Body):
    text: str
    at: When | None = None
    tags: list[str] = Field(default=[], max_length=limits.TAGS)
    source: str | None = None
    metadata: dict[str, Any] | None = None
    allow_secrets: bool = False


class NewEntries(Body):
    entries: Batch[NewEntry]


class LogQuery(Labelled):
    since: When | None = None
    until: When | None = None
    newest_first: bool = False


@router.post("")
def log(attempt: Once, body: NewEntry) -> LogEntry:
    """Note that something happened."""
    return attempt.one(lambda user: user.log(**body.given()))


@router.post("/batch")
def log_many(attempt: Once, body: NewEntries) -> list[LogEntry]:
    """Note all of these entries or none."""
    return attempt.many(lambda user: user.log_many(entry.given() for entry in body.entries))


@router.get("")
def logs(user: Reader, query: Annotated[LogQuery, Query()]) -> Page[LogEntry]:
    """Entries in time order."""
    filters: dict[str, Any] = query.given("cursor") | {"limit": query.enough}
    if (last := query.position(POSITION)) is None:
        found = user.logs(**filters)
    else:
        try:
            found = user.logs(**filters, after=last[1])
        except NotFound:
            found = _after_forgotten(user, filters, *last)
    return query.page(found, lambda entry: (entry.at, entry.id))


def _after_forgotten(user: User, filters: dict[str, Any], at: datetime, id: int) -> list[LogEntry]:
    """The entries that follow one that is gone: those with its time, then the rest."""
    step, bound = (-1, "until") if filters.get("newest_first") else (1, "since")
    logs = partial(user.logs, **filters)
    tied = logs(since=at, until=at, limit=None)
    beyond: dict[str, Any] = {bound: at + timedelta(microseconds=step)}
    return [entry for entry in tied if (entry.id - id) * step > 0] + logs(**beyond)
