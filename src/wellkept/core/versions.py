"""How a fact takes its place among the versions of itself. All of this runs inside a write."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from wellkept.core import checks
from wellkept.errors import Conflict, InvalidInput, NotFound
from wellkept.search.index import Prepared, SearchIndex
from wellkept.storage import Transaction, facts, items
from wellkept.storage.stored import StoredItem

DEFAULT_IMPORTANCE = 0.5


@dataclass(frozen=True)
class Draft:
    """A checked item that is not yet stored. A fact that is not `dated` begins when written."""

    item: StoredItem
    dated: bool = False
    replaces: int | None = None


def get(tx: Transaction, id: int) -> StoredItem:
    """The fact with this id."""
    if not (found := items.get(tx, [checks.item_id(id)])):
        raise NotFound(f"Nothing has the id {id}.")
    if found[0].kind != "fact":
        raise InvalidInput(f"{id} is a {found[0].kind}, and this works on facts only.")
    return found[0]


def get_current(tx: Transaction, id: int) -> StoredItem:
    if (fact := get(tx, id)).until is not None:
        raise Conflict(f"Fact {id} is no longer current: it has been replaced or retired.")
    return fact


def latest_with_key(tx: Transaction, key: str | None) -> StoredItem | None:
    """The current fact under a key or, failing that, the last one to have ended.

    A key is free again once its fact lives on under another, or that history would have two heads.
    """
    holders = [] if key is None else facts.with_keys(tx, [key])
    last = max(holders, key=lambda fact: (fact.until is None, fact.at, fact.id), default=None)
    if last and last.until is not None:
        return None if any(v.until is None for v in facts.versions(tx, last.lineage)) else last
    return last


def same_text(tx: Transaction, fact: StoredItem) -> list[StoredItem]:
    """Facts that say the same, current or not. Under two different keys, one text is two facts."""
    same = facts.with_digests(tx, [fact.digest])
    alike = (other for other in same if None in (other.key, fact.key) or other.key == fact.key)
    return sorted(alike, key=lambda other: (other.key != fact.key, other.id))


def current_twin(tx: Transaction, fact: StoredItem) -> StoredItem | None:
    """Another current fact that says the same."""
    return next((f for f in same_text(tx, fact) if f.id != fact.id and f.until is None), None)


def with_inherited_key(tx: Transaction, draft: Draft) -> StoredItem:
    """The draft's fact. One with no key takes that of the fact which it replaces."""
    if draft.replaces is None or draft.item.key is not None:
        return draft.item
    return replace(draft.item, key=get(tx, draft.replaces).key)


def place_all(
    tx: Transaction, index: SearchIndex, drafts: Sequence[Draft], made: Sequence[Prepared], now: int
) -> list[int]:
    """Place each in turn. A run of facts that touch no other goes in with a few statements."""
    ids: list[int] = []
    placing = zip(drafts, made, _unrelated(tx, drafts), strict=True)
    for unrelated, group in groupby(placing, key=itemgetter(2)):
        run, prepared, _ = zip(*group, strict=True)
        if unrelated:
            ids += [fact.id for fact in index.add(tx, [_dated(d, now) for d in run], prepared)]
        else:
            ids += [place(tx, index, *each, now) for each in zip(run, prepared, strict=True)]
    return ids


def place(tx: Transaction, index: SearchIndex, draft: Draft, prepared: Prepared, now: int) -> int:
    """Store a fact, end the ones it replaces, and give its id."""
    new = _dated(replace(draft, item=with_inherited_key(tx, draft)), now)
    holder = latest_with_key(tx, new.key)
    if holder and draft.dated and new.at < holder.at and draft.replaces is None:
        return _place_in_past(tx, index, new, prepared, holder)

    twin = current_twin(tx, new)
    named = None if draft.replaces is None else _replaceable(tx, draft.replaces, twin)
    older = [fact for fact in (named, holder) if fact]
    for fact in older:
        if fact.until is None and fact != twin:
            new = inherited(new, fact)
        if fact != twin and _outlasts(fact, new.at):
            items.update(tx, [fact.id], until=max(fact.at, new.at))

    if placed := twin:
        items.rewrite(tx, _restated(placed, new))
        if placed.key is None and new.key is not None:
            index.replace(tx, placed.id, prepared)
    else:
        [placed] = index.add(
            tx, [replace(new, lineage=older[0].lineage) if older else new], [prepared]
        )
    for fact in older:
        facts.join(tx, fact.lineage, placed.lineage)
    return placed.id


def end(tx: Transaction, ids: Sequence[int], at: int) -> None:
    """End these facts at a moment. One that begins after it ends as it begins."""
    late = {fact.id: fact.at for fact in items.get(tx, ids) if fact.at > at}
    items.update(tx, [id for id in ids if id not in late], until=at)
    for id, start in late.items():
        items.update(tx, [id], until=start)


def retire(tx: Transaction, id: int, now: int) -> StoredItem:
    if get(tx, id).until is None:
        end(tx, [id], now)
    return get(tx, id)


def restore(tx: Transaction, id: int, now: int) -> StoredItem:
    if (fact := get(tx, id)).until is None:
        return fact
    if (twin := current_twin(tx, fact)) and twin.lineage != fact.lineage:
        raise Conflict(f"Fact {twin.id} is current and already says the same.")
    if holder := latest_with_key(tx, fact.key):
        facts.join(tx, holder.lineage, fact.lineage)
    end(tx, [v.id for v in facts.versions(tx, fact.lineage) if _outlasts(v, fact.at)], fact.at)
    items.update(tx, [id], until=None, referenced_at=now)
    return get(tx, id)


def inherited(heir: StoredItem, old: StoredItem) -> StoredItem:
    """A fact with what it takes over from one that it replaces."""
    key, section = heir.key or old.key, heir.section or old.section
    return replace(heir, key=key, section=section, pinned=heir.pinned or old.pinned)


def merged(kept: StoredItem, other: StoredItem) -> StoredItem:
    """One fact made from two that say the same."""
    return replace(
        inherited(kept, other),
        source=kept.source or other.source,
        importance=max(kept.importance, other.importance),
        tags=checks.tags(list(dict.fromkeys(kept.tags + other.tags))),
        metadata=checks.metadata(other.metadata | kept.metadata),
    )


def _restated(twin: StoredItem, new: StoredItem) -> StoredItem:
    """Saying a fact again adds what is given with it, and takes nothing away."""
    return replace(
        merged(replace(twin, metadata=twin.metadata | new.metadata), new),
        section=new.section or twin.section,
        importance=(twin if new.importance == DEFAULT_IMPORTANCE else new).importance,
        referenced_at=new.referenced_at,
    )


def _replaceable(tx: Transaction, id: int, twin: StoredItem | None) -> StoredItem:
    """Refuse to replace an outdated version, unless this repeats the replacement it already has."""
    named = get(tx, id)
    for version in facts.versions(tx, named.lineage):
        if version.until is None and version not in (named, twin):
            raise Conflict(f"Fact {id} has already been replaced by fact {version.id}.")
    return named


def _place_in_past(
    tx: Transaction, index: SearchIndex, new: StoredItem, prepared: Prepared, holder: StoredItem
) -> int:
    """Old news goes into history, and does not displace what is known to be later."""
    # A version that was undone by `restore` has no period, and so marks no border.
    history = [v for v in facts.versions(tx, holder.lineage) if _outlasts(v, v.at) or v == holder]
    following = next(version for version in history if version.at > new.at)
    for version in history:
        if version.at <= new.at and _outlasts(version, new.at):
            if version.digest == new.digest:
                return version.id
            items.update(tx, [version.id], until=new.at)
    if following.digest == new.digest:
        items.update(tx, [following.id], at=new.at)
        return following.id
    section = new.section or holder.section
    past = replace(new, until=following.at, section=section, lineage=holder.lineage)
    return index.add(tx, [past], [prepared])[0].id


def _unrelated(tx: Transaction, drafts: Sequence[Draft]) -> list[bool]:
    """For each draft, whether its text and key are new to the scope and to the drafts before it."""
    stored = facts.with_digests(tx, (draft.item.digest for draft in drafts))
    if keys := [draft.item.key for draft in drafts if draft.item.key]:
        stored += facts.with_keys(tx, keys)
    taken = {mark for fact in stored for mark in (fact.digest, fact.key)}
    verdicts = []
    for draft in drafts:
        marks = {draft.item.digest, draft.item.key} - {None}
        verdicts.append(draft.replaces is None and taken.isdisjoint(marks))
        taken |= marks
    return verdicts


def _dated(draft: Draft, now: int) -> StoredItem:
    at = draft.item.at if draft.dated else now
    return replace(draft.item, at=at, created_at=now, referenced_at=now)


def _outlasts(fact: StoredItem, moment: int) -> bool:
    return fact.until is None or fact.until > moment
