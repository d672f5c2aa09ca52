"""The review queue, and a person's verdict on each thing in it."""

from collections.abc import Sequence
from datetime import timedelta

from starlette.responses import Response

from wellkept import Fact, InvalidInput
from wellkept.server.web import forms
from wellkept.server.web.page_request import PageRequest

STALE_DAYS, MOST_DAYS = 30, 36_500
LISTED = 20  # of each kind; settling one brings up the next


def queue(visit: PageRequest) -> Response:
    asked = visit.number("days")
    days = STALE_DAYS if asked is None else min(asked, MOST_DAYS)
    # Opening a page must not spend the operator's money, or send anything anywhere.
    review = visit.user.review(stale_after=timedelta(days=days), use_model=False)
    skipped = visit.ticked("skip")
    found: dict[str, Sequence[Sequence[Fact]]] = {
        "conflicts": review.conflicts,
        "duplicates": review.duplicates,
        "stale": [(fact,) for fact in review.stale],
    }
    rows = {
        kind: [(name, facts) for facts in findings if (name := _name(facts)) not in skipped]
        for kind, findings in found.items()
    }
    left = sum(map(len, rows.values()))
    passed = sum(map(len, found.values())) - left
    return visit.show("review", rows=rows, left=left, passed=passed, days=days, listed=LISTED)


def decide(visit: PageRequest) -> Response:
    """The address names the fact that stays, and `other` the rest of its pair."""
    id, other = visit.id, visit.numbers("other")
    match visit.typed("verdict"), other:
        case "keep", _:
            return forms.perform(visit, lambda user: user.confirm(id, *other), "kept", "/review")
        case "merge", [one]:
            return forms.perform(visit, lambda user: [user.merge(id, one)], "merged", "/review")
        case "replace", [one]:
            return forms.perform(visit, lambda user: [user.replace(one, id)], "replaced", "/review")
    raise InvalidInput("Choose to keep, merge or replace.")


def _name(facts: Sequence[Fact]) -> str:
    return "-".join(str(fact.id) for fact in facts)
