"""The log, day by day."""

from itertools import groupby

from starlette.responses import Response

from wellkept.server.web.page_request import PAGE_SIZE, PageRequest
from wellkept.server.web.pages.editing import SOURCE


def days(visit: PageRequest) -> Response:
    entries = visit.user.logs(
        until=visit.asked("day") or None,
        newest_first=True,
        limit=PAGE_SIZE + 1,
        after=visit.number("after"),
    )
    zone = visit.memory.timezone
    by_day = groupby(entries[:PAGE_SIZE], lambda entry: entry.at.astimezone(zone).date())
    return visit.show(
        "log",
        days=[(day, list(run)) for day, run in by_day],
        today=visit.memory.now().date(),
        after=entries[PAGE_SIZE - 1].id if len(entries) > PAGE_SIZE else None,
    )


def add(visit: PageRequest) -> Response:
    allowed = bool(visit.typed("allow_secrets"))
    visit.user.log(visit.typed("text").strip(), source=SOURCE, allow_secrets=allowed)
    return visit.go(visit.url("/log", done="logged"))
