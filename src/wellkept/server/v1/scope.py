"""Routes about any kind of item, or about all that a user has."""

import io
from typing import Annotated

from fastapi import Depends, Query, Request, Response
from pydantic import Field

from wellkept import Imported, Scope, User
from wellkept.server.access import Reader, Writer, project_of, reachable
from wellkept.server.paging import NAME, Page, Paging
from wellkept.server.routing import Arguments, new_router
from wellkept.server.v1.derived import expose
from wellkept.wire.bodies import Seconds

router = new_router("/v1", "Items and users")
ANY_FILE = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


class JsonLines(Response):
    media_type = "application/x-ndjson"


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


expose(router, "GET /items/{id}", User.get)
expose(router, "DELETE /items/{id}", User.forget)
expose(router, "DELETE /user", User.erase)
expose(router, "GET /stats", User.stats)


@router.get("/export", response_class=JsonLines)
def export(request: Request, user: Reader) -> JsonLines:
    """All that the user has, as `wellkept export` writes it."""
    file = io.BytesIO()  # so that a slow download does not hold a transaction open
    user.export_for(request.state.key, file)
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
    file.title, options = query.name, query.given("name")
    return user.import_(file, **options, defer=True, keep_ids=False)


@router.get("/shared")
def shared(request: Request) -> list[str]:
    """The names of the shared scopes that this key can read and that have something stored."""
    scopes = reachable(request.app.state.memory, request.state.key)
    return [scope.shared for scope in scopes if scope.shared]


@router.get("/users")
def users(request: Request, query: Annotated[Paging, Query()]) -> Page[Scope]:
    """The users that this key can reach and that have something stored."""
    key, after = request.state.key, query.position(NAME) or ""
    scopes = request.app.state.memory.scopes(
        project=project_of(request), environment=key.environment, user=key.user
    )
    return query.page([each for each in scopes if each.user > after], lambda scope: scope.user)
