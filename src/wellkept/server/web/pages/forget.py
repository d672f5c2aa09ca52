"""Forgetting, after a look at all that would go."""

from starlette.responses import Response

from wellkept import Forgotten, InvalidInput
from wellkept.server.access import without_paths
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest
from wellkept.server.web.rendering import fingerprint

LISTS = {"fact": "/facts", "log": "/log", "message": "/threads", "document": "/facts"}


def preview(visit: PageRequest) -> Response:
    return _show(visit, _plan(visit))


def forget(visit: PageRequest) -> Response:
    kind = visit.user.get(visit.id).kind
    plan = _plan(visit)
    if visit.typed("seen") != _seen(plan):
        error = "This list has changed since you saw it, so nothing was erased. Look it over again."
        return _show(visit, plan, 409, error=error)
    gone = visit.user.forget(visit.id, also=_ids(visit, "also"), keep=_ids(visit, "keep"))
    return visit.go(visit.url(LISTS[kind], done="forgotten", about=len(gone.items)))


def _plan(visit: PageRequest) -> Forgotten:
    also, keep = _ids(visit, "also"), _ids(visit, "keep")
    plan = visit.user.forget(visit.id, also=also, keep=keep, dry_run=True)
    return plan if visit.local else without_paths(plan)


def _show(visit: PageRequest, plan: Forgotten, status: int = 200, **values: str) -> Response:
    chosen = {name: _ids(visit, name) for name in ("also", "keep")}
    return visit.show(
        "forget", status, plan=plan, seen=_seen(plan), listed=PAGE_SIZE, **chosen, **values
    )


def _seen(plan: Forgotten) -> str:
    return fingerprint([plan.ids, plan.edits])


def _ids(visit: PageRequest, name: str) -> list[int]:
    written = visit.ticked(name)
    if not all(each.isdecimal() and len(each) < 19 for each in written):
        raise InvalidInput(f"{name} must be a whole number.")
    return [int(each) for each in written]
