"""Review as tools, so that the model of a host can judge what wording alone cannot."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, StrictInt

from wellkept import Fact, InvalidInput, User
from wellkept.tools.tool import PAGE_CHARS, Scopes, Tool, ToolResult

MOST_FINDINGS = 50
HOW_TO_SETTLE = (
    "Judge each line, then call settle, or retire for a fact that is no longer true. Most related "
    "facts are both true: keep them in one call. Ask the user where you cannot tell."
)


class Review(Tool):
    """List facts that may conflict, repeat each other or be out of date, for you to settle."""

    read_only = True
    limit: int = Field(15, ge=1, le=MOST_FINDINGS, description="The most findings to give.")
    offset: int = Field(0, ge=0, le=1_000, description="Findings to skip, that you left unsettled.")

    def run(self, scopes: Scopes) -> ToolResult:
        findings = list(_findings(scopes, self.offset + self.limit + 1))[self.offset :]
        text, lines, count = "", [], 0
        facts: dict[int, Fact] = {}
        for title, found in findings[: self.limit]:
            lines.append(f"{title}: {', then '.join(f'#{fact.id}' for fact in found)}")
            facts |= {fact.id: fact for fact in found}
            longer = "\n".join([*lines, scopes.quoted(facts.values()), HOW_TO_SETTLE])
            if text and len(longer) > PAGE_CHARS:
                break
            text, count = longer, count + 1
        if count < len(findings):
            text += " There are more: when these are settled, call review again."
        return ToolResult(text or "There is nothing to review.")


class Settle(Tool):
    """Settle findings of review. keep: all these facts still hold, and hold together. replace:
    the first is true, and ends the second. merge: the two say the same, and the first stays."""

    action: Literal["keep", "replace", "merge"]
    ids: list[StrictInt] = Field(min_length=1, max_length=2 * MOST_FINDINGS)
    reason: str | None = Field(None, description="For replace: why the second ended.")

    def run(self, scopes: Scopes) -> ToolResult:
        if self.action == "keep":
            held: dict[User, list[int]] = {}
            for id in self.ids:
                held.setdefault(scopes.holder(id), []).append(id)
            kept = [fact for user, ids in held.items() for fact in user.confirm(*ids)]
            return ToolResult(f"Kept {', '.join(f'#{fact.id}' for fact in kept)}.")
        if len(self.ids) != 2:
            raise InvalidInput(f"To {self.action}, give two ids, that of the fact to keep first.")
        (stays, ends), user = self.ids, scopes.holder(self.ids[0])
        if self.action == "merge":
            fact = user.merge(stays, ends)
        else:
            fact = user.replace(ends, stays, **self.given("reason"))
        text = f"Retired #{ends} in favour of #{fact.id}."
        return ToolResult(text, notice=f"Kept, in place of fact {ends}: {fact.text}")


def _findings(scopes: Scopes, most: int) -> Iterator[tuple[str, tuple[Fact, ...]]]:
    """Each finding's title and facts, the most pressing first."""
    # The caller is a model itself, so no other is paid to judge.
    reviews = [user.review(limit=most, use_model=False) for user in scopes.readable]
    titles = {"conflicts": "May conflict", "duplicates": "May be the same", "related": "Related"}
    for kind, title in titles.items():
        for review in reviews:
            yield from ((title, pair) for pair in getattr(review, kind))
    for review in reviews:
        yield from (("Long unused", (fact,)) for fact in review.stale)
