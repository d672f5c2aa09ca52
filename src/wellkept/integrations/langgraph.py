"""A LangGraph store whose items are documents.

An item's document has the key `langgraph/LABEL/…/KEY`, with `%` and `/` escaped in each part.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import unquote

from wellkept import Document, DocumentStore, User, limits
from wellkept.errors import needs_extra

with needs_extra("langgraph"):
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        TTLConfig,
        get_text_at_path,
        validate_op_namespace,
    )

__all__ = ["WellkeptStore"]

Namespace = tuple[str, ...]


class WellkeptStore(BaseStore):
    """Pass it as `store` to `compile`.

    `user` is one scope, or a function that gives the scope of the run in progress. `fields` are
    the paths in a value that a search sees, unless a `put` names its own; the default is all.

    Compared with `InMemoryStore`:

    - Search by meaning and keyword is always on. A score is not a cosine, and only the best 1,000
      results have one. Without a query, items come in order of namespace and key.
    - Values must be JSON. A namespace and key together may take about 500 bytes.
    - A filter's key may be a path, as in `{"user.level": 3}`, unless the value has that very key.
    - Filters also take `$in` and `$nin`, and the `$` may be left out. They compare like with like:
      `"5"` is not `5`, and `True` is not `1`. `{"x": {}}` matches only an empty object.
    - Each write in a batch is its own transaction. A delete erases, which takes longer than a
      write, and the deletes in one batch share that work.
    - A namespace is listed only while it holds an item. `created_at` survives an overwrite.
    """

    supports_ttl = True

    def __init__(
        self,
        user: User | Callable[[], User],
        *,
        fields: Sequence[str] | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        self._user = user
        self._fields = [fields] if isinstance(fields, str) else fields
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see none of the batch's writes."""
        documents = (self._user() if callable(self._user) else self._user).documents
        results: list[Result] = []
        writes: dict[str, PutOp] = {}
        for op in ops:
            validate_op_namespace(op)
            if isinstance(op, PutOp):
                writes[_key(*op.namespace, op.key)] = op
                results.append(None)
            elif isinstance(op, GetOp):
                results.append(_get(documents, op))
            elif isinstance(op, SearchOp):
                results.append(_search(documents, op))
            else:
                results.append(_namespaces(documents, op))
        for key, op in writes.items():
            if op.value is not None:
                value, ttl = dict(op.value), None if op.ttl is None else timedelta(minutes=op.ttl)
                fields = self._fields if op.index is None else op.index or ()
                documents.put(key, value, text=_text(value, fields), ttl=ttl)
        if deleted := [key for key, op in writes.items() if op.value is None]:
            documents.delete(*deleted)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))


def _get(documents: DocumentStore, op: GetOp) -> Item | None:
    if (document := documents.get(_key(*op.namespace, op.key))) is None:
        return None
    if op.refresh_ttl:
        documents.renew(document.key)
    return Item(**_item_fields(document))


def _search(documents: DocumentStore, op: SearchOp) -> list[SearchItem]:
    """The best matches first, then by key those that have no score."""
    if op.limit < 1:
        return []
    prefix, end = _key(*op.namespace_prefix, ""), op.offset + op.limit
    found: dict[str, SearchItem] = {}
    if op.query and op.query.strip():
        k = min(end, limits.K)
        for hit in documents.search(op.query, prefix=prefix, matching=op.filter, k=k):
            if isinstance(hit.item, Document):
                found[hit.item.key] = SearchItem(**_item_fields(hit.item), score=hit.score)
    if len(found) < end:
        for document in documents.list(prefix, matching=op.filter, limit=end):
            found.setdefault(document.key, SearchItem(**_item_fields(document)))
    page = list(found)[op.offset : end]
    if op.refresh_ttl:
        documents.renew(*page)
    return [found[key] for key in page]


def _namespaces(documents: DocumentStore, op: ListNamespacesOp) -> list[Namespace]:
    held = {_parts(key)[:-1] for key in documents.keys(_key(""))}
    wanted = {
        namespace[: op.max_depth]
        for namespace in held
        if all(_meets(namespace, condition) for condition in op.match_conditions or ())
    }
    return sorted(wanted)[op.offset : op.offset + op.limit]


def _meets(namespace: Namespace, condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(condition.path[::step], namespace[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(
        pattern in ("*", label) for pattern, label in pairs
    )


def _text(value: dict[str, Any], fields: Sequence[str] | None) -> str | None:
    if fields is None or "$" in fields:
        return None
    # The field's name stays with its text, since it may be what marks a credential.
    return "\n".join(f"{path}: {text}" for path in fields for text in get_text_at_path(value, path))


def _key(*parts: str) -> str:
    escaped = (part.replace("%", "%25").replace("/", "%2F") for part in parts)
    return "/".join(["langgraph", *escaped])


def _parts(key: str) -> Namespace:
    return tuple(unquote(part) for part in key.split("/")[1:])


def _item_fields(document: Document) -> dict[str, Any]:
    parts = _parts(document.key)
    return {
        "namespace": parts[:-1],
        "key": parts[-1],
        "value": document.value,
        "created_at": document.created_at,
        "updated_at": document.at,
    }
