"""Forgetting, after a look at all that would go."""

from starlette.responses import Response

from wellkept import Forgotten
from wellkept.server.access import without_paths
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest
from wellkept.server.web.rendering import fingerprint

LISTS = {"fact": "/facts", "log": "/log", "message": "/threads", "document": "/facts"}


def preview(visit: PageRequest) -> Response:
    return visit.show("forget", plan=_plan(visit), listed=PAGE_SIZE)


def forget(visit: PageRequest) -> Response:
    kind = visit.user.get(visit.id).kind
    plan = _plan(visit)
    if visit.typed("seen") != fingerprint(plan.ids):
        error = "This list has changed since you saw it, so nothing was erased. Look it over again."
        return visit.show("forget", 409, plan=plan, listed=PAGE_SIZE, error=error)
    gone = visit.user.forget(visit.id)
    return visit.go(visit.url(LISTS[kind], done="forgotten", about=len(gone.items)))


def _plan(visit: PageRequest) -> Forgotten:
    plan = visit.user.forget(visit.id, dry_run=True)
    return plan if visit.local else without_paths(plan)
