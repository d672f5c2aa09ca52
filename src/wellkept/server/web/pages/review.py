"""The review queue, and a person's verdict on each thing in it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from starlette.responses import Response

from wellkept import Fact, InvalidInput, User
from wellkept.server.web import forms
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.pages import editing
from wellkept.server.web.rendering import date_in, excerpt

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
        case ("merge" | "replace") as verdict, [one]:
            return _make_one(visit, id, one, merging=verdict == "merge")
    raise InvalidInput("Choose to keep, merge or replace.")


def _make_one(visit: PageRequest, id: int, other_id: int, *, merging: bool) -> Response:
    def write(user: User) -> list[Fact]:
        kept, other = editing.fact_of(user, id), editing.fact_of(user, other_id)
        result = user.merge(id, other_id) if merging else user.replace(other_id, id)
        forms.require_agreement(visit, [*_surprises(visit, kept, other, result, merging)])
        return [result]

    return forms.perform(visit, write, "merged" if merging else "replaced", "/review")


def _surprises(
    visit: PageRequest, kept: Fact, other: Fact, result: Fact, merging: bool
) -> Iterator[str]:
    """What making one fact of two has done besides choosing the wording."""
    zone, words = visit.memory.timezone, f"“{excerpt(kept.text)}”"
    if other.key not in (None, result.key):
        yield (
            f"The key “{other.key}” would be dropped, and “{result.key}” kept. A later fact "
            f"under “{other.key}” would no longer replace {words}."
        )
    if result.until and result.until != kept.until:
        yield f"{words} would end on {date_in(zone, result.until)}."
    elif merging and other.until and other.until != result.until:
        end = date_in(zone, other.until)
        yield f"The end date of “{excerpt(other.text)}”, {end}, would be dropped."


def _name(facts: Sequence[Fact]) -> str:
    return "-".join(str(fact.id) for fact in facts)
