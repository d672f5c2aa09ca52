"""What a request must pass before it reaches a route: its size, its key and its rate."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wellkept import ApiKey, Memory
from wellkept.server.access import named_user
from wellkept.server.errors import Refusal
from wellkept.server.lookups import Lookups
from wellkept.server.rates import RateLimit

# Every other path needs a key, so a new route is closed unless it is named here.
# The web page has its own sign-in, after which it draws on the same rate limit.
OPEN = {"", "health", "ready", "docs", "openapi.json", "ui"}


class AccessMiddleware:
    def __init__(self, app: ASGIApp, memory: Memory, max_body: int, rate: RateLimit) -> None:
        self._app = RequestBodyLimitMiddleware(app, max_body)  # for bodies of unstated length
        self._keys = Lookups(memory.keys)
        self._max_body = max_body
        self._rate = rate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if int(headers.get("content-length", 0)) > self._max_body:
                raise Refusal(413, "too_large", f"A body may have {self._max_body:,} bytes.")
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            if (area := path.removeprefix("/").partition("/")[0]) not in OPEN:
                key = scope.setdefault("state", {})["key"] = await self._authenticate(scope)
                if key.metrics_only and area != "metrics":
                    raise Refusal(403, "forbidden", "This key is for /metrics only.")
                self._rate.take(key, named_user(headers))
                send = _uncached(send)
            if area == "v1":
                # Routed before it is decoded, so that an encoded slash stays inside its name.
                scope["path"] = scope["raw_path"].decode("latin-1")
        await self._app(scope, receive, send)

    async def _authenticate(self, scope: Scope) -> ApiKey:
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        secret = headers.get("x-api-key") or (token.strip() if scheme.lower() == "bearer" else "")
        if not secret:
            raise Refusal(401, "unauthorized", "Send a key, as X-API-Key or a bearer token.")
        if key := await self._keys.verify(secret):
            return key
        self._rate.note_failure(scope)
        raise Refusal(401, "unauthorized", "This key is unknown, has expired or has been revoked.")


def _uncached(send: Send) -> Send:
    """Users share URLs and differ only in their headers, so no proxy may keep an answer."""

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)["Cache-Control"] = "no-store"
        await send(message)

    return sending
