from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from wellkept import Review, User
from wellkept.server.access import Reader, require_writable
from wellkept.server.lanes import MODEL_CALLS
from wellkept.server.routing import Arguments, Batch, Body, arguments_of, new_router
from wellkept.server.v1.derived import expose
from wellkept.wire.codec import BATCH

router = new_router("/v1", "Upkeep")


class Confirmation(Body):
    ids: Batch[int]


@arguments_of(User.review)
class ReviewQuery(Arguments):
    limit: int = Field(default=100, ge=1, le=BATCH)
    use_model: bool = Field(
        default=False, description="Also ask the model. Not for a read-only key."
    )


expose(router, "POST /facts/{id}/feedback", User.feedback, "Feedback")


@router.get("/review")
@MODEL_CALLS.serves
def review(request: Request, user: Reader, query: Annotated[ReviewQuery, Query()]) -> Review:
    """Stale facts, likely conflicts and near-duplicates."""
    if query.use_model:
        require_writable(request)
    return user.review(
        **query.given("limit", "use_model"), limit=query.limit, use_model=query.use_model
    )


expose(router, "POST /review/confirm", User.confirm, Confirmation)
expose(router, "POST /review/merge", User.merge, "Merge")
expose(router, "POST /review/replace", User.replace, "Replacement")
expose(router, "POST /review/prune", User.prune, "Policy")
