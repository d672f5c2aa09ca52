"""What a request must pass before it reaches a route: its size, its key and its rate."""

from collections import OrderedDict
from threading import Lock
from time import monotonic

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wellkept import ApiKey, Memory
from wellkept.server.access import named_user
from wellkept.server.errors import Refusal
from wellkept.server.lookups import Lookups

# Every other path needs a key, so a new route is closed unless it is named here.
# The web page has its own sign-in, after which it draws on the same rate limit.
OPEN = {"", "health", "ready", "docs", "openapi.json", "ui"}
CALLERS_KEPT = 10_000
FAILED_SIGN_INS = 30  # a minute


class RateLimit:
    """Limits the requests of each user of each key, and the failed sign-ins of each address."""

    def __init__(self, per_minute: int) -> None:
        self._requests = _Buckets(per_minute, "requests")
        self._failures = _Buckets(FAILED_SIGN_INS, "failed sign-ins")

    def take(self, key: ApiKey, named: str | None) -> None:
        self._requests.take((key.id, hash(key.user or named)))

    def note_failure(self, connection: Scope) -> None:
        """Call this for a wrong key only. Behind a proxy, good keys may share its address."""
        host, _ = connection.get("client") or ("", 0)
        self._failures.take(host)


class _Buckets:
    """A token bucket for each caller, which holds a minute's worth. 0 is no limit."""

    def __init__(self, per_minute: int, what: str) -> None:
        self._per_minute = per_minute
        self._detail = f"The limit is {per_minute:,} {what} a minute."
        self._full_at: OrderedDict[object, float] = OrderedDict()
        self._lock = Lock()  # the web page calls from worker threads

    def take(self, caller: object) -> None:
        if not self._per_minute:
            return
        with self._lock:
            now = monotonic()
            refill = max(self._full_at.get(caller, now) - now, 0) + 60 / self._per_minute
            if refill > 60:
                raise Refusal(429, "rate_limited", self._detail, round(refill - 60, 3) + 0.001)
            self._full_at[caller] = now + refill
            self._full_at.move_to_end(caller)
            if len(self._full_at) > CALLERS_KEPT:
                self._full_at.popitem(last=False)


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
        raise Refusal(401, "unauthorized", "This key is unknown, or has been revoked.")


def _uncached(send: Send) -> Send:
    """Users share URLs and differ only in their headers, so no proxy may keep an answer."""

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)["Cache-Control"] = "no-store"
        await send(message)

    return sending
