from typing import Annotated, Any

from fastapi import Query
from pydantic import Field, Json

from wellkept import Document, Hit, NotFound
from wellkept.server.access import Once, Reader, Writer
from wellkept.server.paging import NAME, Page, Paging
from wellkept.server.routing import BATCH, Body, Name, Seconds, duration, new_router

router = new_router("/v1/documents", "Documents")


class NewDocument(Body):
    value: Any
    text: str | None = Field(
        default=None, description="What a search sees. By default, all the value."
    )
    ttl: Seconds | None = None
    metadata: dict[str, Any] | None = None


class DocumentQuery(Paging):
    prefix: str = ""
    matching: Json[Any] | None = Field(
        default=None, description="Conditions on the value, as JSON."
    )


class DocumentSearch(Body):
    query: str
    prefix: str = ""
    matching: dict[str, Any] | None = None
    k: int = 10


class Moves(Body):
    moves: dict[str, str] = Field(max_length=BATCH, description="New keys by old key.")


@router.get("")
def documents(user: Reader, query: Annotated[DocumentQuery, Query()]) -> Page[Document]:
    """Documents in order of key."""
    filters = query.given("limit", "cursor")
    found = user.documents.list(**filters, limit=query.enough, after=query.position(NAME))
    return query.page(found, lambda document: document.key)


@router.post("/search")
def search_documents(user: Reader, body: DocumentSearch) -> list[Hit]:
    """The documents that best match."""
    return user.documents.search(**body.given())


@router.post("/rename", status_code=204)
def rename_documents(user: Writer, body: Moves) -> None:
    """Give documents new keys: all of them or none."""
    user.documents.rename(body.moves)


@router.put("/{key}")
def put_document(attempt: Once, key: Name, body: NewDocument) -> Document:
    """Keep a string or any JSON value under a key, in place of what was there."""
    ttl = duration(body.ttl)
    return attempt.one(lambda user: user.documents.put(key, ttl=ttl, **body.given("ttl")))


@router.get("/{key}")
def get_document(user: Reader, key: Name) -> Document:
    """The document under a key."""
    if document := user.documents.get(key):
        return document
    raise NotFound("No document has that key.")


@router.post("/{key}/renew", status_code=204)
def renew_document(user: Writer, key: Name) -> None:
    """Start a document's time to live again."""
    user.documents.renew(key)


@router.delete("/{key}", status_code=204)
def delete_document(user: Writer, key: Name) -> None:
    """Erase a document for good, if it is there."""
    user.documents.delete(key)
