"""How a fact takes its place among the versions of itself. All of this runs inside a write."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile, zip_longest
from operator import itemgetter

from wellkept.core import checks
from wellkept.errors import Conflict, InvalidInput, NotFound
from wellkept.search.index import Prepared, SearchIndex
from wellkept.storage import Transaction, facts, items
from wellkept.storage.stored import NEVER, StoredItem


@dataclass(frozen=True)
class Draft:
    """A checked item that is not yet stored. A fact that is not `dated` begins when written."""

    item: StoredItem
    dated: bool = False
    replaces: int | None = None
    importance_given: bool = False
    reason: str | None = None  # why the fact that it replaces ends


@dataclass(frozen=True)
class Reason:
    """A fact with the reason why it ends, and the passages that index the two together."""

    fact: StoredItem
    passages: Prepared


def get(tx: Transaction, id: int) -> StoredItem:
    """The fact with this id."""
    if not (found := items.get(tx, [checks.item_id(id)])):
        raise NotFound(f"Nothing has the id {id}.")
    if found[0].kind != "fact":
        raise InvalidInput(f"{id} is a {found[0].kind}, and this works on facts only.")
    return found[0]


def get_unended(tx: Transaction, id: int, now: int) -> StoredItem:
    """The current or upcoming fact with this id."""
    if (fact := get(tx, id)).status(now) == "past":
        raise Conflict(f"Fact {id} is no longer current: it has been replaced or retired.")
    return fact


def unended(tx: Transaction, lineage: int | None, now: int) -> list[StoredItem]:
    """The current version of a fact and the upcoming ones, in order."""
    return [v for v in facts.versions_outlasting(tx, lineage, now) if v.status(now) != "past"]


def latest_with_key(tx: Transaction, key: str | None, now: int) -> StoredItem | None:
    """The current fact under a key or, failing that, an upcoming one, or the last to have ended.

    A key is free again once its fact lives on under another, or that history would have two heads.
    """
    if key is None:
        return None
    if holders := [f for f in facts.holders_outlasting(tx, key, now) if f.status(now) != "past"]:
        return max(holders, key=lambda fact: (fact.has_begun(now), fact.at, fact.id))
    last = facts.last_holder(tx, key)
    return None if last and unended(tx, last.lineage, now) else last


def same_text(tx: Transaction, fact: StoredItem, outlasting: int = -NEVER) -> list[StoredItem]:
    """Facts that say the same, current or not. Under two different keys, one text is two facts."""
    alike = facts.saying(tx, fact.digest, fact.key, outlasting)
    return sorted(alike, key=lambda other: (other.key != fact.key, other.id))


def current_twin(tx: Transaction, fact: StoredItem, now: int) -> StoredItem | None:
    """Another current fact that says the same."""
    others = (other for other in same_text(tx, fact, now) if other.id != fact.id)
    return next((other for other in others if other.status(now) == "current"), None)


def with_inherited_key(tx: Transaction, draft: Draft) -> StoredItem:
    """The draft's fact. One with no key takes that of the fact which it replaces."""
    if draft.replaces is None or draft.item.key is not None:
        return draft.item
    return replace(draft.item, key=get(tx, draft.replaces).key)


def outdated_by(tx: Transaction, draft: Draft, now: int) -> StoredItem | None:
    """The fact that a draft names, or else the one that holds under its key when it begins."""
    if draft.replaces is not None:
        return get(tx, draft.replaces)
    new = _dated(draft, now)
    holders = [] if new.key is None else facts.holders_outlasting(tx, new.key, new.at)
    return min((fact for fact in holders if fact.at <= new.at), key=lambda f: f.id, default=None)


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
    """Store a fact, end the ones it replaces when it begins, and give its id."""
    draft = replace(draft, item=with_inherited_key(tx, draft))
    named = None if draft.replaces is None else get(tx, draft.replaces)
    if named and not draft.dated and named.status(now) == "upcoming":  # a change of plan
        draft = replace(draft, item=replace(draft.item, at=named.at), dated=True)
    new = _dated(draft, now)
    if named is None and (id := _place_among_plans(tx, index, new, prepared, now)):
        return id
    holder = latest_with_key(tx, new.key, now)
    may_be_old = draft.dated and named is None
    if holder and may_be_old and (id := _place_in_past(tx, index, draft, prepared, holder, now)):
        return id

    older = [fact for fact in (named, holder) if fact]
    twin = _repeated(tx, new, older, now)
    if named:
        _require_latest(tx, named, twin, now)
    if twin and not draft.dated and twin.status(now) == "upcoming":  # it keeps its date
        new = replace(new, at=twin.at)
    for fact in older:
        if fact != twin and fact.status(now) != "past":
            new = inherited(new, fact)
    for lineage in {fact.lineage for fact in older}:
        for version in facts.versions_outlasting(tx, lineage, new.at):
            if version != twin and (version == named or version.has_begun(now)):  # plans stand
                _give_way(tx, version, new, now)

    if placed := twin:
        restated = _restated(placed, draft, new)
        items.rewrite(tx, restated if placed.has_begun(now) else replace(restated, at=new.at))
        if placed.key is None and new.key is not None:
            index.replace(tx, placed.id, prepared)
    else:
        [placed] = index.add(
            tx, [replace(new, lineage=older[0].lineage) if older else new], [prepared]
        )
    for fact in older:
        facts.join(tx, fact.lineage, placed.lineage)
    schedule(tx, placed.lineage, now)
    return placed.id


def schedule(tx: Transaction, lineage: int | None, now: int) -> None:
    """Have each unended version end on its end date or when the next begins, whichever is first."""
    standing = unended(tx, lineage, now)
    for fact, following in zip_longest(standing, standing[1:]):
        _hand_over(tx, fact, following, now)


def end(tx: Transaction, ids: Sequence[int], at: int) -> None:
    """End these facts for good at a moment. One that begins after it ends as it begins."""
    late = {fact.id: fact.at for fact in items.get(tx, ids) if fact.at > at}
    items.update(tx, [id for id in ids if id not in late], until=at, scheduled=False)
    for id, start in late.items():
        items.update(tx, [id], until=start, scheduled=False)


def supersede(tx: Transaction, old: StoredItem, new: StoredItem, now: int) -> None:
    """Make one stored fact the next version of another."""
    # A fact that gives way to an older one was never the truth, so it keeps no period.
    _give_way(tx, old, new, now)
    facts.join(tx, old.lineage, new.lineage)
    schedule(tx, new.lineage, now)


def retire(tx: Transaction, id: int, now: int) -> StoredItem:
    """End a current fact, or call off an upcoming one so that the version before it goes on."""
    if (fact := get(tx, id)).status(now) != "past":
        end(tx, [id], now)
        schedule(tx, fact.lineage, now)
    return get(tx, id)


def restore(tx: Transaction, id: int, now: int) -> StoredItem:
    """Undo the end of a past fact. Versions that are yet to begin will still take over."""
    if (fact := get(tx, id)).status(now) != "past":
        return fact
    twin = current_twin(tx, fact, now) if fact.has_begun(now) else None
    if twin and twin.lineage != fact.lineage:
        raise Conflict(f"Fact {twin.id} is current and already says the same.")
    if holder := latest_with_key(tx, fact.key, now):
        facts.join(tx, holder.lineage, fact.lineage)
    for version in facts.versions(tx, fact.lineage):
        if version.at == fact.at or version.has_begun(now):
            _give_way(tx, version, fact, now)
    expires = fact.expires if _or_never(fact.expires) > now else None
    items.update(tx, [id], until=None, expires=expires, referenced_at=now)
    schedule(tx, fact.lineage, now)
    return get(tx, id)


def explain(tx: Transaction, index: SearchIndex, reason: Reason) -> None:
    """Store why a fact ends, or that there is no reason any more. Do this after ending it."""
    seen, fact = reason.fact, get(tx, reason.fact.id)
    if (fact.key, fact.text) != (seen.key, seen.text):
        raise Conflict(f"Fact {fact.id} has just been corrected. Look at it again.")
    if fact.until is not None or seen.reason is None:
        items.update(tx, [fact.id], reason=seen.reason)
        index.replace(tx, fact.id, reason.passages)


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


def _repeated(
    tx: Transaction, new: StoredItem, older: Sequence[StoredItem], now: int
) -> StoredItem | None:
    """The stored fact that a new one says again: it has the same text, and their periods meet."""
    takes_over_later = not new.has_begun(now) and any(f.digest != new.digest for f in older)
    moment = new.at - 1 if new.status(now) == "past" else max(new.at - 1, now)
    for fact in sorted(same_text(tx, new, moment), key=lambda fact: not fact.has_begun(now)):
        status = fact.status(now)
        if (status == "past" and new.status(now) != "past") or (
            status == "current" and takes_over_later
        ):
            continue
        if (_outlasts(fact, new.at) and _outlasts(new, fact.at)) or fact.at == new.at:
            return fact
    return None


def _restated(twin: StoredItem, draft: Draft, new: StoredItem) -> StoredItem:
    """Saying a fact again adds what is given with it, and takes nothing away."""
    return replace(
        merged(replace(twin, metadata=twin.metadata | new.metadata), new),
        section=new.section or twin.section,
        importance=(new if draft.importance_given else twin).importance,
        expires=twin.expires if new.expires is None else new.expires,
        referenced_at=new.referenced_at,
    )


def _require_latest(tx: Transaction, named: StoredItem, twin: StoredItem | None, now: int) -> None:
    """Refuse to replace an outdated version, unless this repeats the replacement it already has."""
    for version in unended(tx, named.lineage, now) if named.status(now) == "past" else ():
        if version != twin and version.has_begun(now):
            raise Conflict(f"Fact {named.id} has already been replaced by fact {version.id}.")


def _give_way(tx: Transaction, old: StoredItem, new: StoredItem, now: int) -> None:
    """End a fact when another begins, unless it is over by then."""
    if _outlasts(old, new.at):
        ahead = old.status(now) != "past" and not new.has_begun(now)
        items.rewrite(tx, _ending(old, new.at, ahead))


def _hand_over(tx: Transaction, fact: StoredItem, following: StoredItem | None, now: int) -> None:
    until = min(_or_never(fact.expires), following.at if following else NEVER)
    ahead = until > now and not (following and following.has_begun(now))
    if (ended := _ending(fact, until, ahead)) != fact:
        items.rewrite(tx, ended)


def _ending(fact: StoredItem, until: int, ahead: bool) -> StoredItem:
    if until == NEVER:
        return replace(fact, until=None, scheduled=False, reason=None)
    return replace(fact, until=max(fact.at, until), scheduled=ahead and until > fact.at)


def _place_among_plans(
    tx: Transaction, index: SearchIndex, new: StoredItem, prepared: Prepared, now: int
) -> int | None:
    """Fit one more plan between its neighbours under a key. Any other fact gives None."""
    last = None if new.key is None or new.has_begun(now) else facts.last_holder(tx, new.key)
    if not last or last.status(now) != "upcoming" or _repeated(tx, new, [], now):
        return None
    previous = next(facts.versions_back(tx, last.lineage, new.at), None)
    following = facts.version_after(tx, last.lineage, new.at)
    if following and following.status(now) != "upcoming":
        return None
    if previous and previous.status(now) == "past":
        previous = None
    new = replace(inherited(new, previous or last), lineage=last.lineage)
    [placed] = index.add(tx, [new], [prepared])
    if previous:
        _hand_over(tx, previous, placed, now)
    _hand_over(tx, placed, following, now)
    return placed.id


def _place_in_past(
    tx: Transaction,
    index: SearchIndex,
    draft: Draft,
    prepared: Prepared,
    holder: StoredItem,
    now: int,
) -> int | None:
    """Put old news into history, where it displaces nothing later. Any other gives None."""
    new = _dated(draft, now)
    # A version that was undone by `restore` has no period, and so marks no border.
    later = [holder, *filter(None, [facts.version_after(tx, holder.lineage, new.at)])]
    later = [version for version in later if version.at > new.at and version.has_begun(now)]
    if not later:
        return None
    following = min(later, key=lambda version: (version.at, version.id))
    earlier = facts.versions_back(tx, holder.lineage, new.at)
    for version in reversed([*takewhile(lambda each: _outlasts(each, new.at), earlier)]):
        if version.digest == new.digest:
            items.rewrite(tx, _restated(version, draft, new))
            return version.id
        end(tx, [version.id], new.at)
    if following.digest == new.digest and _outlasts(new, following.at):
        items.rewrite(tx, replace(_restated(following, draft, new), at=new.at))
        schedule(tx, following.lineage, now)
        return following.id
    past = replace(new, section=new.section or holder.section, lineage=holder.lineage)
    past = _ending(past, min(following.at, _or_never(new.until)), ahead=False)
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
    at, until = draft.item.at if draft.dated else now, draft.item.until
    new = replace(draft.item, at=at, expires=until, created_at=now, referenced_at=now)
    return new if until is None else _ending(new, until, ahead=until > now)


def _outlasts(fact: StoredItem, moment: int) -> bool:
    return _or_never(fact.until) > moment


def _or_never(moment: int | None) -> int:
    return NEVER if moment is None else moment
