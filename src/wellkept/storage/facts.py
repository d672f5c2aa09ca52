"""Queries on facts, their histories and their confirmations."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict

from wellkept.records import Section
from wellkept.storage.items import PAGE, equal_to, select
from wellkept.storage.store import Transaction
from wellkept.storage.stored import NEVER, Confirmation, StoredItem

SOON = 7 * 86_400 * 10**6

# These follow `StoredItem.status`. The index of current facts needs the first bracket as it is.
_UNENDED = "(until IS NULL OR scheduled = 1) AND (until IS NULL OR until > :now)"
_BEGUN = "(at <= :now OR at <= created_at)"
CURRENT = f"kind = 'fact' AND {_UNENDED} AND {_BEGUN}"
UPCOMING = f"kind = 'fact' AND {_UNENDED} AND at > :now AND at > created_at"
PAST = "kind = 'fact' AND until IS NOT NULL AND (until <= :now OR scheduled = 0)"
# A retired fact is past, and nothing follows it but plans that were called off.
RETIRED = f"""
    {PAST} AND NOT EXISTS (
        SELECT 1 FROM items later WHERE later.scope = :scope AND later.lineage = items.lineage
        AND ({_UNENDED}
             OR (until, id) > (items.until, items.id) AND (until > at OR at <= created_at))
    )
"""
# As the indexes for long histories spell them.
_OUTLASTS = f"coalesce(until, {NEVER}) > :moment"
_WITH_PERIOD = "lineage = :lineage AND (until IS NULL OR until > at)"
_LISTS = {"current": CURRENT, "upcoming": UPCOMING, "retired": RETIRED}
_FIRST = "ORDER BY pinned DESC, importance DESC, at DESC, id DESC LIMIT :most"
_IDS = "SELECT id FROM items WHERE scope = :scope"


def listed(
    tx: Transaction,
    which: str,
    now: int,
    period: tuple[int, int],
    after: int,
    **columns: str | None,
) -> Iterator[StoredItem]:
    """The current, upcoming or retired facts that begin in a period, by id, a page at a time."""
    equal, named = equal_to(**columns)
    condition = f"id > :after AND {_LISTS[which]} {equal} ORDER BY id LIMIT {PAGE}"
    while page := select(tx, condition, now=now, after=after, **named):
        yield from (fact for fact in page if period[0] <= fact.at <= period[1])
        after = page[-1].id


def current(tx: Transaction, now: int, most: int = NEVER) -> list[StoredItem]:
    """The current facts, oldest first."""
    return select(tx, f"{CURRENT} ORDER BY at, id LIMIT :most", now=now, most=most)


def top_facts(
    tx: Transaction,
    exclude: Collection[int],
    most: int,
    now: int,
    as_of: int = NEVER,
) -> tuple[list[StoredItem], int]:
    """The facts for a prompt, the pinned, important and recent first; and how many there are.

    They are the current ones, and those that begin soon and are not a new version of another.
    With `as_of`, they are those that held then.
    """
    holding = f"{_UNENDED} AND ({_BEGUN} OR at <= :soon AND lineage = id)"
    if as_of != NEVER:
        holding = "at <= :as_of AND (until IS NULL OR until > :as_of)"
    condition = f"kind = 'fact' AND {holding} AND id NOT IN :exclude"
    given = {"exclude": list(exclude), "now": now, "soon": now + SOON, "as_of": as_of}
    facts = select(tx, f"{condition} {_FIRST}", most=most, **given)
    if len(facts) < most:
        return facts, len(facts)
    return facts, tx.value(
        f"SELECT count(*) FROM items WHERE scope = :scope AND {condition}", **given
    )


def unended(tx: Transaction, most: int, now: int) -> list[StoredItem]:
    """The current and upcoming facts, the pinned, important and recent first."""
    return select(tx, f"kind = 'fact' AND {_UNENDED} {_FIRST}", most=most, now=now)


def sections(tx: Transaction, now: int) -> list[Section]:
    sql = f"SELECT section, count(*) FROM items WHERE scope = :scope AND {CURRENT} GROUP BY section"
    return [Section(*row) for row in tx.tuples(sql, now=now)]


def under(tx: Transaction, section: str | None, skip: int, most: int, now: int) -> list[StoredItem]:
    """The current facts under a heading, or under none, by id."""
    condition = (
        f"{CURRENT} AND coalesce(section, '') = :section ORDER BY id LIMIT :most OFFSET :skip"
    )
    return select(tx, condition, section=section or "", most=most, skip=skip, now=now)


def waiting(tx: Transaction, now: int) -> tuple[set[int], set[int]]:
    """The ids of the facts that wait for a date: those that will end, and those that will begin."""
    sql = f"""
        SELECT id, 0 FROM items
        WHERE scope = :scope AND kind = 'fact' AND until > :now AND scheduled = 1 AND {_BEGUN}
        UNION ALL SELECT id, 1 FROM items WHERE scope = :scope AND {UPCOMING}
    """
    rows = tx.tuples(sql, now=now)
    return {id for id, ahead in rows if not ahead}, {id for id, ahead in rows if ahead}


def explained_or_upcoming(tx: Transaction, now: int) -> list[int]:
    """The ids of the past facts that have a reason, and of the upcoming ones."""
    explained = "reason IS NOT NULL AND NOT (scheduled = 1 AND until > :now)"
    return tx.column(f"{_IDS} AND {explained} UNION ALL {_IDS} AND {UPCOMING}", now=now)


def true_during(tx: Transaction, start: int, end: int, now: int) -> list[int]:
    """The ids of the past and upcoming facts that hold for some of a period."""
    sql = f"""
        {_IDS} AND {PAST} AND until > :start AND until > at AND at < :end
        UNION ALL {_IDS} AND {UPCOMING} AND at < :end AND (until IS NULL OR until > :start)
    """
    return tx.column(sql, start=start, end=end, now=now)


def versions(tx: Transaction, lineage: int | None) -> list[StoredItem]:
    """Every version in a history, oldest first."""
    found = select(tx, "lineage = :lineage", lineage=lineage)
    return sorted(found, key=lambda fact: (fact.at, fact.id))


def versions_outlasting(tx: Transaction, lineage: int | None, moment: int) -> list[StoredItem]:
    """The versions in a history that have not ended by a moment, oldest first."""
    found = select(tx, f"lineage = :lineage AND {_OUTLASTS}", lineage=lineage, moment=moment)
    return sorted(found, key=lambda fact: (fact.at, fact.id))


def versions_back(tx: Transaction, lineage: int | None, moment: int) -> Iterator[StoredItem]:
    """The versions that have a period and begin by a moment, newest first and read one by one."""
    condition = f"{_WITH_PERIOD} AND (at, id) < (:at, :id) ORDER BY at DESC, id DESC LIMIT 1"
    at, id = moment, NEVER
    while found := select(tx, condition, lineage=lineage, at=at, id=id):
        yield found[0]
        at, id = found[0].at, found[0].id


def version_after(tx: Transaction, lineage: int | None, moment: int) -> StoredItem | None:
    """The first version that has a period and begins after a moment."""
    condition = f"{_WITH_PERIOD} AND at > :moment ORDER BY at, id LIMIT 1"
    return next(iter(select(tx, condition, lineage=lineage, moment=moment)), None)


def holders_outlasting(tx: Transaction, key: str, moment: int) -> list[StoredItem]:
    """The facts under a key that have not ended by a moment."""
    return select(tx, f"kind = 'fact' AND key = :key AND {_OUTLASTS}", key=key, moment=moment)


def last_holder(tx: Transaction, key: str) -> StoredItem | None:
    """The fact under a key that begins last."""
    condition = "kind = 'fact' AND key = :key ORDER BY at DESC, id DESC LIMIT 1"
    return next(iter(select(tx, condition, key=key)), None)


def saying(tx: Transaction, digest: int, key: str | None, moment: int) -> list[StoredItem]:
    """The facts with a text that have not ended by a moment, less those under another key."""
    same, given = f"digest = :digest AND {_OUTLASTS}", {"digest": digest, "moment": moment}
    found = select(tx, f"{same} AND key IS NULL", **given)
    keyed = "key IS NOT NULL" if key is None else "key = :key"
    found += select(tx, f"{same} AND {keyed}", key=key, **given)
    return [item for item in found if item.kind == "fact"]


def current_in(tx: Transaction, lineages: Iterable[int | None], now: int) -> list[StoredItem]:
    """The current version in each of these histories that has one."""
    found = select(tx, "lineage IN :lineages", lineages=list(lineages))
    return [fact for fact in found if fact.status(now) == "current"]


def with_keys(tx: Transaction, keys: Iterable[str]) -> list[StoredItem]:
    return [item for item in select(tx, "key IN :keys", keys=list(keys)) if item.kind == "fact"]


def with_digests(tx: Transaction, digests: Iterable[int]) -> list[StoredItem]:
    found = select(tx, "digest IN :digests", digests=list(digests))
    return [item for item in found if item.kind == "fact"]


def join(tx: Transaction, lineage: int | None, into: int | None) -> None:
    """Make two histories one. No search depends on lineage, so caches need not hear of it."""
    if lineage != into:
        sql = "UPDATE items SET lineage = :into WHERE scope = :scope AND lineage = :lineage"
        tx.run(sql, lineage=lineage, into=into)


def unreferenced(tx: Transaction, ids: Collection[int], since: int) -> list[int]:
    """Those of the facts that no search has found since a time."""
    sql = "SELECT id FROM items WHERE scope = :scope AND id IN :ids AND referenced_at < :since"
    return tx.column(sql, ids=list(ids), since=since)


def mark_referenced(tx: Transaction, times: Mapping[int, int]) -> None:
    tx.run_many(
        "UPDATE items SET referenced_at = :at "
        "WHERE scope = :scope AND id = :id AND referenced_at < :at",
        [{"id": id, "at": at} for id, at in times.items()],
    )


def confirm(tx: Transaction, confirmations: Iterable[Confirmation]) -> None:
    """Store confirmations. One of a fact that does not exist is passed over."""
    sql = """
        INSERT INTO confirmations (scope, item, batch, digest, at)
        SELECT scope, id, :batch, :digest, :at FROM items WHERE scope = :scope AND id = :item
        ON CONFLICT (scope, item, batch) DO UPDATE SET digest = excluded.digest, at = excluded.at
        WHERE excluded.at >= confirmations.at
    """
    tx.run_many(sql, map(asdict, confirmations))


def confirmations(tx: Transaction, ids: Collection[int] | None = None) -> list[Confirmation]:
    """Those of some facts, or of all."""
    among = "" if ids is None else "AND item IN :ids"
    sql = f"SELECT item, batch, digest, at FROM confirmations WHERE scope = :scope {among}"
    return [Confirmation(*row) for row in tx.tuples(f"{sql} ORDER BY 1, 2", ids=list(ids or ()))]


def withdraw_confirmations(tx: Transaction, made: Iterable[tuple[int, int]]) -> None:
    """Delete confirmations, each given as its fact and its batch."""
    sql = "DELETE FROM confirmations WHERE scope = :scope AND item = :item AND batch = :batch"
    tx.run_many(sql, [{"item": item, "batch": batch} for item, batch in made])
