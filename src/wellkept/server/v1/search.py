"""Searches are POSTs, so that a query is in no URL and no proxy's log."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from wellkept import Context, Hit, Kind, limits
from wellkept.server.access import Reader
from wellkept.server.routing import Batch, Body, When, new_router

router = new_router("/v1", "Search")


class Search(Body):
    query: str
    k: int = 10
    kinds: list[Kind] = Field(default=["fact", "log"])
    tags: list[str] = Field(default=[], max_length=limits.TAGS)
    where: dict[str, Any] | None = None
    since: When | None = None
    until: When | None = None
    as_of: When | None = None
    section: str | None = None
    source: str | None = None


class ContextRequest(Body):
    query: str | None = None
    budget: int = 1500
    kinds: list[Kind] = Field(default=["fact", "log"])
    exclude: list[int] = Field(default=[], max_length=100_000, fail_fast=True)
    relevant_only: bool = False
    tags: list[str] = Field(default=[], max_length=limits.TAGS)
    where: dict[str, Any] | None = None
    source: str | None = None


class Quotation(Body):
    ids: Batch[int]


@dataclass(frozen=True)
class Quoted:
    text: str


@router.post("/recall")
def recall(user: Reader, body: Search) -> list[Hit]:
    """The best matches by meaning and keyword, best first."""
    return user.recall(**body.given())


@router.post("/context")
def context(user: Reader, body: ContextRequest | None = None) -> Context:
    """A block for the prompt, never over `budget` tokens."""
    return user.context(**(body or ContextRequest()).given())


@router.post("/quote")
def quote(user: Reader, body: Quotation) -> Quoted:
    """Items as a recalled block, such as for a tool's result. Forgetting finds it in a thread."""
    return Quoted(user.quote([user.get(id) for id in body.ids]))
