"""Whole files and JSON values that frameworks keep.

A document is an item whose `content` is its value and whose `text` is what a search sees. Its time
to live is the span from `referenced_at`, or failing that from `at`, to `until`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from types import EllipsisType
from typing import Any

from wellkept import limits, secrets
from wellkept.core import checks
from wellkept.core.engine import Scoped
from wellkept.core.recall.search import recall
from wellkept.errors import Conflict, InvalidInput, NotFound
from wellkept.records import Document, Hit
from wellkept.search.filters import Filter
from wellkept.search.labels import Where, compile_where
from wellkept.storage import Transaction, documents, items
from wellkept.storage.stored import StoredItem, to_json

BATCH = 100


def draft(key: str, value: Any, text: str | None, metadata: Mapping[str, Any] | None) -> StoredItem:
    """Check the arguments of `put`."""
    content = checks.json_value(value, "value", limits.CONTENT_CHARS)
    if text is None:
        text = "\n".join(_lines(content))
    else:
        checks.string(text, "text", limits.CONTENT_CHARS)
    return StoredItem(
        kind="document",
        key=checks.name(key, "key"),
        text=secrets.redact(text.replace("\0", "\ufffd")),
        content=content,
        metadata=checks.metadata(metadata),
        at=0,
        created_at=0,
    )


def put(
    scoped: Scoped, new: StoredItem, ttl: timedelta | None, expected: Document | EllipsisType | None
) -> Document:
    span, [prepared] = checks.ttl(ttl), scoped.index.prepare([new])
    with scoped.write() as tx:
        old = documents.find(tx, str(new.key), now := scoped.now())
        if expected is not ... and (old.as_document() if old else None) != expected:
            raise Conflict(f"The document {new.key!r} is no longer as expected.")
        new = replace(new, at=now, created_at=now, until=span and now + span)
        if old is None:
            return scoped.index.add(tx, [new], [prepared])[0].as_document()
        scoped.index.replace(tx, old.id, prepared)
        items.rewrite(tx, new := replace(new, id=old.id, created_at=old.created_at))
        return new.as_document()


def get(scoped: Scoped, key: str) -> Document | None:
    with scoped.read() as tx:
        found = documents.find(tx, checks.name(key, "key"), scoped.now())
    return found.as_document() if found else None


def keys(scoped: Scoped, prefix: str) -> list[str]:
    with scoped.read() as tx:
        return list(_ids(scoped, tx, prefix))


def listed(
    scoped: Scoped, prefix: str, matching: Where | None, limit: int | None, after: str | None
) -> list[Document]:
    size, start = checks.page_size(limit), checks.optional_name(after, "after") or ""
    with scoped.read() as tx:
        ids = [id for key, id in _ids(scoped, tx, prefix).items() if key > start]
        return list(islice(_matching(tx, ids, matching, scoped.now()), size))


def search(scoped: Scoped, query: str, prefix: str, matching: Where | None, k: int) -> list[Hit]:
    with scoped.read() as tx:
        ids = list(_ids(scoped, tx, prefix).values())
        if matching:
            ids = [document.id for document in _matching(tx, ids, matching, scoped.now())]
    return recall(scoped, query, k, Filter(("document",), among=frozenset(ids)))


def rename(scoped: Scoped, moves: Mapping[str, str]) -> None:
    if not isinstance(moves, Mapping):
        raise InvalidInput("rename takes a dict of old keys to new ones.")
    checked = [(checks.name(old, "key"), checks.name(new, "key")) for old, new in moves.items()]
    with scoped.write() as tx:
        for old, new in checked:
            if not (found := documents.find(tx, old, scoped.now())):
                raise NotFound(f"No document has the key {old!r}.")
            if documents.find(tx, new, scoped.now()):
                raise Conflict(f"A document already has the key {new!r}.")
            items.update(tx, [found.id], key=new)


def renew(scoped: Scoped, keys: Sequence[str]) -> None:
    with scoped.read() as tx:  # so that a read of lasting documents takes no write lock
        if not documents.times_to_live(tx, keys, scoped.now()):
            return
    with scoped.write() as tx:
        for id, span in documents.times_to_live(tx, keys, now := scoped.now()).items():
            items.update(tx, [id], referenced_at=now, until=now + span)


def _ids(scoped: Scoped, tx: Transaction, prefix: str) -> dict[str, int]:
    return documents.ids_by_key(
        tx, "" if prefix == "" else checks.name(prefix, "prefix"), scoped.now()
    )


def _matching(
    tx: Transaction, ids: Sequence[int], matching: Where | None, now: int
) -> Iterator[Document]:
    conditions = checks.conditions(matching, "matching")
    test = compile_where(conditions) if conditions else None
    for start in range(0, len(ids), BATCH):
        for item in items.fetch(tx, ids[start : start + BATCH], now):
            if isinstance(item, Document) and (test is None or test(item.value)):
                yield item


def _lines(value: Any, label: str = "") -> Iterator[str]:
    """A JSON value as lines of `field: value`, which embed better than braces and quotes do."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _lines(inner, f"{field}: ")
    elif isinstance(value, list):
        for inner in value:
            yield from _lines(inner, label)
            label = ""
    elif value is not None:
        yield label + (value if isinstance(value, str) else to_json(value))
