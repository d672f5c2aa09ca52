"""Routes about any kind of item, or about all that a user has."""

import io
from typing import Annotated

from fastapi import Depends, Query, Request, Response
from pydantic import Field

from wellkept import Forgotten, Imported, Item, Scope, Stats
from wellkept.server.access import Reader, Writer, reachable, without_paths
from wellkept.server.paging import NAME, Page, Paging
from wellkept.server.routing import Arguments, Seconds, duration, new_router

router = new_router("/v1", "Items and users")
Ids = Annotated[list[int], Field(max_length=1_000)]
ANY_FILE = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


class JsonLines(Response):
    media_type = "application/x-ndjson"


class Erasure(Arguments):
    dry_run: bool = False


class ItemErasure(Erasure):
    more: Ids = Field([], description="Other items to forget in the same pass.")
    also: Ids = Field([], description="Resembling items to take too.")
    keep: Ids = Field([], description="Items to leave unedited.")


class ImportOptions(Arguments):
    name: str = Field("imported", description="The file's name, for a thread that has none.")
    thread: str | None = Field(None, description="The thread for a transcript that names none.")
    ttl: Seconds | None = None
    allow_secrets: bool = False
    include_forgotten: bool = Field(False, description="Bring back what was forgotten or deleted.")


class Upload(io.BytesIO):
    title: str


async def _upload(request: Request) -> Upload:
    return Upload(await request.body())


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


@router.get("/export", response_class=JsonLines)
def export(user: Reader) -> JsonLines:
    """All that the user has, as `wellkept export` writes it."""
    file = io.BytesIO()  # so that a slow download does not hold a transaction open
    user.export(file)
    return JsonLines(file.getvalue())


@router.post("/import", openapi_extra={"requestBody": ANY_FILE})
def import_(
    user: Writer,
    query: Annotated[ImportOptions, Query()],
    file: Annotated[Upload, Depends(_upload)],
) -> Imported:
    """Take in the body: an export, a chat history or another tool's dump, as JSON or a zip.

    What is already there is not added again. Conversations are found by keyword at once, and by
    meaning once the server has embedded them.
    """
    file.title, options = query.name, query.given("name", "ttl")
    return user.import_(file, **options, ttl=duration(query.ttl), defer=True, keep_ids=False)


@router.get("/shared")
def shared(request: Request) -> list[str]:
    """The names of the shared scopes that this key can read and that have something stored."""
    key = request.state.key
    scopes = reachable(request.app.state.memory, key)
    return [scope.shared for scope in scopes if scope.shared and scope.project == key.project]


@router.get("/users")
def users(request: Request, query: Annotated[Paging, Query()]) -> Page[Scope]:
    """The users that this key can reach and that have something stored."""
    key, after = request.state.key, query.position(NAME) or ""
    scopes = request.app.state.memory.scopes(project=key.project, environment=key.environment)
    found = [scope for scope in scopes if key.user in (None, scope.user) and scope.user > after]
    return query.page(found, lambda scope: scope.user)
