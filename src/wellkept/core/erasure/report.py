"""A plan as the caller reads it."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace

from wellkept.core.erasure.plan import ErasurePlan, ItemChange
from wellkept.core.messages import blocks, recalled
from wellkept.records import Edit, Forgotten, Hit, Message
from wellkept.storage import Transaction, items
from wellkept.storage.stored import StoredItem, to_json


def of(
    tx: Transaction, plan: ErasurePlan, resembling: Sequence[Hit], now: int, origin: str | None
) -> Forgotten:
    """Return the report of one scope, which has an `origin` unless it is the caller's own."""
    named = plan.request.named
    others = {id: change for id, change in sorted(plan.changes.items()) if id not in named}
    return Forgotten(
        tuple(items.fetch(tx, sorted(plan.deleted), now)),
        summaries=len(plan.outdated_summaries()),
        resembling=tuple(replace(hit, origin=origin) for hit in resembling),
        edited=tuple(id for id, change in others.items() if change.after),
        edits=tuple(_edit(plan, change) for change in others.values()),
    )


def joined(reports: Sequence[Forgotten], first: Set[int] = frozenset()) -> Forgotten:
    """Return the reports of several scopes as one. The items with the ids in `first` lead."""
    gone = (item for each in reports for item in each.items)
    hits = (hit for each in reports for hit in each.resembling)
    return Forgotten(
        tuple(sorted(gone, key=lambda item: item.id not in first)),
        summaries=sum(each.summaries for each in reports),
        resembling=tuple(sorted(hits, key=lambda hit: -hit.score)),
        files=tuple(file for each in reports for file in each.files),
        edited=tuple(id for each in reports for id in each.edited),
        uncleaned=tuple(file for each in reports for file in each.uncleaned),
        edits=tuple(edit for each in reports for edit in each.edits),
        scopes=tuple(scope for each in reports for scope in each.scopes),
        marks_dropped=sum(each.marks_dropped for each in reports),
    )


def _edit(plan: ErasurePlan, change: ItemChange) -> Edit:
    before, after = change.before, change.after
    if before.thread is None:
        if after and after.text == before.text and after.reason != before.reason:
            return Edit(before.id, before.kind, None, _explained(before), _explained(after))
        parts = ("metadata",) if after and after.metadata != before.metadata else ()
        return Edit(before.id, before.kind, None, before.text, after.text if after else None, parts)
    name = plan.threads[before.thread].name
    lost = _lost(before.as_message(name), after.as_message(name)) if after else ()
    left = _text(after) if after else None
    return Edit(before.id, "message", name, _text(before), left, tuple(lost))


def _explained(fact: StoredItem) -> str:
    return f"{fact.text} (because: {fact.reason})" if fact.reason else fact.text


def _text(item: StoredItem) -> str:
    """What a message says or, if nothing, what else a person could read in it."""
    if item.text:
        return item.text
    message = item.as_message("")
    calls = [f"{call.name} {_as_text(call.arguments)}" for call in blocks.calls(message)]
    results = [_as_text(result.content) for result in blocks.results(message)]
    return "\n".join(calls + results) or blocks.text_of(message.content)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)


def _lost(before: Message, after: Message) -> Iterator[str]:
    parts: dict[str, Callable[[Message], object]] = {
        "recalled": recalled.notes_in,
        "tool_calls": blocks.calls,
        "tool_results": blocks.results,
        "reasoning": blocks.reasons,
        "metadata": lambda message: message.metadata,
    }
    return (name for name, read in parts.items() if read(before) != read(after))
