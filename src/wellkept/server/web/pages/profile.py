"""The profile: who the person is now, the people in their life, and what is open."""

from collections.abc import Set
from dataclasses import replace

from starlette.responses import Response

from wellkept import TOPICS, Person, User
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest

OPEN = ("plans", "todo")  # these topics, and "people", have parts of the page to themselves
ADVISED = "wellkept_advised"  # a cookie, so that the advice on languages comes once
UNFOLDED = 6  # lines of each card


def overview(visit: PageRequest) -> Response:
    user = visit.user
    topics = user.profile()
    open_topics = {name: topics.pop(name) for name in OPEN if name in topics}
    people = _people(user, but={fact.id for facts in open_topics.values() for fact in facts})
    placed = {fact.id for person in people for fact in person.facts}
    others = [fact for fact in topics.pop("people", []) if fact.id not in placed]
    # It is about the whole store, so it is not for a visitor who may open only their own memory.
    may_advise = visit.local or bool(visit.grant and visit.grant.user is None)
    is_due = may_advise and ADVISED not in visit.request.cookies
    advice = visit.memory.language_advice() if is_due else None
    page = visit.show(
        "profile",
        advice=advice,
        topics=topics,
        open_topics=open_topics,
        people=people,
        other_people=others,
        headings=TOPICS,
        unfolded=UNFOLDED,
        listed=PAGE_SIZE,
        has_threads=bool(user.threads(limit=1)),
    )
    if advice:
        visit.keep(page, ADVISED, "yes")
    return page


def source(visit: PageRequest) -> Response:
    """Go to the message that a fact came from or, if there is none, to the fact."""
    for message in visit.user.sources(visit.id)[:1]:
        return visit.go(visit.url("/thread", name=message.thread, at=message.id, fact=visit.id))
    return visit.go(visit.url(f"/items/{visit.id}"))


def _people(user: User, but: Set[int]) -> list[Person]:
    """The people last mentioned, without the facts that stand elsewhere on the page."""
    people = (
        replace(person, facts=tuple(fact for fact in person.facts if fact.id not in but))
        for person in ([] if user.scope.shared else user.people())
    )
    return [person for person in people if person.facts or person.remarks][:PAGE_SIZE]
