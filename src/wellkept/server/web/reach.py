"""The scopes beside a page's own that its visitor may open."""

from collections.abc import Iterable
from contextlib import suppress

from wellkept import NotFound, Scope
from wellkept.server.web.page_request import PageRequest


def shared_scopes(visit: PageRequest) -> list[Scope]:
    """The shared scopes that can be read together with the page's."""
    found = visit.memory.shared_scopes(environment=visit.user.scope.environment)
    return _others(visit, found)


def other_projects(visit: PageRequest, *, any_environment: bool = False) -> list[Scope]:
    """The same person's other scopes."""
    own = visit.user.scope
    environment = None if any_environment else own.environment
    found = [] if own.shared else visit.memory.scopes(environment=environment, user=own.user)
    return _others(visit, found)


def holder(visit: PageRequest, id: int, scopes: Iterable[Scope]) -> Scope:
    """The one of these scopes that has an item, or else the page's own."""
    for scope in scopes:
        with suppress(NotFound):
            visit.open(scope).get(id)
            return scope
    return visit.user.scope


def _others(visit: PageRequest, scopes: Iterable[Scope]) -> list[Scope]:
    grant = visit.grant
    return [scope for scope in scopes if scope != visit.scope and grant and grant.covers(scope)]
