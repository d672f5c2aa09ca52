"""Facts: curated, durable, and replaced when the truth changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from wellkept import limits, storage
from wellkept.core import checks, versions
from wellkept.core.clock import When
from wellkept.core.engine import Engine, Scoped
from wellkept.core.versions import Draft
from wellkept.errors import Conflict
from wellkept.records import Fact, Section
from wellkept.search.labels import Labels
from wellkept.storage import Transaction, items
from wellkept.storage.stored import StoredItem


def draft(
    engine: Engine,
    text: str,
    *,
    key: str | None = None,
    section: str | None = None,
    tags: Iterable[str] = (),
    importance: float = versions.DEFAULT_IMPORTANCE,
    pinned: bool = False,
    at: When | None = None,
    source: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    replaces: int | None = None,
    allow_secrets: bool = False,
) -> Draft:
    """Check the arguments of `remember`."""
    now = engine.clock.now()
    fact = StoredItem(
        kind="fact",
        text=checks.text(text),
        key=checks.optional_name(key, "key"),
        section=checks.optional_name(section, "section"),
        tags=checks.tags(tags),
        importance=checks.importance(importance),
        pinned=checks.flag(pinned, "pinned"),
        at=engine.clock.start(at, "at", now),
        created_at=now,
        source=checks.optional_name(source, "source"),
        metadata=checks.metadata(metadata),
    )
    engine.refuse_secrets(fact, allow_secrets)
    return Draft(fact, at is not None, None if replaces is None else checks.item_id(replaces))


def remember_many(scoped: Scoped, given: Iterable[Mapping[str, Any]]) -> list[Fact]:
    return remember(scoped, checks.each(partial(draft, scoped.engine), given, "fact"))


def remember(scoped: Scoped, drafts: Sequence[Draft]) -> list[Fact]:
    """Embed the drafts, then place them all in one write."""
    if not drafts:
        return []
    if any(draft.replaces for draft in drafts):
        with scoped.read() as tx:
            embeddable = [versions.with_inherited_key(tx, draft) for draft in drafts]
    else:
        embeddable = [draft.item for draft in drafts]
    prepared = scoped.index.prepare(embeddable)
    with scoped.write() as tx:
        now = scoped.now()
        return fetch(tx, versions.place_all(tx, scoped.index, drafts, prepared, now))


def fetch(tx: Transaction, ids: Sequence[int]) -> list[Fact]:
    """The facts among these ids, in their order."""
    return [item for item in items.fetch(tx, ids, now=0) if isinstance(item, Fact)]


def listed(
    scoped: Scoped,
    key: str | None,
    section: str | None,
    labels: Labels,
    retired: bool,
    limit: int | None,
    after: int | None,
) -> list[Fact]:
    size, start = checks.page_size(limit), checks.whole(after or 0, "after", 0, limits.ID)
    key, section = checks.optional_name(key, "key"), checks.optional_name(section, "section")
    with scoped.read() as tx:
        facts = storage.facts.listed(tx, start, retired, key, section)
        return list(islice((f.as_fact() for f in facts if labels.passes(f.tags, f.metadata)), size))


def sections(scoped: Scoped) -> list[Section]:
    with scoped.read() as tx:
        found = storage.facts.sections(tx)
    # Sorted here, as each database collates its own way.
    return sorted(found, key=lambda s: (s.name is None, (s.name or "").casefold(), s.name))


def under(scoped: Scoped, section: str | None, skip: int, limit: int | None) -> list[Fact]:
    section, size = checks.optional_name(section, "section"), checks.page_size(limit)
    with scoped.read() as tx:
        facts = storage.facts.under(tx, section, checks.whole(skip, "skip", 0, limits.ID), size)
    return [fact.as_fact() for fact in facts]


def history(scoped: Scoped, id: int) -> list[Fact]:
    with scoped.read() as tx:
        return [each.as_fact() for each in storage.facts.versions(tx, versions.get(tx, id).lineage)]


def correct(scoped: Scoped, id: int, fields: Mapping[str, Any], allow_secrets: bool) -> Fact:
    """Change some fields of a fact in place."""
    checked = draft(scoped.engine, **{"text": "(unchanged)", **fields}, allow_secrets=True).item
    changes = {name: getattr(checked, name) for name in fields}
    with scoped.read() as tx:
        fact = replace(versions.get(tx, id), **changes)
    if reworded := changes.keys() & {"text", "key"}:
        changes |= {
            "text": fact.text,
            "key": fact.key,
        }  # as embedded, whatever is written meanwhile
    if changes:
        scoped.engine.refuse_secrets(fact, allow_secrets, list(changes))
    prepared = scoped.index.prepare([fact] if reworded else [])
    with scoped.write() as tx:
        fact = replace(versions.get(tx, id), **changes, referenced_at=scoped.now())
        if reworded and fact.until is None:
            for other in (versions.latest_with_key(tx, fact.key), versions.current_twin(tx, fact)):
                if other and other.id != id and other.until is None:
                    raise Conflict(f"Fact {other.id} already has that text or key.")
        for passages in prepared:
            scoped.index.replace(tx, id, passages)
        items.rewrite(tx, fact)
    return fact.as_fact()


def retire(scoped: Scoped, id: int) -> Fact:
    with scoped.write() as tx:
        return versions.retire(tx, id, scoped.now()).as_fact()


def restore(scoped: Scoped, id: int) -> Fact:
    with scoped.write() as tx:
        return versions.restore(tx, id, scoped.now()).as_fact()
