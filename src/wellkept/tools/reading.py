"""The tools that read. They reach every kind of memory, and answer a bounded page at a time."""

import json
from collections.abc import Sequence
from dataclasses import replace
from textwrap import wrap
from typing import Literal, get_args

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from wellkept import Item, Kind, Message, limits, redact
from wellkept.tools.tool import PAGE_CHARS, Scopes, Tool, ToolResult

MOST_ITEMS = 50
LINE_CHARS = 1_000  # few enough that `quote` cuts nothing


class Recall(Tool):
    """Search facts, the log, past conversations and documents, by meaning and keyword."""

    read_only = True
    query: str = Field(description="What to look for, in plain words.")
    k: int = Field(8, ge=1, le=MOST_ITEMS, description="The most results to give.")
    kinds: list[Kind] = Field(list(get_args(Kind)), description="Search only these kinds.")
    offset: int = Field(0, ge=0, lt=limits.K - MOST_ITEMS, description="Results to skip.")
    since: str | None = Field(None, description="Only what is dated from this day, as 2026-03-01.")
    until: str | None = Field(None, description="Only what is dated through this day.")
    as_of: str | None = Field(None, description="Search what was true on this day.")
    section: str | None = Field(None, description="Only facts under this heading.")
    source: str | None = Field(None, description="Only what this source wrote.")
    include_messages: SkipJsonSchema[bool] = True  # accepted from programs, and not offered

    def run(self, scopes: Scopes) -> ToolResult:
        wanted = self.offset + self.k + 1
        kinds = [kind for kind in self.kinds if kind != "message" or self.include_messages]
        only = self.given("since", "until", "as_of", "section", "source")
        hits = scopes.joined.recall(self.query, k=wanted, kinds=kinds, **only)
        found = [hit.item for hit in hits[self.offset :]]
        _, count = _page(scopes, found[: self.k])
        text = scopes.quoted(found[:count], query=self.query)
        if count < len(found):
            text += f"\nFor weaker matches, call again with offset={self.offset + count}."
        return ToolResult(text or "Nothing was found.")


class Facts(Tool):
    """List the current facts, a page at a time."""

    read_only = True
    after: int = Field(0, ge=0, description="Where to go on from, as the last page gave it.")
    limit: int = Field(MOST_ITEMS, ge=1, le=MOST_ITEMS, description="The most facts to give.")
    status: Literal["current", "upcoming", "retired"] = "current"
    since: str | None = Field(None, description="Only what began from this day, as 2026-03-01.")
    until: str | None = Field(None, description="Only what began through this day.")
    section: str | None = Field(None, description="Only facts under this heading.")
    source: str | None = Field(None, description="Only what this source wrote.")

    def run(self, scopes: Scopes) -> ToolResult:
        only = self.given("since", "until", "section", "source")
        only |= {} if self.status == "current" else {self.status: True}
        facts = [
            fact
            for user in scopes.readable
            for fact in user.facts(after=self.after, limit=self.limit + 1, **only)
        ]
        facts.sort(key=lambda fact: fact.id)
        text, count = _page(scopes, facts[: self.limit])
        if count < len(facts):
            text += f"\nFor more, call again with after={facts[count - 1].id}."
        return ToolResult(text or "There are no facts.")


class Profile(Tool):
    """Read what is known of the user now, and their open plans, by topic."""

    read_only = True
    topic: str | None = Field(None, description="Only this topic, such as health or people.")
    offset: int = Field(0, ge=0, description="Facts to skip.")

    def run(self, scopes: Scopes) -> ToolResult:
        profile = scopes.joined.profile()
        if self.topic and self.topic not in profile:
            return ToolResult(f"That topic has no facts. These do: {', '.join(profile) or 'none'}.")
        chosen = [profile[self.topic]] if self.topic else profile.values()
        facts = [fact for each in chosen for fact in each][self.offset :]
        text, count = _page(scopes, facts[:MOST_ITEMS])
        if count < len(facts):
            text += f"\nFor more, call again with offset={self.offset + count}."
        return ToolResult(text or "There are no facts.")


class History(Tool):
    """Read every version of a fact: when each was true, and why it ended."""

    read_only = True
    id: int = Field(strict=True, description="The id of any version.")
    offset: int = Field(0, ge=0, description="Newer versions to skip.")

    def run(self, scopes: Scopes) -> ToolResult:
        versions = scopes.holder(self.id).history(self.id)[::-1][self.offset :]
        text, count = _page(scopes, versions[:MOST_ITEMS])
        if count < len(versions):
            text += f"\nFor older versions, call again with offset={self.offset + count}."
        return ToolResult(text or "There are no older versions.")


class Read(Tool):
    """Read all of an item that was shown cut short with "…"."""

    read_only = True
    id: int = Field(strict=True, description="Its id.")
    offset: int = Field(0, ge=0, description="The character to start at.")

    def run(self, scopes: Scopes) -> ToolResult:
        user = scopes.holder(self.id)
        item, end = user.get(self.id, include_private=False), self.offset + PAGE_CHARS
        if isinstance(item, Message):  # quoted, so that the copy goes when its thread does
            text = redact(item.text)
            lines = wrap(
                text[self.offset : end],
                LINE_CHARS,
                replace_whitespace=False,
                expand_tabs=False,
                break_on_hyphens=False,
            )
            rest = f"\nFor the rest, call again with offset={end}." if end < len(text) else ""
            return ToolResult(user.quote([replace(item, text=line) for line in lines]) + rest)
        page = {"id": item.id, "kind": item.kind, "text": item.text[self.offset : end]}
        more = {"next_offset": end} if end < len(item.text) else {}
        return ToolResult(json.dumps(page | more, ensure_ascii=False))


def _page(scopes: Scopes, found: Sequence[Item]) -> tuple[str, int]:
    """As many of the first items as fit, and their number."""
    text = ""
    for count in range(len(found)):
        if len(longer := scopes.quoted(found[: count + 1])) > PAGE_CHARS and text:
            return text, count
        text = longer
    return text, len(found)
