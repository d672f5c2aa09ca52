"""Answers the Python client: one route for each method in `wellkept.calls`."""

import inspect
import json
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wellkept import (
    Document,
    Forgotten,
    InvalidInput,
    Item,
    Memory,
    ModelError,
    Scope,
    Thread,
    User,
    Window,
    __version__,
    as_dict,
    calls,
)
from wellkept.calls import Effect
from wellkept.server import access
from wellkept.server.errors import model_failure
from wellkept.server.lanes import MODEL_CALLS, READS, WRITES
from wellkept.server.routing import BATCH

WITH_MODEL = {"user.review", "thread.window", "thread.promote"}
ADDING = {"thread.add", "thread.extend", "thread.merge"}  # these bring a new thread's settings
RECORDS: dict[str, TypeAdapter[Any]] = {
    "expected": TypeAdapter(Document | None),
    "found": TypeAdapter(list[Item]),
}


class Store:
    """What a key may know of the store as a whole."""

    def __init__(self, request: Request) -> None:
        self._memory: Memory = request.app.state.memory
        self._key = request.state.key

    def about(self) -> dict[str, Any]:
        return {
            "key": as_dict(self._key),
            "has_model": self._memory.user("anyone").thread("any").has_model,
            "timezone": getattr(self._memory.timezone, "key", None),
            "now": self._memory.now().isoformat(),
            "version": __version__,
        }

    def scopes(
        self, project: str | None = None, environment: str | None = None, user: str | None = None
    ) -> list[Scope]:
        return [
            scope
            for scope in access.reachable(self._memory, self._key)
            if project in (None, scope.project)
            and environment in (None, scope.environment)
            and user in (None, scope.user)
        ]


def _route(name: str, effect: Effect) -> Route:
    lane = MODEL_CALLS if name in WITH_MODEL else READS if effect is Effect.READS else WRITES

    async def endpoint(request: Request) -> Response:
        request.scope["route"] = route  # for the log and the metrics, as FastAPI's own routes do
        attempt, body = None, await request.body()
        if effect is not Effect.READS:
            attempt = await access.attempt(
                request, Response(), request.headers.get("Idempotency-Key")
            )
        answer = await lane.run(partial(_answer, name, request, body, attempt))
        return Response(answer, media_type="application/json")

    route = Route(calls.PATH + name, endpoint, methods=["POST"], name=name, include_in_schema=False)
    return route


def _answer(name: str, request: Request, body: bytes, attempt: access.Attempt | None) -> str:
    owner, _, method = name.partition(".")
    arguments, thread = _read(body)
    if name == "user.review" and not access.writable(request):
        arguments["use_model"] = False  # that spends the operator's money

    def call(user: User) -> Any:
        if name == "thread.promote":
            arguments["also"] = _other_projects(request, user, arguments.get("also", []))
        if owner == "thread":
            settings = {n: thread[n] for n in ("ttl", "private") if n in thread and name in ADDING}
            return _apply(getattr(user.thread(thread.get("id", ""), **settings), method), arguments)
        return _apply(getattr(user if owner == "user" else user.documents, method), arguments)

    if owner == "memory":
        result = _apply(getattr(Store(request), method), arguments)
    elif attempt is None or calls.CALLS[name] is not Effect.STORES:
        result = call(access.user_for(request))
    elif method.endswith("_many") or method in ("extend", "confirm"):
        result = attempt.many(call)
    else:
        result = attempt.one(call)
    return json.dumps(_for_a_caller(result), default=as_dict)


def _read(body: bytes) -> list[dict[str, Any]]:
    """The method's arguments, and the thread's id and settings."""
    try:
        sent = json.loads(body)
        parts = sent["arguments"], sent.get("thread", {})
        return [{name: _revived(name, value) for name, value in part.items()} for part in parts]
    except InvalidInput:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InvalidInput("The body is not a call as the Python client sends it.") from None


def _revived(name: str, value: Any) -> Any:
    if name == "progress":
        raise InvalidInput("progress cannot be sent.")
    if (
        name in ("facts", "entries", "messages", "found")
        and isinstance(value, list)
        and len(value) > BATCH
    ):
        raise InvalidInput(f"A server takes up to {BATCH:,} at once, and this has {len(value):,}.")
    if name in ("ttl", "stale_after") and isinstance(value, dict):
        return timedelta(seconds=value["seconds"])
    try:
        return RECORDS[name].validate_python(value) if name in RECORDS else value
    except ValidationError:
        raise InvalidInput(f"{name} must hold what wellkept gave out.") from None


def _apply(method: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    signature = inspect.signature(method)
    if unknown := arguments.keys() - signature.parameters.keys():
        raise InvalidInput(f"This server knows no argument {min(unknown)[:100]!r}.")
    bound = signature.bind_partial()
    bound.arguments.update(arguments)
    try:
        signature.bind(*bound.args, **bound.kwargs)
    except TypeError as error:
        raise InvalidInput(f"Bad arguments: {error}.") from None
    return method(*bound.args, **bound.kwargs)


def _other_projects(request: Request, user: User, projects: object) -> list[User]:
    if not isinstance(projects, list):
        raise InvalidInput("also must be a list.")
    key, memory = request.state.key, request.app.state.memory
    names = [access.project_for(key, each) for each in projects]
    return [memory.user(user.scope.user, name, key.environment) for name in names]


def _for_a_caller(result: Any) -> Any:
    """A result without the server's paths, or its model provider's words."""
    match result:
        case Forgotten():
            return access.without_paths(result)
        case Window(error=str(error)):
            return replace(result, error=model_failure(ModelError(error)).problem.detail)
        case [Thread(), *_]:
            return [(thread.id, thread.cursor) for thread in result]
    return result


ROUTES = [_route(name, effect) for name, effect in calls.CALLS.items()]
