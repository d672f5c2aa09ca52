"""Browsing: facts by section, the retired ones, and one item with its history."""

from collections.abc import Iterator
from contextlib import suppress

from starlette.responses import Response

from wellkept import EmbedderMismatch, Fact, ModelError, NotFound, Section
from wellkept.server.web import reach
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest
from wellkept.server.web.rendering import count, fingerprint


def current(visit: PageRequest) -> Response:
    if visit.query:
        return visit.carry_query() or _filtered(visit)
    if visit.request.method == "POST":  # an empty filter
        return visit.go(visit.url("/facts", visit.user.scope))
    sections = visit.user.sections()
    # A section's name is the user's own text, so addresses, which get logged, do not spell it.
    wanted = visit.asked("section")
    chosen = [each for each in sections if fingerprint(each.name) == wanted] if wanted else []
    shown = chosen or sections
    return visit.show(
        "facts",
        sections=sections,
        chosen=chosen,
        upcoming=[] if wanted or visit.skip else visit.user.facts(upcoming=True, limit=PAGE_SIZE),
        groups=list(_page_of(visit, shown)),
        total=sum(each.facts for each in sections),
        more=sum(each.facts for each in shown) > visit.skip + PAGE_SIZE,
    )


def _filtered(visit: PageRequest) -> Response:
    facts = visit.user.facts(containing=visit.query)
    facts += visit.user.facts(containing=visit.query, upcoming=True)
    shown = facts[visit.skip : visit.skip + PAGE_SIZE]
    return visit.show(
        "facts",
        sections=[],
        chosen=[],
        upcoming=[],
        groups=[(count(len(facts), "match", "matches"), shown)] if shown else [],
        total=len(facts),
        more=len(facts) > visit.skip + PAGE_SIZE,
    )


def _page_of(
    visit: PageRequest, sections: list[Section]
) -> Iterator[tuple[str | None, list[Fact]]]:
    skip, room = visit.skip, PAGE_SIZE
    for section in sections:
        if room and skip < section.facts:
            facts = visit.user.facts_under(section.name, skip=skip, limit=room)
            room -= len(facts)
            yield section.name, facts
        skip = max(0, skip - section.facts)


def retired(visit: PageRequest) -> Response:
    facts = visit.user.facts(retired=True, limit=PAGE_SIZE + 1, after=visit.number("after"))
    return visit.show("retired", facts=facts[:PAGE_SIZE], more=len(facts) > PAGE_SIZE)


def item(visit: PageRequest) -> Response:
    try:
        found = visit.user.get(visit.id)
    except NotFound:  # a thread may have recalled it from another scope
        others = reach.shared_scopes(visit) + reach.other_projects(visit)
        if (scope := reach.holder(visit, visit.id, others)) == visit.scope:
            raise
        return visit.go(visit.url(visit.path, scope))
    if not isinstance(found, Fact):
        return visit.show("item", item=found, sources=visit.user.sources(found.id))
    newest_first = visit.user.history(found.id)[::-1]
    related = []
    if found.status != "past":
        with suppress(EmbedderMismatch, ModelError):  # the fact can be read without a search
            related = visit.user.related(found.id)
    return visit.show(
        "fact",
        item=found,
        replaced=_replaced(newest_first),
        sources=visit.user.sources(found.id),
        versions=newest_first[visit.skip : visit.skip + PAGE_SIZE],
        more=len(newest_first) > visit.skip + PAGE_SIZE,
        related=related,
    )


def _replaced(versions: list[Fact]) -> set[int]:
    """The past versions from which another took over. The rest were retired, or ran out."""

    def took_over(other: Fact, old: Fact) -> bool:
        if old.until is None or other.at > old.until:
            return False
        followed = other.at == old.until and other.id > old.id
        return followed or other.until is None or other.until > old.until

    return {old.id for old in versions if any(took_over(other, old) for other in versions)}
