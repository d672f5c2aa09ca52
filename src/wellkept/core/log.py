"""The log: what happened, and when. Entries are never changed, only forgotten."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from wellkept.core import checks
from wellkept.core.clock import When
from wellkept.core.engine import Engine, Scoped
from wellkept.records import LogEntry
from wellkept.search.labels import Labels
from wellkept.storage import items
from wellkept.storage.stored import StoredItem, to_micros


def draft(
    engine: Engine,
    text: str,
    at: When | None = None,
    tags: Iterable[str] = (),
    source: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    allow_secrets: bool = False,
) -> StoredItem:
    """Check the arguments of `log`."""
    now = engine.clock.now()
    entry = StoredItem(
        kind="log",
        text=checks.text(text),
        at=engine.clock.start(at, "at", now),
        created_at=now,
        tags=checks.tags(tags),
        source=checks.optional_name(source, "source"),
        metadata=checks.metadata(metadata),
    )
    engine.refuse_secrets(entry, allow_secrets)
    return entry


def add(scoped: Scoped, entries: Sequence[StoredItem]) -> list[LogEntry]:
    if not entries:
        return []
    prepared = scoped.index.prepare(entries)
    with scoped.write() as tx:
        return [entry.as_log_entry() for entry in scoped.index.add(tx, entries, prepared)]


def listed(
    scoped: Scoped,
    since: When | None,
    until: When | None,
    labels: Labels,
    newest_first: bool,
    limit: int | None,
    after: int | None,
) -> list[LogEntry]:
    size, (first, last) = checks.page_size(limit), scoped.clock.period(since, until)
    with scoped.read() as tx:
        start = None if after is None else (to_micros(scoped.item(tx, after).at), after)
        entries = items.log(tx, first, last, start, newest_first)
        passed = (entry for entry in entries if labels.passes(entry.tags, entry.metadata))
        return [entry.as_log_entry() for entry in islice(passed, size)]
