"""Facts: curated, durable, and replaced when the truth changes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Any

from wellkept import limits, storage
from wellkept.core import checks, versions
from wellkept.core.clock import When
from wellkept.core.engine import Engine, Scoped
from wellkept.core.versions import Draft, Reason
from wellkept.errors import Conflict, InvalidInput
from wellkept.records import Fact, Message, Section
from wellkept.search.labels import Labels
from wellkept.storage import Transaction, items, links
from wellkept.storage.stored import StoredItem
from wellkept.text.forms import caseless


class _Unspecified(float):
    """A default that can be told from the same number given on purpose."""


DEFAULT_IMPORTANCE: float = _Unspecified(0.5)


def draft(
    engine: Engine,
    text: str,
    *,
    key: str | None = None,
    section: str | None = None,
    tags: Iterable[str] = (),
    importance: float = DEFAULT_IMPORTANCE,
    pinned: bool = False,
    at: When | None = None,
    source: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    replaces: int | None = None,
    allow_secrets: bool = False,
    until: When | None = None,
    reason: str | None = None,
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
        until=None if until is None else engine.clock.last(until, "until", 0),
        created_at=now,
        source=checks.optional_name(source, "source"),
        metadata=checks.metadata(metadata),
        reason=_checked_reason(reason),
    )
    engine.refuse_secrets(fact, allow_secrets)
    if fact.until is not None and fact.until <= fact.at:
        raise InvalidInput(
            f"until must be later than {'now, or give at too' if at is None else 'at'}."
        )
    if fact.reason and key is None and replaces is None:
        raise InvalidInput("reason says why an older fact ended, so give replaces or a key too.")
    return Draft(
        replace(fact, reason=None),
        dated=at is not None,
        replaces=None if replaces is None else checks.item_id(replaces),
        importance_given=not isinstance(importance, _Unspecified),
        reason=fact.reason,
    )


def remember_many(scoped: Scoped, given: Iterable[Mapping[str, Any]]) -> list[Fact]:
    return remember(scoped, checks.each(partial(draft, scoped.engine), given, "fact"))


def remember(scoped: Scoped, drafts: Sequence[Draft]) -> list[Fact]:
    """Embed the drafts, then place them all in one write."""
    if not drafts:
        return []
    new, replaced = [draft.item for draft in drafts], {}
    if any(draft.replaces or draft.reason for draft in drafts):
        with scoped.read() as tx:
            new = [versions.with_inherited_key(tx, draft) for draft in drafts]
            replaced = _replaced(tx, drafts, scoped.now())
    prepared = scoped.index.prepare([*new, *replaced.values()])
    with scoped.write() as tx:
        now = scoped.now()
        ids = versions.place_all(tx, scoped.index, drafts, prepared[: len(new)], now)
        for (position, old), passages in zip(replaced.items(), prepared[len(new) :], strict=True):
            if id := _version_before(tx, ids[position], old):
                versions.explain(tx, scoped.index, Reason(replace(old, id=id), passages))
        return fetch(tx, ids, now)


def prepare_reason(scoped: Scoped, id: int, reason: str) -> Reason:
    """Check and embed why a fact ends, ahead of the write that passes it to `versions.explain`."""
    with scoped.read() as tx:
        fact = replace(versions.get(tx, id), reason=_checked_reason(reason))
    scoped.engine.refuse_secrets(fact, False, ["reason"])
    return Reason(fact, scoped.index.prepare([fact])[0])


def fetch(tx: Transaction, ids: Sequence[int], now: int) -> list[Fact]:
    """The facts among these ids, in their order."""
    return [item for item in items.fetch(tx, ids, now) if isinstance(item, Fact)]


def listed(
    scoped: Scoped,
    names: Mapping[str, str | None],
    labels: Labels,
    period: tuple[When | None, When | None],
    retired: bool,
    upcoming: bool,
    limit: int | None,
    after: int | None,
    containing: str | None = None,
) -> list[Fact]:
    """A page of facts. `names` holds the key, section and source that they must have, or None."""
    size, start = checks.page_size(limit), checks.whole(after or 0, "after", 0, limits.ID)
    names = {field: checks.optional_name(name, field) for field, name in names.items()}
    if checks.flag(upcoming, "upcoming") and retired:
        raise InvalidInput("Ask for the retired facts or the upcoming ones, not both.")
    which, now = "retired" if retired else "upcoming" if upcoming else "current", scoped.now()
    words = [] if containing is None else caseless(checks.text(containing, "containing")).split()
    begun = scoped.clock.period(*period)
    with scoped.read() as tx:
        facts = storage.facts.listed(tx, which, now, begun, start, **names)
        passed = (f for f in facts if labels.passes(f.tags, f.metadata) and _contains(f, words))
        return [fact.as_fact(now) for fact in islice(passed, size)]


def sections(scoped: Scoped) -> list[Section]:
    with scoped.read() as tx:
        found = storage.facts.sections(tx, scoped.now())
    # Sorted here, as each database collates its own way.
    return sorted(found, key=lambda s: (s.name is None, (s.name or "").casefold(), s.name))


def under(scoped: Scoped, section: str | None, skip: int, limit: int | None) -> list[Fact]:
    section, size = checks.optional_name(section, "section"), checks.page_size(limit)
    skip, now = checks.whole(skip, "skip", 0, limits.ID), scoped.now()
    with scoped.read() as tx:
        return [fact.as_fact(now) for fact in storage.facts.under(tx, section, skip, size, now)]


def history(scoped: Scoped, id: int) -> list[Fact]:
    now = scoped.now()
    with scoped.read() as tx:
        return [v.as_fact(now) for v in storage.facts.versions(tx, versions.get(tx, id).lineage)]


def sources(scoped: Scoped, id: int) -> list[Message]:
    with scoped.read() as tx:
        origins = links.origins(tx, [scoped.item(tx, id).id], links.SOURCE)
        found = items.fetch(tx, sorted(origins), scoped.now())
    return [item for item in found if isinstance(item, Message)]


def correct(scoped: Scoped, id: int, fields: Mapping[str, Any], allow_secrets: bool) -> Fact:
    """Change some fields of a fact in place."""
    given = {name: value for name, value in fields.items() if name != "until"}
    checked = draft(scoped.engine, **{"text": "(unchanged)", **given}, allow_secrets=True).item
    changes = {name: getattr(checked, name) for name in given}
    with scoped.read() as tx:
        fact = replace(versions.get(tx, id), **changes)
    if reworded := changes.keys() & {"text", "key"}:
        changes |= {"text": fact.text, "key": fact.key}  # as embedded, whatever others write
    if changes:
        scoped.engine.refuse_secrets(fact, allow_secrets, list(changes))
    until = None if fields.get("until") is None else scoped.clock.last(fields["until"], "until", 0)
    if until is not None and until <= fact.at:
        raise InvalidInput(f"until must be later than the start of fact {id}.")
    prepared = scoped.index.prepare([fact] if reworded else [])
    with scoped.write() as tx:
        now = scoped.now()
        if "until" in fields:
            versions.get_unended(tx, id, now)
            changes["expires"] = until
        fact = replace(versions.get(tx, id), **changes, referenced_at=now)
        if reworded and fact.status(now) != "past":
            require_unique(tx, fact, now)
        for passages in prepared:
            scoped.index.replace(tx, id, passages)
        items.rewrite(tx, fact)
        if "until" in fields:
            versions.schedule(tx, fact.lineage, now)
        return versions.get(tx, id).as_fact(now)


def retire(scoped: Scoped, id: int, reason: str | None) -> Fact:
    reasons = [] if reason is None else [prepare_reason(scoped, id, reason)]
    now = scoped.now()
    with scoped.read() as tx:
        standing = versions.unended(tx, versions.get(tx, id).lineage, now)
    for before, version in pairwise(standing):
        if version.id == id and before.until != before.expires:
            reasons += _withdrawn(scoped, before)  # it was to end for the plan that is called off
    with scoped.write() as tx:
        versions.retire(tx, id, now := scoped.now())
        for each in reasons:
            versions.explain(tx, scoped.index, each)
        return versions.get(tx, id).as_fact(now)


def restore(scoped: Scoped, id: int) -> Fact:
    with scoped.read() as tx:
        fact = versions.get(tx, id)
    reasons = _withdrawn(scoped, fact) if fact.status(scoped.now()) == "past" else []
    with scoped.write() as tx:
        versions.restore(tx, id, now := scoped.now())
        for each in reasons:
            versions.explain(tx, scoped.index, each)
        return versions.get(tx, id).as_fact(now)


def require_unique(
    tx: Transaction, fact: StoredItem, now: int, known: Collection[int] = ()
) -> None:
    """Raise if a fact that holds, other than the `known` ones, has this one's text or key."""
    holders = [] if fact.key is None else storage.facts.with_keys(tx, [fact.key])
    rivals = [f for f in holders if f.lineage != fact.lineage and f.status(now) != "past"]
    if fact.has_begun(now):
        rivals += [f for f in versions.same_text(tx, fact) if f.status(now) == "current"]
    for other in rivals:
        if other.id != fact.id and other.id not in known:
            raise Conflict(f"Fact {other.id} already has that text or key.")


def _contains(fact: StoredItem, words: Sequence[str]) -> bool:
    if not words:
        return True
    written = caseless(" ".join([fact.text, fact.key or "", fact.section or "", *fact.tags]))
    return all(word in written for word in words)


def _checked_reason(reason: object) -> str | None:
    return None if reason is None else checks.text(reason, "reason", limits.REASON_CHARS)


def _withdrawn(scoped: Scoped, fact: StoredItem) -> list[Reason]:
    """What takes a fact's reason away, if it has one."""
    plain = [replace(fact, reason=None)] if fact.reason else []
    return list(map(Reason, plain, scoped.index.prepare(plain)))


def _replaced(tx: Transaction, drafts: Sequence[Draft], now: int) -> dict[int, StoredItem]:
    """By the position of each draft that gives a reason: the fact it will end, with that reason."""
    replaced: dict[int, StoredItem] = {}
    earlier: dict[str | None, StoredItem] = {}
    for position, draft in enumerate(drafts):
        if draft.reason and (
            old := earlier.get(draft.item.key) or versions.outdated_by(tx, draft, now)
        ):
            replaced[position] = replace(old, reason=draft.reason)
        if draft.item.key:
            earlier[draft.item.key] = draft.item
    return replaced


def _version_before(tx: Transaction, id: int, old: StoredItem) -> int | None:
    """The id of `old` in a fact's history. If it came in the same batch, it had none until now."""
    lineage = versions.get(tx, id).lineage
    alike = items.get(tx, [old.id]) if old.id else versions.same_text(tx, old)
    found = [(each.at, each.id) for each in alike if each.lineage == lineage and each.id != id]
    return max(found)[1] if found else None
