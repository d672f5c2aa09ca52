from datetime import timedelta
from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from wellkept import Fact, Review
from wellkept.server.access import Once, Reader, Writer, require_writable
from wellkept.server.lanes import MODEL_CALLS
from wellkept.server.routing import BATCH, Arguments, Batch, Body, Seconds, duration, new_router

router = new_router("/v1", "Upkeep")


class Feedback(Body):
    helpful: bool


class Confirmation(Body):
    ids: Batch[int]


class Merge(Body):
    keep_id: int
    other_id: int


class Replacement(Body):
    old_id: int
    new_id: int
    reason: str | None = None


class Policy(Body):
    stale_after: Seconds | None = None
    max_facts: int | None = None
    dry_run: bool = False


class ReviewQuery(Arguments):
    stale_after: Seconds = timedelta(days=30).total_seconds()
    limit: int = Field(default=100, ge=1, le=BATCH)
    use_model: bool = Field(
        default=False, description="Also ask the model. Not for a read-only key."
    )


@router.post("/facts/{id}/feedback")
def feedback(attempt: Once, id: int, body: Feedback) -> Fact:
    """Move a fact's importance up or down."""
    return attempt.one(lambda user: user.feedback(id, helpful=body.helpful))


@router.get("/review")
@MODEL_CALLS.serves
def review(request: Request, user: Reader, query: Annotated[ReviewQuery, Query()]) -> Review:
    """Stale facts, likely conflicts and near-duplicates."""
    if query.use_model:
        require_writable(request)
    stale_after = timedelta(seconds=query.stale_after)
    return user.review(stale_after=stale_after, limit=query.limit, use_model=query.use_model)


@router.post("/review/confirm")
def confirm(attempt: Once, body: Confirmation) -> list[Fact]:
    """Say that these facts still hold, and hold together."""
    return attempt.many(lambda user: user.confirm(*body.ids))


@router.post("/review/merge")
def merge(attempt: Once, body: Merge) -> Fact:
    """Make one fact of two that say the same."""
    return attempt.one(lambda user: user.merge(body.keep_id, body.other_id))


@router.post("/review/replace")
def replace(attempt: Once, body: Replacement) -> Fact:
    """End one fact in favour of another that is already stored."""
    return attempt.one(lambda user: user.replace(**body.given()))


@router.post("/review/prune")
def prune(user: Writer, body: Policy) -> list[Fact]:
    """Retire the stale facts, then the least important beyond `max_facts`."""
    return user.prune(stale_after=duration(body.stale_after), **body.given("stale_after"))
