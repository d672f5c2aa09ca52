from datetime import datetime, timedelta
from functools import partial
from typing import Annotated, Any

from fastapi import Query
from pydantic import AwareDatetime, TypeAdapter

from wellkept import LogEntry, NotFound, User
from wellkept.server.access import Reader
from wellkept.server.paging import Page, Paging
from wellkept.server.routing import Batch, Body, arguments_of, new_router
from wellkept.server.v1.derived import expose

router = new_router("/v1/log", "Log")
POSITION: TypeAdapter[tuple[datetime, int]] = TypeAdapter(tuple[AwareDatetime, int])


@arguments_of(User.log)
class NewEntry(Body): ...


class NewEntries(Body):
    entries: Batch[NewEntry]


@arguments_of(User.logs, "after")
class LogQuery(Paging): ...


expose(router, "POST", User.log, NewEntry)
expose(router, "POST /batch", User.log_many, NewEntries)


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
