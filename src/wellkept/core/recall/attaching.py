"""The block that a window attaches to a question: the date, and then the memories."""

from dataclasses import replace
from datetime import datetime

from wellkept.core.engine import Scoped
from wellkept.core.recall import context
from wellkept.core.recall.material import Request
from wellkept.records import Context


def allowance(recall: int, budget: int) -> int:
    """Return the tokens that memories get. The conversation itself keeps three quarters."""
    return min(recall, budget // 4)


def date_line(scoped: Scoped, moment: datetime) -> str:
    return f"Today is {moment.astimezone(scoped.clock.timezone):%A %Y-%m-%d}.\n"


def block(scoped: Scoped, heading: str, asked: Request) -> Context:
    """The heading and the memories, together within the request's budget."""
    count = scoped.engine.count_tokens
    budget = max(0, asked.budget - count(heading))
    found = context.build(scoped, replace(asked, budget=budget))
    text = ((heading if budget else "") + (found.text if found.ids else "")).strip()
    return replace(found, text=text, tokens=count(text))


def preview(scoped: Scoped, asked: Request, budget: int) -> Context:
    """The block for the first question of a new thread. It leaves no trace in the store."""
    today = date_line(scoped, scoped.clock.local(scoped.now()))
    return block(
        scoped, today, replace(asked, budget=allowance(asked.budget, budget), mark_used=False)
    )
