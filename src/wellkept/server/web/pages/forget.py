"""Forgetting, after a look at all that would go."""

from collections.abc import Collection

from starlette.responses import Response

from wellkept import Forgotten, NotFound
from wellkept.server.access import without_paths
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest
from wellkept.server.web.rendering import fingerprint

LISTS = {"fact": "/facts", "log": "/log", "message": "/threads", "document": "/documents"}
CHANGED = "This list has changed since you saw it, so nothing was erased. Look it over again."
MORE = "What you ticked has traces of its own, so nothing was erased yet. Look them over too."


def preview(visit: PageRequest) -> Response:
    return _show(visit, [], [])


def forget(visit: PageRequest) -> Response:
    """The form has the choices that its list was made with, and the ticks as they are now."""
    try:
        kind = visit.user.get(visit.id).kind
    except NotFound:
        if not visit.typed("once"):
            raise
        return visit.go(visit.url("/facts", done="gone"))  # as when a form is sent twice
    ticked = set(visit.numbers("take"))
    also = [id for id in visit.numbers("optional") if id in ticked]
    keep = [id for id in visit.numbers("trace") if id not in ticked]
    try:
        shown = _plan(visit, visit.numbers("also"), visit.numbers("keep"))
        plan = _plan(visit, also, keep)
    except NotFound:
        return _show(visit, [], [], 409, error=CHANGED)
    if visit.typed("seen") != _seen(shown):
        return _show(visit, also, keep, 409, error=CHANGED)
    if visit.typed("look"):
        return _show(visit, also, keep)
    if _touched(plan) - _touched(shown) - ticked:
        return _show(visit, also, keep, 409, error=MORE)
    gone = visit.user.forget(visit.id, also=also, keep=keep)
    stayed = {id: visit.user.get(id) for id in keep} | {h.id: h.item for h in gone.resembling}
    report = gone if visit.local else without_paths(gone)
    page = visit.show("forgotten", report=report, stayed=[*stayed.values()], onward=LISTS[kind])
    return visit.without_queries(page)


def _plan(visit: PageRequest, also: Collection[int], keep: Collection[int]) -> Forgotten:
    plan = visit.user.forget(visit.id, also=also, keep=keep, dry_run=True)
    return plan if visit.local else without_paths(plan)


def _show(
    visit: PageRequest, also: list[int], keep: list[int], status: int = 200, **values: str
) -> Response:
    plan = _plan(visit, also, keep)
    spared = [visit.user.get(id) for id in keep]
    chosen = {"also": also, "keep": keep, "spared": spared}
    return visit.show(
        "forget", status, plan=plan, seen=_seen(plan), listed=PAGE_SIZE, **chosen, **values
    )


def _seen(plan: Forgotten) -> str:
    return fingerprint([plan.items, plan.edits])


def _touched(plan: Forgotten) -> set[int]:
    return {*plan.ids, *(edit.id for edit in plan.edits)}
