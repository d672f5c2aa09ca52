"""Health, readiness, metrics and the access log."""

import logging
import re
import secrets
from http import HTTPMethod
from time import perf_counter

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wellkept import Memory
from wellkept.server.errors import Refusal, answer
from wellkept.server.logs import request_id
from wellkept.server.metrics import Metrics

log = logging.getLogger("wellkept.server.access")
router = APIRouter(include_in_schema=False)

CLIENT_LEFT = 499  # as nginx logs it
# A proxy's or a caller's own id is kept if it is a UUID or the like, which can hold no words.
GIVEN_ID = re.compile(r"[0-9a-fA-F-]{16,64}")


class Monitor:
    """Gives a request its id, answers every failure, then counts and logs the request.

    It names the route's pattern and never the URL, which may hold a thread's name or a query.
    """

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        id = given if GIVEN_ID.fullmatch(given) else secrets.token_hex(16)
        earlier = request_id.set(id)
        try:
            await self._answer(scope, receive, send, id)
        finally:
            request_id.reset(earlier)

    async def _answer(self, scope: Scope, receive: Receive, send: Send, id: str) -> None:
        started, status = perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = id
            await send(message)

        try:
            await self._app(scope, receive, sending)
        except ClientDisconnect:
            status = CLIENT_LEFT
        except Exception as error:
            response = answer(error)
            if not status:
                await response(scope, receive, sending)
        seconds = perf_counter() - started
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        route, key = _pattern(scope), getattr(scope.get("state", {}).get("key"), "id", None)
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.seconds.labels(method, route).observe(seconds)
        ms = round(seconds * 1e3, 1)
        fields = {"method": method, "route": route, "status": status, "ms": ms, "key": key}
        log.info(
            "%s %s %d %sms key=%s", method, route, status, ms, key or "-", extra={"fields": fields}
        )


def _pattern(scope: Scope) -> str:
    # Each mount adds its path to the root, and the routes inside it do not know of that.
    root: str = scope.get("root_path", "")
    mount = root.removeprefix(scope.get("app_root_path", root))
    if isinstance(route := scope.get("route"), Route):
        return mount + route.path
    return "/mcp" if scope["path"] == f"{root}/mcp" else mount or "-"


def probe(memory: Memory) -> None:
    """Raise unless a search works, which needs the store and the embedder that indexed it."""
    query = f"ready {secrets.token_hex(4)}"  # a repeated one would not reach the embedder
    memory.user("readiness", "wellkept", "probe").recall(query, k=1)


@router.api_route("/health", methods=["GET", "HEAD"])
async def health() -> dict[str, str]:
    return {"status": "alive"}


@router.api_route("/ready", methods=["GET", "HEAD"])
def ready(request: Request) -> dict[str, str]:
    try:
        probe(request.app.state.memory)
    except Exception as error:
        answer(error)  # for its log line: this route needs no key, so it gives no details
        raise Refusal(503, "unavailable", f"Not ready: {type(error).__name__}.", 1) from None
    return {"status": "ready"}


@router.get("/metrics")
def metrics(request: Request) -> Response:
    if request.state.key.user is not None:
        raise Refusal(403, "forbidden", "Metrics need a key made with --metrics-only.")
    return Response(request.app.state.metrics.page(), media_type=CONTENT_TYPE_LATEST)
