import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from wellkept import Memory
from wellkept.cli.output import warn
from wellkept.cli.session import Session, command
from wellkept.errors import needs_extra

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from wellkept.server.workers import Worker


@command("Serve")
def app(
    session: Session,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, help="0 picks a free one.")] = 8000,
    workers: Annotated[
        int, Option(min=1, max=256, envvar="WELLKEPT_WORKERS", help="Processes: one for a core.")
    ] = 1,
    cache_mb: Annotated[
        int,
        Option(min=0, envvar="WELLKEPT_CACHE_MB", help="MiB for searching, for all the workers."),
    ] = 256,
    model: Annotated[
        str | None,
        Option(envvar="WELLKEPT_MODEL", help="For summaries and more facts, as anthropic:ID."),
    ] = None,
    topics: Annotated[
        str | None,
        Option(envvar="WELLKEPT_TOPICS", help="The only topics to make facts on: name,work."),
    ] = None,
    max_body: Annotated[int, Option(min=1, help="The largest request, in bytes.")] = 8 * 2**20,
    rate_limit: Annotated[
        int, Option(min=0, help="Requests a minute for each user of each key; 0 for no limit.")
    ] = 6_000,
    sweep_every: Annotated[float, Option(min=0.1, help="Seconds between runs of expiry.")] = 60,
    access_log: Annotated[bool, Option(help="Log a line for each request.")] = True,
    cors_origin: Annotated[
        list[str] | None,
        Option(help="An origin whose pages may call the API, as in https://app.example.com."),
    ] = None,
    max_user_bytes: Annotated[
        int | None,
        Option(min=1, envvar="WELLKEPT_MAX_USER_BYTES", help="The most that one user may store."),
    ] = None,
    log_format: Annotated[
        Literal["text", "json"], Option(envvar="WELLKEPT_LOG_FORMAT", help="How to write the log.")
    ] = "text",
) -> None:
    """Serve the HTTP API, MCP and the web page. All of them need a key."""
    with needs_extra("server"):
        from wellkept.server.listening import listen, run
        from wellkept.server.logs import Logs
        from wellkept.server.workers import supervise

    store: dict[str, Any] = {
        "target": session.given.get("db"),
        "model": model,
        "topics": topics,
        "cache_mb": cache_mb // workers,
        "max_user_bytes": max_user_bytes,
    }
    options = {
        "max_body": max_body,
        "rate_limit": rate_limit,
        "sweep_every": sweep_every,
        "cors_origins": cors_origin or (),
    }
    opener = partial(_opened, store, options)
    with Memory(**store) as memory:  # which migrates it, before any worker starts
        location, has_keys = memory.location, bool(memory.keys.list())

    logs = Logs(requests=access_log, as_json=log_format == "json")
    logs.send_to_stderr()
    tell = logging.getLogger("wellkept.server").info if logs.as_json else warn

    def greet() -> None:
        tell(f"Serving {location} at {url} (reference: /docs, web page: /ui)")
        if not has_keys:
            tell("There are no keys yet. Make one with: wellkept keys create")

    with listen(host, port) as (socket, url):
        if workers > 1:
            return supervise(workers, opener, socket, logs=logs, on_ready=greet)
        with opener(None) as service:
            greet()
            run(service, socket, logs=logs)


@contextmanager
def _opened(
    store: dict[str, Any], options: dict[str, Any], worker: "Worker | None"
) -> Iterator["ASGIApp"]:
    from wellkept.server import create_app
    from wellkept.server.monitoring import probe

    with Memory(**store) as memory:
        probe(memory)
        yield create_app(memory, **options, worker=worker)
