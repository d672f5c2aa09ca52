"""The log, day by day."""

from contextlib import suppress
from datetime import date, timedelta
from itertools import groupby

from starlette.responses import Response

from wellkept import LogEntry, User
from wellkept.server.web import forms
from wellkept.server.web.page_request import LEAD_IN, PAGE_SIZE, PageRequest
from wellkept.server.web.pages.editing import SOURCE


def days(visit: PageRequest) -> Response:
    at = visit.number("at")
    entries = visit.user.logs(
        until=visit.asked("day") or None,
        newest_first=True,
        limit=PAGE_SIZE + 1,
        after=_lead_in(visit, at) if at else visit.number("after"),
    )
    zone = visit.memory.timezone
    by_day = groupby(entries[:PAGE_SIZE], lambda entry: entry.at.astimezone(zone).date())
    return visit.show(
        "log",
        days=[(day, list(run)) for day, run in by_day],
        at=at,
        next_day=_next_day(visit),
        today=visit.memory.now().date(),
        after=entries[PAGE_SIZE - 1].id if len(entries) > PAGE_SIZE else None,
    )


def add(visit: PageRequest) -> Response:
    allowed = bool(visit.typed("allow_secrets"))

    def write(user: User) -> list[LogEntry]:
        return [user.log(visit.typed("text").strip(), source=SOURCE, allow_secrets=allowed)]

    return forms.perform(visit, write, "logged", "/log")


def _lead_in(visit: PageRequest, id: int) -> int | None:
    """The entry after which a page must begin for another of that day to be on it."""
    later = visit.user.logs(until=visit.asked("day") or None, limit=LEAD_IN + 1, after=id)
    return later[-1].id if len(later) > LEAD_IN else None


def _next_day(visit: PageRequest) -> date | None:
    """The first day that has an entry, after the one that was asked for."""
    with suppress(ValueError):
        since = date.fromisoformat(visit.asked("day")) + timedelta(days=1)
        for entry in visit.user.logs(since=since, limit=1):
            return entry.at.astimezone(visit.memory.timezone).date()
    return None
