"""Forgetting, after a look at all that would go."""

from collections.abc import Collection
from contextlib import suppress

from starlette.responses import Response

from wellkept import Forgotten, Item, NotFound, Scope, WellkeptError
from wellkept.server.access import without_paths
from wellkept.server.web import forms, reach
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest
from wellkept.server.web.rendering import fingerprint

LISTS = {"fact": "/facts", "log": "/log", "message": "/threads", "document": "/documents"}
QUERY_CHARS = 1_000
CHANGED = "This list has changed since you saw it, so nothing was erased. Look it over again."
MORE = "What you ticked takes more than was shown, so nothing was erased yet. Look it over."


class _Person:
    """The page's scope, with the same person's other projects that the visitor may open."""

    def __init__(self, visit: PageRequest) -> None:
        self.item = visit.user.get(visit.id)
        self._visit = visit
        self._user = visit.user.including(*map(visit.open, reach.other_projects(visit)))

    def forget(self, also: Collection[int], keep: Collection[int], *, dry_run: bool) -> Forgotten:
        report = self._user.forget(self._visit.id, also=also, keep=keep, dry_run=dry_run)
        return report if self._visit.local else without_paths(report)

    def excerpts(self, items: list[Item]) -> dict[int, str]:
        """By id, the words of each item that come closest to what is to be forgotten."""
        with suppress(WellkeptError):  # forgetting must work without an embedder
            words = self._user.excerpts(items, self.item.text[:QUERY_CHARS])
            return {item.id: each for item, each in zip(items, words, strict=True)}
        return {}

    def holder(self, id: int) -> Scope:
        return reach.holder(self._visit, id, self._user.included)

    def get(self, id: int) -> Item:
        return self._visit.open(self.holder(id)).get(id)


def preview(visit: PageRequest) -> Response:
    person = _Person(visit)
    try:
        return _show(visit, person, visit.numbers("also"), visit.numbers("keep"))
    except NotFound:
        return _show(visit, person, [], [], 409, error=CHANGED)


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
    if visit.typed("look"):
        return visit.go(visit.url(visit.path, also=also, keep=keep, back=visit.back))
    try:
        shown = person.forget(visit.numbers("also"), visit.numbers("keep"), dry_run=True)
        plan = person.forget(also, keep, dry_run=True)
    except NotFound:
        return _show(visit, person, [], [], 409, error=CHANGED)
    if visit.typed("seen") != _seen(shown):
        return _show(visit, person, also, keep, 409, error=CHANGED)
    if not _was_announced(visit, plan, shown):
        return _show(visit, person, also, keep, 409, error=MORE)
    report = person.forget(also, keep, dry_run=False)
    stayed = {id: person.get(id) for id in keep} | {h.id: h.item for h in report.resembling}
    onward = visit.back or visit.url(LISTS[person.item.kind])
    response = visit.show(
        "forgotten",
        report=report,
        stayed=[*stayed.values()],
        holder=person.holder,
        address=forms.with_notice(onward, done="forgotten"),
    )
    return visit.without_queries(response)


def _show(
    visit: PageRequest,
    person: _Person,
    also: list[int],
    keep: list[int],
    status: int = 200,
    **values: str,
) -> Response:
    plan = person.forget(also, keep, dry_run=True)
    listed = {*_left(plan), *keep}
    similar = [hit.item for hit in plan.resembling if hit.id not in listed]
    # A fact always goes whole. Of the rest, a trial tells what a tick would take.
    tried = [item.id for item in similar if item.kind != "fact"]
    left = _left(person.forget([*also, *tried], keep, dry_run=True)) if tried else {}
    return visit.show(
        "forget",
        status,
        plan=plan,
        seen=_seen(plan),
        also=also,
        keep=keep,
        spared=[*map(person.get, keep)],
        offers=[(item, left.get(item.id)) for item in similar],
        excerpts=person.excerpts([*plan.items[:PAGE_SIZE], *similar]),
        listed=PAGE_SIZE,
        holder=person.holder,
        **values,
    )


def _was_announced(visit: PageRequest, plan: Forgotten, shown: Forgotten) -> bool:
    """Whether all that a plan touches was listed, or else is ticked and loses what was marked."""
    listed, offered = {*_left(shown), *visit.numbers("keep")}, visit.ticked("offered")
    texts = {item.id: item.text for item in plan.items} | {e.id: e.before for e in plan.edits}
    changes = ([id, texts[id], left] for id, left in _left(plan).items() if id not in listed)
    return all(fingerprint(change) in offered for change in changes)


def _seen(plan: Forgotten) -> str:
    return fingerprint([plan.items, plan.edits])


def _left(plan: Forgotten) -> dict[int, str | None]:
    """By id, the text that is left of each item that an erasure touches."""
    return dict.fromkeys(plan.ids) | {edit.id: edit.after for edit in plan.edits}
