from pydantic import Field

from wellkept import Document, DocumentStore, NotFound
from wellkept.server.access import Reader, Writer
from wellkept.server.routing import Body, Name, new_router
from wellkept.server.v1.derived import expose
from wellkept.wire.codec import BATCH

router = new_router("/v1/documents", "Documents")


class Moves(Body):
    moves: dict[str, str] = Field(max_length=BATCH, description="New keys by old key.")


expose(router, "GET", DocumentStore.list, name="documents", paged_by="key")
expose(router, "POST /search", DocumentStore.search, "DocumentSearch", name="search_documents")
expose(router, "POST /rename", DocumentStore.rename, Moves, name="rename_documents")
expose(router, "PUT /{key}", DocumentStore.put, "NewDocument", name="put_document")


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
