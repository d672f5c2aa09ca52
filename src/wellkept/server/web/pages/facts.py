"""Browsing: facts by section, the retired ones, and one item with its history."""

from contextlib import suppress
from itertools import groupby

from starlette.responses import Response

from wellkept import EmbedderMismatch, Fact, ModelError
from wellkept.core.sections import facts_under, sections_of
from wellkept.server.web.rendering import fingerprint
from wellkept.server.web.visit import PAGE_SIZE, Visit


def current(visit: Visit) -> Response:
    sections = sections_of(visit.user)
    # A section's name is the user's own text, so addresses, which get logged, do not spell it.
    wanted = visit.asked("section")
    chosen = [each for each in sections if fingerprint(each.name) == wanted] if wanted else []
    shown = chosen or sections
    facts = facts_under(visit.user, shown, skip=visit.skip, limit=PAGE_SIZE)
    return visit.show(
        "facts",
        sections=sections,
        chosen=chosen,
        groups=[(name, list(run)) for name, run in groupby(facts, lambda fact: fact.section)],
        total=sum(each.facts for each in sections),
        more=sum(each.facts for each in shown) > visit.skip + PAGE_SIZE,
    )


def retired(visit: Visit) -> Response:
    facts = visit.user.facts(retired=True, limit=PAGE_SIZE + 1, after=visit.number("after"))
    return visit.show("retired", facts=facts[:PAGE_SIZE], more=len(facts) > PAGE_SIZE)


def item(visit: Visit) -> Response:
    found = visit.user.get(visit.id)
    if not isinstance(found, Fact):
        return visit.show("item", item=found)
    newest_first = visit.user.history(found.id)[::-1]
    related = []
    if found.until is None:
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
