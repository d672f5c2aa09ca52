"""The review queue, and a person's verdict on each thing in it."""

from datetime import timedelta

from starlette.responses import Response

from wellkept import InvalidInput
from wellkept.server.web.page_request import PageRequest

STALE_DAYS, MOST_DAYS = 30, 36_500
LISTED = 20  # of each kind; settling one brings up the next


def queue(visit: PageRequest) -> Response:
    asked = visit.number("days")
    days = STALE_DAYS if asked is None else min(asked, MOST_DAYS)
    # Opening a page must not spend the operator's money, or send anything anywhere.
    review = visit.user.review(stale_after=timedelta(days=days), limit=LISTED + 1, use_model=False)
    return visit.show("review", review=review, days=days, listed=LISTED)


def decide(visit: PageRequest) -> Response:
    """The address names the fact that stays, and `other` the rest of its pair."""
    user, other = visit.user, visit.number("other")
    match visit.typed("verdict"), other:
        case "keep", None:
            user.confirm(visit.id)
        case "keep", int(other):
            user.confirm(visit.id, other)
        case "merge", int(other):
            user.merge(visit.id, other)
        case "replace", int(other):
            user.replace(other, visit.id)
        case _:
            raise InvalidInput("Choose to keep, merge or replace.")
    return visit.go_back(visit.url("/review"))
