"""The documents, by key."""

from starlette.responses import Response

from wellkept.server.web.page_request import PAGE_SIZE, PageRequest


def listing(visit: PageRequest) -> Response:
    # A key is the user's own text, so the address holds a page's number and not its last key.
    keys, skip = visit.user.documents.keys(), visit.skip
    after = keys[min(skip, len(keys)) - 1] if skip and keys else None
    found = visit.user.documents.list(limit=PAGE_SIZE, after=after)
    return visit.show("documents", documents=found, more=len(keys) > skip + PAGE_SIZE)
