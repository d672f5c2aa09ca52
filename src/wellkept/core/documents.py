"""Whole files and JSON values that frameworks keep.

A document is an item whose `content` is its value and whose `text` is what a search sees. Its time
to live is the span from `referenced_at`, or failing that from `at`, to `until`.
"""

import builtins
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from types import EllipsisType
from typing import Any

from wellkept import limits
from wellkept.core import checks, secrets
from wellkept.core.engine import Scoped
from wellkept.core.filters import Where, compile_where
from wellkept.core.recall import Filter, Recall
from wellkept.core.threads import traces
from wellkept.errors import Conflict, InvalidInput, NotFound
from wellkept.records import Document, Hit
from wellkept.storage import Transaction, items
from wellkept.storage.store import Row

ALL = "FROM items WHERE scope = :scope AND kind = 'document'"
LIVE = f"{ALL} AND (until IS NULL OR until > :now)"
BATCH = 100


class Documents(Recall):
    @property
    def documents(self) -> "DocumentStore":
        """Files and JSON values by key. They are searched on request, and never always loaded."""
        return DocumentStore(self)


class DocumentStore(Scoped):
    """One scope's documents. Get it from `User.documents`."""

    def __init__(self, owner: Recall) -> None:
        super().__init__(owner._engine, owner._scope)
        self._owner = owner

    def put(
        self,
        key: str,
        value: Any,
        *,
        text: str | None = None,
        ttl: timedelta | None = None,
        metadata: Mapping[str, Any] | None = None,
        expected: Document | EllipsisType | None = ...,
    ) -> Document:
        """Keep a string or any JSON value under a key, in place of what was there.

        A search sees `text`, by default all of the value, less any credentials; "" hides it.
        With `expected`, raise `Conflict` unless the key still holds that document, or `None`.
        """
        content = checks.json_value(value, "value", limits.CONTENT_CHARS)
        if text is None:
            text = "\n".join(_lines(value))
        else:
            checks.string(text, "text", limits.CONTENT_CHARS)
        text = secrets.redact(text.replace("\0", "\ufffd"))
        span = checks.ttl(ttl)
        row: Row = {
            "kind": "document",
            "key": checks.name(key, "key"),
            "text": text,
            "content": None if value == text else content,
            "metadata": checks.metadata_json(metadata),
        }
        [prepared] = self._engine.index.prepare([row])
        with self._write() as tx:
            now, old = self._now(), self._row(tx, key)
            if expected is not ... and (items.as_document(old) if old else None) != expected:
                raise Conflict(f"The document {key!r} is no longer as expected.")
            row |= {"at": now, "referenced_at": None, "until": span and now + span}
            if old is None:
                [row] = self._append(tx, [row | {"created_at": now}], [prepared])
                return items.as_document(row)
            self._engine.index.replace(tx, old["id"], prepared)
            items.update(tx, [old["id"]], **row)
            return items.as_document(old | row)

    def get(self, key: str) -> Document | None:
        """The document under a key, if there is one."""
        with self._read() as tx:
            row = self._row(tx, checks.name(key, "key"))
        return items.as_document(row) if row else None

    def keys(self, prefix: str = "") -> builtins.list[str]:
        """The keys that start with `prefix`, in order."""
        with self._read() as tx:
            return list(self._ids(tx, prefix))

    def list(
        self,
        prefix: str = "",
        *,
        matching: Where | None = None,
        limit: int | None = None,
        after: str | None = None,
    ) -> builtins.list[Document]:
        """The documents whose keys start with `prefix`, in order of key.

        `matching` holds conditions on the value, written as `where` is. `after` is the last key of
        the page before.
        """
        size, start = checks.page_size(limit), checks.optional_name(after, "after") or ""
        with self._read() as tx:
            ids = [id for key, id in self._ids(tx, prefix).items() if key > start]
            return list(islice(self._matching(tx, ids, matching), size))

    def search(
        self, query: str, *, prefix: str = "", matching: Where | None = None, k: int = 10
    ) -> builtins.list[Hit]:
        """The `k` best matches among the documents that `list` would give."""
        k = checks.whole(k, "k", 1, limits.K)
        with self._read() as tx:
            ids = list(self._ids(tx, prefix).values())
            if matching:
                ids = [document.id for document in self._matching(tx, ids, matching)]
        only = Filter(("document",), among=frozenset(ids))
        return [found.hit for found in self._owner._search(query, k, only)]

    def rename(self, moves: Mapping[str, str]) -> None:
        """Give documents new keys, as in `{old: new}`: all of them or none. Ids stay the same."""
        if not isinstance(moves, Mapping):
            raise InvalidInput("rename takes a dict of old keys to new ones.")
        checked = [(checks.name(old, "key"), checks.name(new, "key")) for old, new in moves.items()]
        with self._write() as tx:
            for old, new in checked:
                if not (row := self._row(tx, old)):
                    raise NotFound(f"No document has the key {old!r}.")
                if self._row(tx, new):
                    raise Conflict(f"A document already has the key {new!r}.")
                items.update(tx, [row["id"]], key=new)

    def renew(self, *keys: str) -> None:
        """Start the time to live of these documents again. One that has none is left alone."""
        if not self._expiring(keys):  # so that a read of lasting documents takes no write lock
            return
        with self._write() as tx:
            now = self._now()
            for id, span in self._spans(tx, keys):
                items.update(tx, [id], referenced_at=now, until=now + span)

    def delete(self, *keys: str) -> int:
        """Erase documents for good, with their recalled copies. Gives the number there were."""
        sql, wanted = f"SELECT id {ALL} AND key IN :keys", _keys(keys)
        with self._read() as tx:
            if not tx.column(sql, keys=wanted):
                return 0
        with self._erasing() as tx:
            ids = tx.column(sql, keys=wanted)
            items.delete(tx, ids)
            traces.delete_copies(tx, ids)
        return len(ids)

    def _row(self, tx: Transaction, key: str) -> Row | None:
        return tx.row(f"SELECT * {LIVE} AND key = :key ORDER BY id DESC", key=key, now=self._now())

    def _ids(self, tx: Transaction, prefix: str) -> dict[str, int]:
        """By key. They are sorted here, because each database has its own idea of order."""
        if prefix != "":
            checks.name(prefix, "prefix")
        sql = f"SELECT key, id {LIVE} AND substr(key, 1, length(:prefix)) = :prefix"
        return dict(sorted(tx.tuples(sql, prefix=prefix, now=self._now())))

    def _matching(
        self, tx: Transaction, ids: Sequence[int], matching: Where | None
    ) -> Iterator[Document]:
        conditions = checks.metadata_json(matching, "matching")
        test = compile_where(json.loads(conditions)) if conditions else None
        for start in range(0, len(ids), BATCH):
            for item in items.fetch(tx, ids[start : start + BATCH], self._now()):
                if isinstance(item, Document) and (test is None or test(item.value)):
                    yield item

    def _expiring(self, keys: Sequence[str]) -> bool:
        with self._read() as tx:
            return bool(self._spans(tx, keys))

    def _spans(self, tx: Transaction, keys: Sequence[str]) -> Sequence[tuple[Any, ...]]:
        return tx.tuples(
            f"SELECT id, until - coalesce(referenced_at, at) {ALL} "
            "AND key IN :keys AND until > :now",
            keys=_keys(keys),
            now=self._now(),
        )


def _keys(keys: Sequence[str]) -> list[str]:
    return [checks.name(key, "key") for key in keys]


def _lines(value: Any, label: str = "") -> Iterator[str]:
    """A JSON value as lines of `field: value`, which embed better than braces and quotes do."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _lines(inner, f"{field}: ")
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _lines(inner, label)
            label = ""
    elif value is not None:
        yield label + (value if isinstance(value, str) else items.to_json(value))
