"""Runs the service in this process."""

import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from wellkept.server.logs import Logs

SHUTDOWN_SECONDS = 30


@contextmanager
def listen(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """An open socket and its URL, which is known only now if the port was 0."""
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    with socket.create_server((host, port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        yield listener, f"http://{name}:{listener.getsockname()[1]}"


def run(
    app: ASGIApp,
    listener: socket.socket,
    *,
    logs: Logs,
    until: Callable[[], object] | None = None,
) -> None:
    """Serve until a signal comes or `until` returns, and finish the requests under way."""
    logs.send_to_stderr()
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # it would show URLs
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)

    def stop_after(event: Callable[[], object]) -> None:
        event()
        server.should_exit = True

    if until:
        Thread(target=stop_after, args=[until], daemon=True).start()
    # Uvicorn raises the signal again when it is done. As an exception, it lets the store close.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.run([listener])
