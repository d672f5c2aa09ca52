"""The routes that the `memorysync` Python client calls. Each of its memories is a fact."""

import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from typing import cast

from fastapi import Query, Request
from starlette.convertors import IntegerConvertor, register_url_convertor

from wellkept import Fact, InvalidInput, NotFound, User
from wellkept.server.access import Reader, Writer, require_writable, user_for
from wellkept.server.errors import Refusal
from wellkept.server.lanes import WRITES
from wellkept.server.memorysync.bodies import (
    Changes,
    Forgetting,
    Json,
    MemoryQuery,
    NewMemories,
    NewMemory,
    Signal,
)
from wellkept.server.routing import new_router

router = new_router("/memory", "memorysync")

# The roots of the client's other routes.
UNSUPPORTED = re.compile(
    r"/(memory|api|auth|exports|imports|org|organizations|v1/(history|memory|state))(/|$)"
)
NOT_SUPPORTED = (
    "This memorysync call is not supported by wellkept. These are: add, bulk_add, query, get, "
    "update, forget, history, feedback and export_all."
)
IN_METADATA = ("event_type", "session_id")  # a fact has no such fields


class MemoryId(IntegerConvertor):
    """Digits only, which leaves /memory/graph unrouted, and few enough for `int` to take."""

    regex = "[0-9]{1,20}"


register_url_convertor("memory_id", MemoryId())


@router.post("/add")
@WRITES.serves
def memorysync_add(request: Request, body: NewMemory) -> Json:
    """Keep a fact. A repeated `client_ref` is skipped."""
    require_writable(request)
    ids, fact = _add(user_for(request, body.end_user_id), body)
    return _memory(fact) if fact else _skipped(ids, "already_ingested")


@router.post("/bulk-add")
@WRITES.serves
def memorysync_bulk_add(request: Request, body: NewMemories) -> Json:
    """Keep each fact that can be kept, and report on all."""
    require_writable(request)
    users = [user_for(request, item.end_user_id) for item in body.items]
    results = []
    for index, (user, item) in enumerate(zip(users, body.items, strict=True)):
        started = request.app.state.memory.now()
        try:
            ids, fact = _add(user, item)
        except InvalidInput as error:
            result: Json = {"status": "rejected", "reason": str(error)}
        else:
            result = {"status": "created", "memory_ids": ids}
            if fact is None or fact.at < started:
                result = _skipped(ids, "duplicate" if fact else "already_ingested")
        results.append({"index": index} | result)
    counts = Counter(result["status"] for result in results)
    totals = {status: counts[status] for status in ("created", "skipped", "rejected")}
    return {"total": len(results), **totals, "results": results}


@router.post("/query")
def memorysync_query(user: Reader, body: MemoryQuery) -> Json:
    """The facts that best match."""
    only = body.filters
    hits = user.recall(
        body.query,
        k=body.k,
        kinds=["fact"],
        tags=only.tags,
        where=None if only.memory_type is None else {"event_type": only.memory_type},
        since=only.since,
        until=only.until,
        source=only.source,
    )
    memories = [
        _memory(hit.item) | {"score": hit.score}
        for hit in hits
        # The client has no way to mark a fact as past.
        if isinstance(hit.item, Fact) and hit.item.status == "current"
    ]
    return {"memories": memories}


@router.get("/export")
def memorysync_export(request: Request, user: Reader) -> Json:
    """All current facts."""
    memories = [_memory(fact) for fact in user.facts()]
    return {"memories": memories, "generated_at": request.app.state.memory.now()}


@router.delete("/forget")
def memorysync_forget(request: Request, user: Writer, body: Forgetting) -> list[int]:
    """Erase facts by id or by filter, and give the ids of those that were there."""
    if body.memory_ids is not None and body.filters is None:
        ids = list(dict.fromkeys(body.memory_ids))
    elif body.memory_ids is None and body.filters and any(body.filters.given().values()):
        facts = user.facts() + user.facts(upcoming=True) + user.facts(retired=True)
        zone = request.app.state.memory.timezone
        ids = [fact.id for fact in facts if body.filters.passes(fact, zone)]
    else:
        raise InvalidInput("Give either memory_ids, or filters with at least one criterion.")
    forgotten = []
    for id in ids:
        with suppress(NotFound):
            _fact(user, id)
            forgotten.append(id)
    if forgotten and not body.dry_run:
        user.forget(*forgotten)
    return forgotten


@router.delete("/user/purge")
def memorysync_purge_user(user: Writer) -> Json:
    """Erase all that the user has. Keys stay."""
    return {"status": "purged", "deleted": len(user.erase().items)}


@router.get("/{id:memory_id}")
def memorysync_get(user: Reader, id: int) -> Json:
    """One fact."""
    return _memory(_fact(user, id))


@router.patch("/{id:memory_id}")
def memorysync_update(user: Writer, id: int, body: Changes) -> Json:
    """Change a fact's labels."""
    return _memory(user.update(id, **_arguments(body, _fact(user, id).metadata)))


@router.get("/{id:memory_id}/history")
def memorysync_history(
    user: Reader, id: int, limit: int = Query(100, ge=1), offset: int = Query(0, ge=0)
) -> Json:
    """The fact's versions. A change in place leaves no trace, so only the text is tracked."""
    first, *_ = versions = user.history(id)
    revisions = [{"revision": 0, "event": "created", "created_at": first.at}] + [
        {
            "revision": number,
            "event": "superseded",
            "created_at": new.at,
            "changed_fields": ["text"],
            "diff": {"text": {"old": old.text, "new": new.text}},
        }
        for number, (old, new) in enumerate(pairwise(versions), 1)
    ]
    page = revisions[offset : offset + limit]
    return {"memory_id": id, "total": len(revisions), "revisions": page, "tracked_fields": ["text"]}


@router.post("/{id:memory_id}/feedback")
def memorysync_feedback(user: Writer, id: int, body: Signal) -> Json:
    """`positive` and `negative` move the fact's importance, and the other signals do nothing."""
    before = after = _fact(user, id)
    if counts := body.signal in ("positive", "negative"):
        after = user.feedback(id, helpful=body.signal == "positive")
    return {
        "memory_id": id,
        "signal": body.signal,
        "importance_before": before.importance,
        "importance_after": after.importance,
        "adjustment": round(after.importance - before.importance, 6),
        "influenced_ranking": counts,
    }


def unsupported(path: str) -> Refusal | None:
    """The answer for a path that no route has, if it is one of the client's."""
    return Refusal(404, "not_supported", NOT_SUPPORTED) if UNSUPPORTED.match(path) else None


def _add(user: User, memory: NewMemory) -> tuple[tuple[int, ...], Fact | None]:
    """The ids that a memory has, and its fact unless its `client_ref` was seen before."""
    arguments = _arguments(memory, {})
    if memory.client_ref is None:
        fact = user.remember(**arguments)
        return (fact.id,), fact
    token = f"client_ref:{memory.client_ref}"
    receipt = user.write_once(token, lambda user: [user.remember(**arguments)])
    return receipt.ids, None if receipt.repeated else cast(Fact, receipt.items[0])


def _arguments(changes: Changes, metadata: Json) -> Json:
    """The arguments for `remember` or `update`, given the metadata that the fact has so far."""
    given = {name: value for name, value in changes.given().items() if value is not None}
    kept = {name: metadata[name] for name in IN_METADATA if name in metadata}
    moved = {name: given[name] for name in IN_METADATA if name in given}
    own = {name: given[name] for name in ("text", "source", "tags", "importance") if name in given}
    return own | {"metadata": kept | given.get("metadata", metadata) | moved}


def _fact(user: User, id: int) -> Fact:
    if not isinstance(item := user.get(id), Fact):
        raise NotFound(f"No memory has the id {id}.")
    return item


def _memory(fact: Fact) -> Json:
    return {
        "id": fact.id,
        "text": fact.text,
        "tags": fact.tags,
        "source": fact.source,
        "event_type": fact.metadata.get("event_type"),
        "importance": fact.importance,
        "metadata": fact.metadata,
        "is_summary": False,
        "created_at": fact.at,
    }


def _skipped(ids: tuple[int, ...], reason: str) -> Json:
    return {"status": "skipped", "reason": reason, "memory_ids": ids}
