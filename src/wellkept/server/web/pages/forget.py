"""Forgetting, after a look at all that would go."""

from collections.abc import Collection
from contextlib import suppress

from starlette.responses import Response

from wellkept import Forgotten, Item, NotFound, User
from wellkept.server.access import without_paths
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest
from wellkept.server.web.rendering import fingerprint

LISTS = {"fact": "/facts", "log": "/log", "message": "/threads", "document": "/documents"}
CHANGED = "This list has changed since you saw it, so nothing was erased. Look it over again."
MORE = "What you ticked has traces of its own, so nothing was erased yet. Look them over too."


class _Person:
    """The page's scope, with the same person's other projects that the visitor may open."""

    def __init__(self, visit: PageRequest) -> None:
        self._visit, own = visit, visit.user.scope
        stored = (
            visit.memory.scopes(environment=own.environment, user=own.user)
            if not own.shared
            else []
        )
        others = [s for s in stored if s != own and visit.grant and visit.grant.covers(s)]
        self._users = [visit.user, *map(visit.open, others)]
        self.kind = visit.user.get(visit.id).kind

    def forget(self, also: Collection[int], keep: Collection[int], *, dry_run: bool) -> Forgotten:
        visit = self._visit
        user = visit.user.including(*self._users)
        report = user.forget(visit.id, also=also, keep=keep, dry_run=dry_run)
        return report if visit.local else without_paths(report)

    def holder(self, id: int) -> User:
        for user in self._users if self._users[1:] else ():
            with suppress(NotFound):
                user.get(id)
                return user
        return self._visit.user

    def get(self, id: int) -> Item:
        return self.holder(id).get(id)


def preview(visit: PageRequest) -> Response:
    return _show(visit, _Person(visit), [], [])


def forget(visit: PageRequest) -> Response:
    """The form has the choices that its list was made with, and the ticks as they are now."""
    try:
        person = _Person(visit)
    except NotFound:
        if not visit.typed("once"):
            raise
        return visit.go(visit.url("/facts", done="gone"))  # as when a form is sent twice
    ticked = set(visit.numbers("take"))
    also = [id for id in visit.numbers("optional") if id in ticked]
    keep = [id for id in visit.numbers("trace") if id not in ticked]
    try:
        shown = person.forget(visit.numbers("also"), visit.numbers("keep"), dry_run=True)
        plan = person.forget(also, keep, dry_run=True)
    except NotFound:
        return _show(visit, person, [], [], 409, error=CHANGED)
    if visit.typed("seen") != _seen(shown):
        return _show(visit, person, also, keep, 409, error=CHANGED)
    if visit.typed("look"):
        return _show(visit, person, also, keep)
    if _touched(plan) - _touched(shown) - ticked:
        return _show(visit, person, also, keep, 409, error=MORE)
    report = person.forget(also, keep, dry_run=False)
    stayed = {id: person.get(id) for id in keep} | {h.id: h.item for h in report.resembling}
    values = {"report": report, "stayed": [*stayed.values()], "onward": LISTS[person.kind]}
    return visit.without_queries(visit.show("forgotten", 200, holder=person.holder, **values))


def _show(
    visit: PageRequest,
    person: _Person,
    also: list[int],
    keep: list[int],
    status: int = 200,
    **values: str,
) -> Response:
    plan = person.forget(also, keep, dry_run=True)
    chosen = {"also": also, "keep": keep, "spared": [*map(person.get, keep)]}
    shown = {"plan": plan, "seen": _seen(plan), "listed": PAGE_SIZE, "holder": person.holder}
    return visit.show("forget", status, **shown, **chosen, **values)


def _seen(plan: Forgotten) -> str:
    return fingerprint([plan.items, plan.edits])


def _touched(plan: Forgotten) -> set[int]:
    return {*plan.ids, *(edit.id for edit in plan.edits)}
