from typing import Annotated, Any

from fastapi import Query
from pydantic import Field, Json

from wellkept import Fact, limits
from wellkept.server.access import Once, Reader
from wellkept.server.paging import ID, Page, Paging
from wellkept.server.routing import Batch, Body, When, new_router

router = new_router("/v1/facts", "Facts")


class NewFact(Body):
    text: str
    key: str | None = None
    section: str | None = None
    tags: list[str] = Field(default=[], max_length=limits.TAGS)
    importance: float = 0.5
    pinned: bool = False
    at: When | None = None
    source: str | None = None
    metadata: dict[str, Any] | None = None
    replaces: int | None = None
    allow_secrets: bool = False
    until: When | None = None
    reason: str | None = Field(default=None, description="Why the fact that this replaces ended.")


class NewFacts(Body):
    facts: Batch[NewFact]


class Correction(Body):
    text: str | None = None
    key: str | None = None
    section: str | None = None
    tags: list[str] | None = Field(default=None, max_length=limits.TAGS)
    importance: float | None = None
    pinned: bool | None = None
    source: str | None = None
    metadata: dict[str, Any] | None = None
    allow_secrets: bool = False
    until: When | None = None


class Retirement(Body):
    reason: str | None = None


class Labelled(Paging):
    tags: list[str] = Field(default=[], max_length=limits.TAGS)
    where: Json[Any] | None = Field(default=None, description="Conditions on metadata, as JSON.")


class FactQuery(Labelled):
    key: str | None = None
    section: str | None = None
    retired: bool = False
    upcoming: bool = False
    since: When | None = None
    until: When | None = None
    source: str | None = None


@router.post("")
def remember(attempt: Once, body: NewFact) -> Fact:
    """Keep a fact. The same `key`, or `replaces`, ends the older one when this one begins."""
    return attempt.one(lambda user: user.remember(**body.given()))


@router.post("/batch")
def remember_many(attempt: Once, body: NewFacts) -> list[Fact]:
    """Keep all of these facts or none."""
    return attempt.many(lambda user: user.remember_many(fact.given() for fact in body.facts))


@router.get("")
def facts(user: Reader, query: Annotated[FactQuery, Query()]) -> Page[Fact]:
    """The current facts, or else the retired or the upcoming ones, by id."""
    filters = query.given("limit", "cursor")
    found = user.facts(**filters, limit=query.enough, after=query.position(ID))
    return query.page(found, lambda fact: fact.id)


@router.patch("/{id}")
def update(attempt: Once, id: int, body: Correction) -> Fact:
    """Correct a fact in place. `null` clears a key, section, source or end date."""
    return attempt.one(lambda user: user.update(id, **body.given()))


@router.get("/{id}/history")
def history(user: Reader, id: int) -> list[Fact]:
    """Every version of a fact, oldest first."""
    return user.history(id)


@router.get("/{id}/related")
def related(user: Reader, id: int, k: int = 5) -> list[Fact]:
    """Current facts that may repeat or contradict this one."""
    return user.related(id, k=k)


@router.post("/{id}/retire")
def retire(attempt: Once, id: int, body: Retirement | None = None) -> Fact:
    """Mark a fact as no longer true, or call off an upcoming one. It stays in history."""
    return attempt.one(lambda user: user.retire(id, reason=body.reason if body else None))


@router.post("/{id}/restore")
def restore(attempt: Once, id: int) -> Fact:
    """Make a retired or replaced fact current again."""
    return attempt.one(lambda user: user.restore(id))
