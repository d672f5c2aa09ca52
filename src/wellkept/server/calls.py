"""Answers the Python client: one route for each method that is marked `@call`."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wellkept import DocumentStore, InvalidInput, Scope, Thread, User, __version__, as_dict
from wellkept.server import access
from wellkept.server.lanes import lane_for
from wellkept.wire import codec
from wellkept.wire.calls import PATH, READS, STORES, Handle, PublicCall, call, calls_of


class KeyView(Handle):
    """What a key may know of the store as a whole."""

    _owner = "memory"

    def __init__(self, request: Request) -> None:
        super().__init__(request.app.state.memory)
        self._key = request.state.key

    @call(READS)
    def about(self) -> dict[str, Any]:
        return {
            "key": as_dict(self._key),
            "has_model": self._place.user("anyone").thread("any").has_model,
            "timezone": getattr(self._place.timezone, "key", None),
            "now": self._place.now().isoformat(),
            "version": __version__,
        }

    @call(READS)
    def scopes(
        self, project: str | None = None, environment: str | None = None, user: str | None = None
    ) -> list[Scope]:
        return [
            scope
            for scope in access.reachable(self._place, self._key)
            if project in (None, scope.project)
            and environment in (None, scope.environment)
            and user in (None, scope.user)
        ]


def declared() -> dict[str, PublicCall]:
    return calls_of(KeyView, User, Thread, DocumentStore)


def routes() -> list[Route]:
    return [_route(name, call) for name, call in declared().items()]


def carry_out(
    owner: str,
    call: PublicCall,
    request: Request,
    caller: User | access.Attempt,
    arguments: dict[str, Any],
    thread: Mapping[str, Any],
) -> Any:
    """Make a call on a user, their documents or a thread, within what the request's key may do."""
    parameters = call.signature.parameters
    if "use_model" in parameters and not access.writable(request):
        arguments["use_model"] = False  # that spends the operator's money
    for name, value in arguments.items():
        if codec.mentions(parameters[name].annotation, Handle):
            arguments[name] = [access.user_in_project(request, project) for project in value]

    def make(user: User) -> Any:
        if owner != "thread":
            return call.apply(user if owner == "user" else user.documents, arguments)
        return call.apply(user.thread(thread.get("id", "")), arguments)

    if isinstance(caller, User):
        return access.for_caller(make(caller))
    once: Callable[..., Any] = caller.many if call.gives_list else caller.one
    return once(make)


def _route(name: str, call: PublicCall) -> Route:
    owner = name.partition(".")[0]

    def answer(request: Request, body: bytes, attempt: access.Attempt | None) -> Any:
        sent, thread = _read(body)
        arguments = codec.decode(call, sent)
        if owner == "memory":
            return call.apply(KeyView(request), arguments)
        caller = attempt if attempt and call.effect is STORES else access.user_for(request)
        return carry_out(owner, call, request, caller, arguments, thread)

    async def endpoint(request: Request) -> Response:
        request.scope["route"] = route  # for the log and the metrics, as FastAPI's own routes do
        attempt, body = None, await request.body()
        if call.effect is not READS:
            token = request.headers.get("Idempotency-Key")
            attempt = await access.attempt(request, Response(), token)
        content = await lane_for(call).run(
            lambda: json.dumps(answer(request, body, attempt), default=as_dict)
        )
        return Response(content, media_type="application/json")

    route = Route(PATH + name, endpoint, methods=["POST"], name=name, include_in_schema=False)
    return route


def _read(body: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """The method's arguments, and the thread's id."""
    try:
        sent = json.loads(body)
        arguments, thread = {**sent["arguments"]}, {**sent.get("thread", {})}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InvalidInput("The body is not a call as the Python client sends it.") from None
    return arguments, thread
