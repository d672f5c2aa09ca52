"""Routes about any kind of item, or about all that a user has."""

import io
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from wellkept import Forgotten, Item, Scope, Stats
from wellkept.server.access import Reader, Writer, without_paths
from wellkept.server.paging import NAME, Page, Paging
from wellkept.server.routing import Arguments, new_router

router = new_router("/v1", "Items and users")
Ids = Annotated[list[int], Field(max_length=1_000)]


class JsonLines(Response):
    media_type = "application/x-ndjson"


class Erasure(Arguments):
    dry_run: bool = False


class ItemErasure(Erasure):
    more: Ids = Field([], description="Other items to forget in the same pass.")
    also: Ids = Field([], description="Resembling items to take too.")
    keep: Ids = Field([], description="Items to leave unedited.")


@router.get("/items/{id}")
def get(user: Reader, id: int) -> Item:
    """The fact, log entry, message or document with this id."""
    return user.get(id)


@router.delete("/items/{id}")
def forget(user: Writer, id: int, query: Annotated[ItemErasure, Query()]) -> Forgotten:
    """Erase an item for good, with its history and all that was made from it."""
    report = user.forget(id, *query.more, also=query.also, keep=query.keep, dry_run=query.dry_run)
    return without_paths(report)


@router.delete("/user")
def erase(user: Writer, query: Annotated[Erasure, Query()]) -> Forgotten:
    """Erase all that the user has, for good."""
    return without_paths(user.erase(dry_run=query.dry_run))


@router.get("/stats")
def stats(user: Reader) -> Stats:
    """How many of each kind the user has."""
    return user.stats()


# There is no import to match: it locks the whole store, and the file decides which ids are used up.
@router.get("/export", response_class=JsonLines)
def export(user: Reader) -> JsonLines:
    """All that the user has, as `wellkept export` writes it."""
    file = io.BytesIO()  # so that a slow download does not hold a transaction open
    user.export(file)
    return JsonLines(file.getvalue())


@router.get("/users")
def users(request: Request, query: Annotated[Paging, Query()]) -> Page[Scope]:
    """The users that this key can reach and that have something stored."""
    key, after = request.state.key, query.position(NAME) or ""
    scopes = request.app.state.memory.scopes(project=key.project, environment=key.environment)
    found = [scope for scope in scopes if key.user in (None, scope.user) and scope.user > after]
    return query.page(found, lambda scope: scope.user)
