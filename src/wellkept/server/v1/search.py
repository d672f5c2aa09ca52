"""Searches are POSTs, so that a query is in no URL and no proxy's log."""

from dataclasses import dataclass

from wellkept import User
from wellkept.server.access import Reader
from wellkept.server.routing import Batch, Body, arguments_of, new_router
from wellkept.server.v1.derived import expose

router = new_router("/v1", "Search")


@arguments_of(User.quote, "found")
class Quotation(Body):
    ids: Batch[int]


@dataclass(frozen=True)
class Quoted:
    text: str


expose(router, "POST /recall", User.recall, "Search")
expose(router, "POST /context", User.context, "ContextRequest")


@router.post("/quote")
def quote(user: Reader, body: Quotation) -> Quoted:
    """Items as a recalled block, such as for a tool's result. Forgetting finds it in a thread."""
    return Quoted(user.quote([user.get(id) for id in body.ids], **body.given("ids")))
