"""One scope's documents."""

import builtins
from collections.abc import Mapping
from datetime import timedelta
from types import EllipsisType
from typing import Any

from wellkept.core import checks, documents, erasure
from wellkept.records import Document, Hit
from wellkept.search.labels import Where
from wellkept.wire.calls import READS, SETTLES, STORES, TAKES, Handle, call


class DocumentStore(Handle):
    """Whole files and JSON values by key. Get it from `User.documents`."""

    _owner = "documents"

    @call(STORES)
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
        draft = documents.draft(key, value, text, metadata)
        return documents.put(self._scoped, draft, ttl, expected)

    @call(READS)
    def get(self, key: str) -> Document | None:
        """The document under a key, if there is one."""
        return documents.get(self._scoped, key)

    @call(READS)
    def keys(self, prefix: str = "") -> builtins.list[str]:
        """The keys that start with `prefix`, in order."""
        return documents.keys(self._scoped, prefix)

    @call(READS)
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
        return documents.listed(self._scoped, prefix, matching, limit, after)

    @call(READS)
    def search(
        self, query: str, *, prefix: str = "", matching: Where | None = None, k: int = 10
    ) -> builtins.list[Hit]:
        """The `k` best matches among the documents that `list` would give."""
        return documents.search(self._scoped, query, prefix, matching, k)

    @call(TAKES)
    def rename(self, moves: Mapping[str, str]) -> None:
        """Give documents new keys, as in `{old: new}`: all of them or none. Ids stay the same."""
        documents.rename(self._scoped, moves)

    @call(SETTLES)
    def renew(self, *keys: str) -> None:
        """Start the time to live of these documents again. One that has none is left alone."""
        documents.renew(self._scoped, [checks.name(key, "key") for key in keys])

    @call(TAKES)
    def delete(self, *keys: str) -> int:
        """Erase documents for good, with their recalled copies. Gives the number there were."""
        return erasure.delete_documents(self._scoped, [checks.name(key, "key") for key in keys])
