"""Signing in and out, and picking a user."""

from starlette.responses import Response

from wellkept import Scope
from wellkept.server.web.page_request import PAGE_SIZE, QUERY, SESSION, PageRequest


def sign_in(visit: PageRequest) -> Response:
    secret = visit.auth.enter(visit.typed("key").strip())
    if secret is None:
        error = "That key is not known here, or has been revoked."
        return visit.show("sign_in", 401, error=error)
    return _holding(secret, visit, visit.go_back(visit.url("/")))


def sign_out(visit: PageRequest) -> Response:
    return _holding(None, visit, visit.go(visit.url("/")))


def follow_link(visit: PageRequest) -> Response:
    # A HEAD request is some program looking the link over, and must not use it up.
    entering = visit.request.method == "GET" and visit.auth.enter(visit.asked("token"))
    secret = entering or visit.secret
    visit.grant = visit.auth.grant(secret)
    if visit.grant is None:
        return visit.show("sign_in", 401)
    return _holding(secret, visit, visit.go(visit.url("/")))


def start(visit: PageRequest) -> Response:
    """Go straight to the facts where there is only one user to pick."""
    scopes = [visit.scope] if visit.scope else _scopes(visit)
    return visit.go(visit.url("/facts", scopes[0]) if len(scopes) == 1 else visit.url("/users"))


def users(visit: PageRequest) -> Response:
    wanted = visit.asked("find").strip()
    scopes = [scope for scope in _scopes(visit) if wanted.casefold() in scope.user.casefold()]
    rows = [
        (scope, visit.memory.user(scope.user, scope.project, scope.environment).stats())
        for scope in scopes[visit.skip : visit.skip + PAGE_SIZE]
    ]
    new = None if any(scope.user == wanted for scope in scopes) else wanted
    if not (scopes or wanted):
        new = "default"  # the user that the command line means when none is named
    more = len(scopes) > visit.skip + PAGE_SIZE
    return visit.show("users", rows=rows, total=len(scopes), more=more, new=new)


def _scopes(visit: PageRequest) -> list[Scope]:
    grant = visit.grant
    assert grant is not None
    found = visit.memory.scopes(project=grant.project, environment=grant.environment)
    return [scope for scope in found if grant.covers(scope)]


def _holding(secret: str | None, visit: PageRequest, response: Response) -> Response:
    visit.keep(response, SESSION, secret)
    visit.keep(response, QUERY, None)
    return response
