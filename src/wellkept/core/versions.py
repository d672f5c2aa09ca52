"""How a fact takes its place among the versions of itself. All of this runs inside a write."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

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
    """The current fact under a key or, failing that, the last one to have ended."""
    if key is None:
        return None
    rows = tx.rows("SELECT * FROM items WHERE scope = :scope AND key = :key", key=key)
    facts = (row for row in rows if row["kind"] == "fact")
    return max(facts, key=lambda row: (row["until"] is None, row["at"], row["id"]), default=None)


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


def place(tx: Transaction, index: Index, draft: Draft, prepared: Prepared, now: int) -> int:
    """Store a fact, end the ones it replaces, and give its id."""
    new: Row = inherit(tx, draft).row | {"created_at": now, "referenced_at": now}
    holder = latest_with_key(tx, new["key"])
    if new["at"] is None:
        new["at"] = now
    elif holder and draft.replaces is None and new["at"] < holder["at"]:
        return _place_in_past(tx, index, new, prepared, holder)

    twin = current_twin(tx, new)
    named = None if draft.replaces is None else _replaceable(tx, draft.replaces, twin)
    older = [row for row in (named, holder) if row]
    ending = [row for row in older if row["until"] is None and row != twin]
    for row in ending:
        new["section"] = new["section"] or row["section"]
        new["pinned"] |= row["pinned"]
        items.update(tx, [row["id"]], until=max(row["at"], new["at"]))

    if twin:
        _confirm(tx, twin, new)
        if twin["key"] is None and new["key"] is not None:
            index.replace(tx, twin["id"], prepared)
    placed = twin or _insert(tx, index, new, prepared, older[0]["lineage"] if older else None)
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
    versions = versions_of(tx, holder)
    following = next(row for row in versions if row["at"] > new["at"])
    for row in versions:
        if row["at"] <= new["at"] and (row["until"] is None or row["until"] > new["at"]):
            if row["digest"] == new["digest"]:
                return int(row["id"])
            items.update(tx, [row["id"]], until=new["at"])
    if following["digest"] == new["digest"]:
        items.update(tx, [following["id"]], at=new["at"])
        return int(following["id"])
    past = new | {"until": following["at"], "section": new["section"] or holder["section"]}
    return int(_insert(tx, index, past, prepared, holder["lineage"])["id"])


def _insert(
    tx: Transaction, index: Index, new: Row, prepared: Prepared, lineage: int | None
) -> Row:
    [id] = tx.new_ids(1)
    row = new | {"id": id, "lineage": lineage or id}
    items.insert(tx, [row])
    index.save(tx, {id: prepared})
    return row
