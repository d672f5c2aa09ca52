"""Signing in and out, and picking a user."""

from collections import Counter

from starlette.responses import Response

from wellkept import Scope
from wellkept.server.web.page_request import PAGE_SIZE, SESSION, PageRequest


def sign_in(visit: PageRequest) -> Response:
    secret = visit.auth.enter(visit.typed("key").strip())
    if secret is None:
        error = "That key is not known here, has expired or been revoked, or is for metrics only."
        return visit.show("sign_in", 401, error=error)
    return _holding(secret, visit, visit.go(visit.back or visit.url("/")))


def sign_out(visit: PageRequest) -> Response:
    return _holding(None, visit, visit.go(visit.url("/")))


def follow_link(visit: PageRequest) -> Response:
    # A HEAD request is some program looking the link over, and must not use it up.
    entering = visit.request.method == "GET" and visit.auth.enter(visit.asked("token"))
    secret = entering or visit.secret
    visit.grant = visit.auth.grant(secret)
    if visit.grant is None:
        return visit.show("sign_in", 401)
    return _holding(secret, visit, visit.go(visit.url("/", **_place(visit))))


def start(visit: PageRequest) -> Response:
    """Go straight to the profile where there is only one scope to pick."""
    is_plain = visit.grant and not visit.grant.has_choice
    if visit.scope and (is_plain or visit.asked("user") or visit.asked("shared")):
        return visit.go(visit.url("/profile"))
    scopes = [scope for scope in _scopes(visit) if _is_in(scope, _place(visit))]
    is_theirs = visit.local or (visit.grant and visit.grant.user)  # else the one may be anybody
    if len(scopes) == 1 and is_theirs:
        return visit.go(visit.url("/profile", scopes[0]))
    return visit.go(visit.url("/users", **_place(visit)))


def users(visit: PageRequest) -> Response:
    wanted, place, every = visit.asked("find").strip(), _place(visit), _scopes(visit)
    scopes = [s for s in every if _is_in(s, place) and wanted.casefold() in s.user.casefold()]
    rows = [(s, visit.open(s).stats()) for s in scopes[visit.skip : visit.skip + PAGE_SIZE]]
    new = None if any(wanted in (scope.user, scope.shared) for scope in scopes) else wanted
    if visit.local and not (scopes or wanted):
        new = "default"  # the user that the command line means when none is named
    return visit.show(
        "users",
        rows=rows,
        people=sum(not scope.shared for scope in scopes),
        shared=sum(bool(scope.shared) for scope in scopes),
        more=len(scopes) > visit.skip + PAGE_SIZE,
        new=new,
        place=place,
        projects=sorted(Counter(scope.project for scope in every).items()),
    )


def _place(visit: PageRequest) -> dict[str, str]:
    return {part: name for part in ("project", "environment") if (name := visit.asked(part))}


def _is_in(scope: Scope, place: dict[str, str]) -> bool:
    return all(getattr(scope, part) == name for part, name in place.items())


def _scopes(visit: PageRequest) -> list[Scope]:
    """All that the visitor may open, the shared scopes first."""
    grant = visit.grant
    assert grant is not None
    place = {"project": grant.project, "environment": grant.environment}
    found = visit.memory.shared_scopes(**place) + visit.memory.scopes(**place)
    return [scope for scope in found if grant.covers(scope)]


def _holding(secret: str | None, visit: PageRequest, response: Response) -> Response:
    visit.keep(response, SESSION, secret)
    return visit.without_queries(response)
