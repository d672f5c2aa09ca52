"""How a fact takes its place among the versions of itself. All of this runs inside a write."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from wellkept.core import checks
from wellkept.core.indexing import Index, Prepared
from wellkept.errors import Conflict, InvalidInput, NotFound
from wellkept.storage import Transaction, items
from wellkept.storage.store import Row

DEFAULT_IMPORTANCE = 0.5


@dataclass(frozen=True)
class Draft:
    """A checked fact that is not yet stored: its columns, and the id that it should replace."""

    row: Row
    replaces: int | None = None


def digest(text: str) -> int:
    """The same for texts that differ only in spacing or Unicode composition."""
    canonical = " ".join(unicodedata.normalize("NFC", text).split())
    return int.from_bytes(hashlib.blake2b(canonical.encode(), digest_size=8).digest(), signed=True)


def fact_row(tx: Transaction, id: int) -> Row:
    row = tx.row("SELECT * FROM items WHERE scope = :scope AND id = :id", id=checks.item_id(id))
    if row is None:
        raise NotFound(f"Nothing has the id {id}.")
    if row["kind"] != "fact":
        raise InvalidInput(f"{id} is a {row['kind']}, and this works on facts only.")
    return row


def current_row(tx: Transaction, id: int) -> Row:
    row = fact_row(tx, id)
    if row["until"] is not None:
        raise Conflict(f"Fact {id} is no longer current: it has been replaced or retired.")
    return row


def versions_of(tx: Transaction, fact: Row) -> list[Row]:
    rows = tx.rows(
        "SELECT * FROM items WHERE scope = :scope AND lineage = :lineage", lineage=fact["lineage"]
    )
    return sorted(rows, key=lambda row: (row["at"], row["id"]))


def latest_with_key(tx: Transaction, key: str | None) -> Row | None:
    """The current fact under a key or, failing that, the last one to have ended.

    A key is free again once its fact lives on under another, or that history would have two heads.
    """
    if key is None:
        return None
    rows = tx.rows("SELECT * FROM items WHERE scope = :scope AND key = :key", key=key)
    facts = (row for row in rows if row["kind"] == "fact")
    last = max(facts, key=lambda row: (row["until"] is None, row["at"], row["id"]), default=None)
    if last and last["until"] is not None:
        return None if any(row["until"] is None for row in versions_of(tx, last)) else last
    return last


def same_text(tx: Transaction, fact: Row) -> list[Row]:
    """Facts that say the same, current or not. Under two different keys, one text is two facts."""
    rows = tx.rows(
        "SELECT * FROM items WHERE scope = :scope AND digest = :digest", digest=fact["digest"]
    )
    alike = (
        row
        for row in rows
        if row["kind"] == "fact"
        and (None in (row["key"], fact["key"]) or row["key"] == fact["key"])
    )
    return sorted(alike, key=lambda row: (row["key"] != fact["key"], row["id"]))


def current_twin(tx: Transaction, fact: Row) -> Row | None:
    others = (row for row in same_text(tx, fact) if row["id"] != fact.get("id"))
    return next((row for row in others if row["until"] is None), None)


def inherit(tx: Transaction, draft: Draft) -> Draft:
    """Give a replacement the key of the fact it replaces, since the key is indexed with it."""
    if draft.replaces is None or draft.row["key"] is not None:
        return draft
    return Draft(draft.row | {"key": fact_row(tx, draft.replaces)["key"]}, draft.replaces)


def place_all(
    tx: Transaction, index: Index, drafts: Sequence[Draft], embedded: Sequence[Prepared], now: int
) -> list[int]:
    """Place each in turn. A run of facts that touch no other goes in with a few statements."""
    ids: list[int] = []
    placing = zip(drafts, embedded, _unrelated(tx, drafts), strict=True)
    for unrelated, group in groupby(placing, key=itemgetter(2)):
        run = [(draft, prepared) for draft, prepared, _ in group]
        if unrelated:
            rows = _insert(tx, index, [(_dated(draft.row, now), made) for draft, made in run])
            ids += [row["id"] for row in rows]
        else:
            ids += [place(tx, index, draft, prepared, now) for draft, prepared in run]
    return ids


def place(tx: Transaction, index: Index, draft: Draft, prepared: Prepared, now: int) -> int:
    """Store a fact, end the ones it replaces, and give its id."""
    new = _dated(inherit(tx, draft).row, now)
    holder = latest_with_key(tx, new["key"])
    backdated = holder and draft.row["at"] is not None and new["at"] < holder["at"]
    if holder and backdated and draft.replaces is None:
        return _place_in_past(tx, index, new, prepared, holder)

    twin = current_twin(tx, new)
    named = None if draft.replaces is None else _replaceable(tx, draft.replaces, twin)
    older = [row for row in (named, holder) if row]
    for row in older:
        if row["until"] is None and row != twin:
            new |= inherited(new, row)
        if row != twin and _outlasts(row, new["at"]):
            items.update(tx, [row["id"]], until=max(row["at"], new["at"]))

    if twin:
        _confirm(tx, twin, new)
        if twin["key"] is None and new["key"] is not None:
            index.replace(tx, twin["id"], prepared)
    placed = (
        twin or _insert(tx, index, [(new, prepared)], older[0]["lineage"] if older else None)[0]
    )
    for row in older:
        join(tx, row["lineage"], placed["lineage"])
    return int(placed["id"])


def join(tx: Transaction, lineage: int, into: int) -> None:
    """Make two histories one. No search depends on lineage, so caches need not hear of it."""
    if lineage != into:
        tx.run(
            "UPDATE items SET lineage = :into WHERE scope = :scope AND lineage = :lineage",
            lineage=lineage,
            into=into,
        )


def end(tx: Transaction, ids: Sequence[int], at: int) -> None:
    """End these facts at a moment. One that begins after it ends as it begins."""
    late = dict(
        tx.tuples(
            "SELECT id, at FROM items WHERE scope = :scope AND id IN :ids AND at > :at",
            ids=list(ids),
            at=at,
        )
    )
    items.update(tx, [id for id in ids if id not in late], until=at)
    for id, start in late.items():
        items.update(tx, [id], until=start)


def inherited(heir: Row, old: Row) -> Row:
    """The columns that a fact takes over from one that it replaces."""
    return {
        "key": heir["key"] or old["key"],
        "section": heir["section"] or old["section"],
        "pinned": heir["pinned"] | old["pinned"],
    }


def merged(kept: Row, other: Row) -> Row:
    """The columns of one fact made from two that say the same."""
    return inherited(kept, other) | {
        "source": kept["source"] or other["source"],
        "importance": max(kept["importance"], other["importance"]),
        "tags": checks.tags_json(dict.fromkeys(items.tags_of(kept) + items.tags_of(other)).keys()),
        "metadata": checks.metadata_json(items.metadata_of(other) | items.metadata_of(kept)),
    }


def _replaceable(tx: Transaction, id: int, twin: Row | None) -> Row:
    """Refuse to replace an outdated version, unless this repeats the replacement it already has."""
    named = fact_row(tx, id)
    for version in versions_of(tx, named):
        if version["until"] is None and version not in (named, twin):
            raise Conflict(f"Fact {id} has already been replaced by fact {version['id']}.")
    return named


def _confirm(tx: Transaction, twin: Row, new: Row) -> None:
    """Saying a fact again adds what is given with it, and takes nothing away."""
    stated = new["importance"] != DEFAULT_IMPORTANCE
    items.update(
        tx,
        [twin["id"]],
        key=twin["key"] or new["key"],
        section=new["section"] or twin["section"],
        source=twin["source"] or new["source"],
        pinned=twin["pinned"] | new["pinned"],
        importance=(new if stated else twin)["importance"],
        tags=checks.tags_json(dict.fromkeys(items.tags_of(twin) + items.tags_of(new)).keys()),
        metadata=checks.metadata_json(items.metadata_of(twin) | items.metadata_of(new)),
        referenced_at=new["referenced_at"],
    )


def _place_in_past(tx: Transaction, index: Index, new: Row, prepared: Prepared, holder: Row) -> int:
    """Old news goes into history, and does not displace what is known to be later."""
    # A version that was undone by `restore` has no period, and so marks no border.
    versions = [
        row for row in versions_of(tx, holder) if _outlasts(row, row["at"]) or row == holder
    ]
    following = next(row for row in versions if row["at"] > new["at"])
    for row in versions:
        if row["at"] <= new["at"] and _outlasts(row, new["at"]):
            if row["digest"] == new["digest"]:
                return int(row["id"])
            items.update(tx, [row["id"]], until=new["at"])
    if following["digest"] == new["digest"]:
        items.update(tx, [following["id"]], at=new["at"])
        return int(following["id"])
    past = new | {"until": following["at"], "section": new["section"] or holder["section"]}
    return int(_insert(tx, index, [(past, prepared)], holder["lineage"])[0]["id"])


def _unrelated(tx: Transaction, drafts: Sequence[Draft]) -> list[bool]:
    """For each draft, whether its text and key are new to the scope and to the drafts before it."""
    taken: set[int | str] = set()
    for column in ("digest", "key"):
        if values := [draft.row[column] for draft in drafts if draft.row[column] is not None]:
            sql = f"SELECT {column} FROM items WHERE scope = :scope AND {column} IN :values"
            taken.update(tx.column(sql, values=values))
    verdicts = []
    for draft in drafts:
        marks = {draft.row["digest"], draft.row["key"]} - {None}
        verdicts.append(draft.replaces is None and taken.isdisjoint(marks))
        taken |= marks
    return verdicts


def _dated(row: Row, now: int) -> Row:
    at = now if row["at"] is None else row["at"]
    return row | {"at": at, "created_at": now, "referenced_at": now}


def _outlasts(row: Row, moment: int) -> bool:
    return row["until"] is None or row["until"] > moment


def _insert(
    tx: Transaction, index: Index, new: Sequence[tuple[Row, Prepared]], lineage: int | None = None
) -> list[Row]:
    by_id = dict(zip(tx.new_ids(len(new)), new, strict=True))
    rows = [row | {"id": id, "lineage": lineage or id} for id, (row, _) in by_id.items()]
    items.insert(tx, rows)
    index.save(tx, {id: prepared for id, (_, prepared) in by_id.items()})
    return rows
