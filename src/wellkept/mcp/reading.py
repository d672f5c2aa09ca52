"""The tools that read. They reach every kind of memory, and answer a bounded page at a time.

The `recall` of `wellkept.tools` would not do: it sees one scope and only one page.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from pydantic import BaseModel, ConfigDict, Field

from wellkept import Fact, Item, Kind, Message, NotFound, User, limits

PAGE_CHARS = 20_000
FACT_CHARS = 2_000  # `quote` shortens the other kinds itself
MOST_ITEMS = 50

Scopes = Mapping[str, User]
"""The scopes that a client reaches, by name: `general`, and perhaps `project`."""


class Reading(BaseModel):
    """A tool's arguments. Its class name and docstring are what the model reads."""

    model_config = ConfigDict(extra="forbid")

    @abstractmethod
    def run(self, scopes: Scopes) -> str: ...


class Recall(Reading):
    """Search facts, the log, past conversations and documents, by meaning and keyword."""

    query: str = Field(description="What to look for, in plain words.")
    k: int = Field(8, ge=1, le=MOST_ITEMS, description="The most results to give.")
    kinds: list[Kind] = Field(list(get_args(Kind)), description="Search only these kinds.")
    offset: int = Field(0, ge=0, lt=limits.K - MOST_ITEMS, description="Results to skip.")

    def run(self, scopes: Scopes) -> str:
        wanted = self.offset + self.k + 1
        hits = [
            (hit, name)
            for name, user in scopes.items()
            for hit in user.recall(self.query, k=wanted, kinds=self.kinds)
        ]
        hits.sort(key=lambda each: -each[0].score)
        found = [(name, hit.item) for hit, name in hits[self.offset :]]
        text, count = _page(scopes, found[: self.k])
        if count < len(found):
            text += f"\nFor weaker matches, call again with offset={self.offset + count}."
        return text or "Nothing was found."


class Facts(Reading):
    """List the current facts, a page at a time."""

    after: int = Field(0, ge=0, description="Where to go on from, as the last page gave it.")
    limit: int = Field(MOST_ITEMS, ge=1, le=MOST_ITEMS, description="The most facts to give.")

    def run(self, scopes: Scopes) -> str:
        facts = [
            (name, fact)
            for name, user in scopes.items()
            for fact in user.facts(after=self.after, limit=self.limit + 1)
        ]
        facts.sort(key=lambda each: each[1].id)
        text, count = _page(scopes, facts[: self.limit])
        if count < len(facts):
            text += f"\nFor more, call again with after={facts[count - 1][1].id}."
        return text or "There are no facts."


class Read(Reading):
    """Read all of a document, fact or log entry that was shown cut short with "…"."""

    id: int = Field(strict=True, description="Its id.")
    offset: int = Field(0, ge=0, description="The character to start at.")

    def run(self, scopes: Scopes) -> str:
        user = holder(scopes, self.id)
        item, end = user.get(self.id), self.offset + PAGE_CHARS
        if isinstance(item, Message):  # its own text still holds any credentials that were said
            return user.quote([item])
        page = {"id": item.id, "kind": item.kind, "text": item.text[self.offset : end]}
        more = {"next_offset": end} if end < len(item.text) else {}
        return json.dumps(page | more, ensure_ascii=False)


READINGS: dict[str, type[Reading]] = {"recall": Recall, "facts": Facts, "read": Read}


def holder(scopes: Scopes, id: int) -> User:
    """The scope that has an id. Ids are unique in a store, so there is at most one."""
    *others, last = scopes.values()
    for user in others:
        try:
            user.get(id)
        except NotFound:
            continue
        return user
    return last


def titled(scopes: Scopes, blocks: Mapping[str, str]) -> str:
    """Each scope's block, under its name if there could be any doubt."""
    title = "From the {} memory:\n" if len(scopes) > 1 else ""
    return "\n\n".join(title.format(name) + block for name, block in blocks.items() if block)


def _page(scopes: Scopes, found: Sequence[tuple[str, Item]]) -> tuple[str, int]:
    """As many of the first items as fit, and their number."""
    chosen: dict[str, list[Item]] = {}
    text = ""
    for count, (name, item) in enumerate(found):
        if isinstance(item, Fact):
            item = replace(item, text=limits.cut(item.text, FACT_CHARS))
        chosen.setdefault(name, []).append(item)
        longer = titled(scopes, {name: scopes[name].quote(some) for name, some in chosen.items()})
        if text and len(longer) > PAGE_CHARS:
            return text, count
        text = longer
    return text, len(found)
