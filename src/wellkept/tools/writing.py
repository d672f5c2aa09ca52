"""The tools that write.

An answer begins with the verb and the id, and stored text stays inside a recalled block: that is
how `forget` later finds both in a thread.
"""

from collections.abc import Sequence

from pydantic import Field, StrictInt

from wellkept import Item, limits
from wellkept.tools.tool import Scopes, Tool, ToolResult

GLIMPSE_CHARS = 120


class Remember(Tool):
    """Save a lasting fact about the user or their work: a preference, a decision, a correction.
    If it makes a saved fact untrue, give that fact's id as `replaces`. Never save credentials."""

    text: str = Field(description="One short statement that stands alone, in the user's language.")
    replaces: int | None = Field(
        None, strict=True, description="The id of the fact that this outdates."
    )
    key: str | None = Field(None, description="A topic with one true value, such as 'home'.")
    pinned: bool = Field(False, description="Always show it. For allergies and firm rules.")
    section: str | None = Field(None, description="A heading to file it under.")
    importance: float | None = Field(None, description="From 0 to 1. A new fact has 0.5.")
    at: str | None = Field(None, description="The day it began or will begin, as 2026-03-01.")
    until: str | None = Field(None, description="Its last day. What it replaces does not return.")
    reason: str | None = Field(None, description="Why the fact that it replaces ended.")

    def run(self, scopes: Scopes) -> ToolResult:
        user = scopes.holder(self.replaces)
        given = self.given("replaces", "key", "section", "importance", "at", "until", "reason")
        fact = user.remember(self.text, pinned=self.pinned, source=scopes.source, **given)
        text = f"Remembered #{fact.id}."
        if fact.status != "current":
            text += f" It is {fact.status}."
        if fact.status != "past" and (related := user.related(fact.id)):
            text += (
                " If it outdates one of these, call remember again with the same text and that "
                f"id as `replaces`.\n{user.quote(related)}"
            )
        return ToolResult(text, notice=f"Remembered: {fact.text}")


class Update(Tool):
    """Correct a mistake in a saved fact, in place. If the truth has changed, use remember."""

    destructive = True
    id: int = Field(strict=True, description="The fact's id.")
    text: str = Field(description="The corrected statement.")

    def run(self, scopes: Scopes) -> ToolResult:
        fact = scopes.holder(self.id).update(self.id, self.text)
        return ToolResult(f"Updated #{fact.id}.", notice=f"Updated: {fact.text}")


class Retire(Tool):
    """Mark a fact as no longer true, or a plan as called off, when nothing replaces it. It stays
    in history."""

    id: int = Field(strict=True, description="The fact's id.")
    reason: str | None = Field(None, description="Why it ended.")

    def run(self, scopes: Scopes) -> ToolResult:
        fact = scopes.holder(self.id).retire(self.id, **self.given("reason"))
        return ToolResult(f"Retired #{fact.id}.", notice=f"Retired: {fact.text}")


class Forget(Tool):
    """Erase something for good, with its history and its traces in conversations. Use it only
    when the user asks, and do not repeat what was erased."""

    destructive = True
    id: int = Field(strict=True, description="The id of a fact, log entry, message or document.")
    also: list[StrictInt] | None = Field(
        None, max_length=100, description="Ids of messages that say it in other words."
    )

    def run(self, scopes: Scopes) -> ToolResult:
        user = scopes.reach([self.id]) if scopes.reach else scopes.joined
        forgotten = user.forget(self.id, also=self.also or ())
        cut = [edit for edit in forgotten.edits if edit.after and edit.after != edit.before]
        # Ids only for the model: its answer is stored in the thread, and must not bring words back.
        text = f"Erased {_ids(forgotten.ids)}."
        if cut:
            text += f" Removed its sentences from {_ids([edit.id for edit in cut])}."
        if forgotten.resembling:
            similar = _ids([hit.id for hit in forgotten.resembling])
            text += f" These stay, and resemble it: {similar}. Erase none without asking."
        lines = [f"Erased {_glimpse(item)}" for item in forgotten.items if item.text]
        lines += [f"Now {edit.kind} {edit.id}: {_start(edit.after or '')}" for edit in cut]
        lines += [f"This stays, and resembles it: {_glimpse(h.item)}" for h in forgotten.resembling]
        return ToolResult(text, notice="\n".join(lines) or text)


class Log(Tool):
    """Note something that happened, such as work done. It is dated, and found by search."""

    text: str = Field(description="What happened.")

    def run(self, scopes: Scopes) -> ToolResult:
        entry = scopes.writable.log(self.text, source=scopes.source)
        return ToolResult(f"Logged #{entry.id}.", notice=f"Logged: {entry.text}")


def _ids(ids: Sequence[int]) -> str:
    return ", ".join(f"#{id}" for id in ids)


def _glimpse(item: Item) -> str:
    return f"{item.kind} {item.id}: {_start(item.text)}"


def _start(text: str) -> str:
    return limits.cut(" ".join(text.split()), GLIMPSE_CHARS)
