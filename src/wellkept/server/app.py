"""Puts the service together."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any

import anyio
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException
from starlette.routing import Route

from wellkept import Memory, __version__
from wellkept.server import calls, cors, memorysync, monitoring, reference, v1
from wellkept.server.errors import answer
from wellkept.server.logs import trace
from wellkept.server.mcp import McpEndpoint
from wellkept.server.metrics import Metrics
from wellkept.server.middleware import AccessMiddleware
from wellkept.server.monitoring import Monitor
from wellkept.server.rates import RateLimit
from wellkept.server.web import create_web
from wellkept.server.workers import Worker

log = logging.getLogger("wellkept.server")

DESCRIPTION = (
    "Memory for AI agents. Send a key as X-API-Key or a bearer token, "
    "and name the user in X-End-User-ID."
)
SECURITY = {
    "ApiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    "Bearer": {"type": "http", "scheme": "bearer"},
}


class Service(FastAPI):
    def openapi(self) -> dict[str, Any]:
        # The middleware checks keys before any route, so FastAPI does not know of them.
        document = super().openapi()
        document["components"]["securitySchemes"] = SECURITY
        reference.describe_fields(document)
        return document


def create_app(
    memory: Memory,
    *,
    max_body: int = 8 * 2**20,
    rate_limit: int = 6_000,
    sweep_every: float = 60,
    cors_origins: Iterable[str] = (),
    worker: Worker | None = None,
) -> FastAPI:
    """An ASGI application that serves `memory`. The caller closes the store afterwards.

    `max_body` is in bytes and `sweep_every` in seconds. `rate_limit` is in requests a minute for
    each user of each key, and 0 turns it off. Web pages at `cors_origins` may call the API.
    `worker` is given by `wellkept serve --workers`.
    """
    metrics = Metrics(memory, worker.pids if worker else None)
    rate = RateLimit(rate_limit, worker.rates if worker else None)
    mcp = McpEndpoint(max_body)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.sessions.run(), anyio.create_task_group() as tasks:
            if worker is None or worker.number == 0:  # others would only do the same work again
                tasks.start_soon(_keep_sweeping, memory, sweep_every, metrics)
                tasks.start_soon(_keep_embedding, memory, sweep_every)
            with memory.meter.reporting_to(metrics.add):
                yield
            tasks.cancel_scope.cancel()

    routers = (*v1.ROUTERS, memorysync.router, monitoring.router, reference.router)
    app = Service(
        title="wellkept",
        version=__version__,
        description=DESCRIPTION,
        routes=[route for router in routers for route in router.routes],
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        # Its redirects are absolute, so behind a TLS proxy they would send a key to http://.
        redirect_slashes=False,
        exception_handlers={HTTPException: _failed, RequestValidationError: _failed},
        # FastAPI's own OpenTelemetry records hold URLs and error messages.
        telemetry={"exclude": lambda _: True, "auto_configure": False},
    )
    app.router.routes += [*calls.routes(), Route("/mcp", mcp, methods=["POST"])]
    app.mount("/ui", create_web(memory, rate))
    for path in ("/", "/ui"):
        app.add_route(path, _to_web_page, include_in_schema=False)
    app.state.memory, app.state.metrics = memory, metrics
    app.add_middleware(AccessMiddleware, memory, max_body, rate)
    app.add_middleware(Monitor, metrics)
    cors.allow(app, cors_origins)  # outermost, so that a page can read a refusal too
    return app


async def _to_web_page(request: Request) -> Response:
    return RedirectResponse(f"ui/?{request.query_params}".removesuffix("?"))


async def _failed(request: Request, error: Exception) -> Response:
    unrouted = isinstance(error, HTTPException) and error.status_code in (404, 405)
    return answer((unrouted and memorysync.unsupported(request.scope["path"])) or error)


async def _keep_sweeping(memory: Memory, seconds: float, metrics: Metrics) -> None:
    while True:
        try:
            await anyio.to_thread.run_sync(memory.sweep)
            metrics.sweeps.labels("done").inc()
        except Exception as error:
            metrics.sweeps.labels("failed").inc()
            log.warning("Expiry failed, and will be tried again.\n%s", trace(error))
        await anyio.sleep(seconds)


async def _keep_embedding(memory: Memory, seconds: float) -> None:
    """Add the vectors that follow later, such as for the middle of a very long message."""
    while True:
        await anyio.sleep(seconds)
        try:
            while await anyio.to_thread.run_sync(lambda: memory.embed_pending(limit=8)):
                pass
        except Exception as error:
            log.warning("Embedding failed, and will be tried again.\n%s", trace(error))
