"""All that a user or a shared scope holds: taking it away as a file, and erasing it."""

import io

from starlette.responses import Response

from wellkept import Forgotten, Scope
from wellkept.server.access import without_paths
from wellkept.server.web import reach
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.rendering import fingerprint

DOWNLOAD = {"Content-Disposition": 'attachment; filename="wellkept.jsonl"'}


def overview(visit: PageRequest) -> Response:
    return visit.show("data", stats=visit.user.stats(), others=_others(visit))


def export(visit: PageRequest) -> Response:
    file = io.BytesIO()
    if key := visit.grant and visit.grant.key:
        visit.user.export_for(key, file)
    else:
        visit.user.export(file)
    return Response(file.getvalue(), media_type="application/x-ndjson", headers=DOWNLOAD)


def preview(visit: PageRequest, status: int = 200, **values: str) -> Response:
    plan = visit.user.erase(dry_run=True)
    shown = {"plan": plan if visit.local else without_paths(plan), "stats": visit.user.stats()}
    return visit.show("erase", status, seen=_seen(plan), others=_others(visit), **shown, **values)


def erase(visit: PageRequest) -> Response:
    plan = visit.user.erase(dry_run=True)
    if plan.items and visit.typed("seen") != _seen(plan):
        error = "This has changed since you saw it, so nothing was erased. Look it over again."
        return preview(visit, 409, error=error)
    visit.user.erase()
    return visit.without_queries(visit.go(f"{visit.root}/users?done=erased"))


def _seen(plan: Forgotten) -> str:
    return fingerprint([plan.ids, plan.files])


def _others(visit: PageRequest) -> list[Scope]:
    return reach.other_projects(visit, any_environment=True)
