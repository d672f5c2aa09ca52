"""Browsing: facts by section, the retired ones, and one item with its history."""

from collections.abc import Iterator
from contextlib import suppress

from starlette.responses import Response

from wellkept import EmbedderMismatch, Fact, ModelError, Section
from wellkept.server.web.page_request import PAGE_SIZE, PageRequest
from wellkept.server.web.rendering import fingerprint


def current(visit: PageRequest) -> Response:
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
    found = visit.user.get(visit.id)
    if not isinstance(found, Fact):
        return visit.show("item", item=found)
    newest_first = visit.user.history(found.id)[::-1]
    related = []
    if found.status != "past":
        with suppress(EmbedderMismatch, ModelError):  # the fact can be read without a search
            related = visit.user.related(found.id)
    return visit.show(
        "fact",
        item=found,
        latest=newest_first[0],
        versions=newest_first[visit.skip : visit.skip + PAGE_SIZE],
        more=len(newest_first) > visit.skip + PAGE_SIZE,
        related=related,
    )
