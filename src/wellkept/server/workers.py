"""Runs the service in several processes, which take connections from one socket."""

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from ctypes import Array, c_double, c_int64
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection, wait
from socket import socket
from tempfile import TemporaryDirectory

from starlette.types import ASGIApp

from wellkept import WellkeptError
from wellkept.server import listening, metrics, rates
from wellkept.server.logs import Logs

log = logging.getLogger("wellkept.server")

RESTART_SECONDS = 1  # so that a worker which cannot start does not spin
CLOSING_SECONDS = 5  # after the requests, for a worker to close its store
_processes = multiprocessing.get_context("spawn")  # the one way that every system has


@dataclass(frozen=True)
class Worker:
    """One of a server's processes, and the memory that it shares with the others."""

    number: int
    pids: "Array[c_int64]"
    rates: "Array[c_double]"


Opener = Callable[[Worker], AbstractContextManager[ASGIApp]]
"""Opens the store and gives the application. It is sent to each worker, so it must pickle."""


def supervise(
    count: int, opener: Opener, listener: socket, *, logs: Logs, on_ready: Callable[[], None]
) -> None:
    """Serve until interrupted or terminated. A worker that ends is replaced.

    Raises the error of one that cannot start at first.
    """
    logs.send_to_stderr()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    pids, table = _processes.RawArray(c_int64, count), _processes.RawArray(c_double, rates.CELLS)
    first, serve = Worker(0, pids, table), partial(_serve, opener, listener, logs)
    children: list[_Child] = []
    with _shared_metrics(), suppress(KeyboardInterrupt):
        try:
            children.extend(_Child(serve, replace(first, number=n)) for n in range(count))
            for child in children:
                child.wait_until_ready()
            on_ready()
            while True:
                _replace_ended(children)
        finally:
            listener.close()  # or connections would queue up that nobody is left to take
            _stop(children)


class _Child:
    """A worker as its parent sees it. It stops when the pipe closes, so none outlives a parent."""

    def __init__(self, serve: Callable[[Worker, Connection], None], worker: Worker) -> None:
        self.again = partial(_Child, serve, worker)
        self.pipe, theirs = _processes.Pipe()
        self.process = _processes.Process(target=serve, args=(worker, theirs))
        self.process.start()
        theirs.close()

    def wait_until_ready(self) -> None:
        try:
            failure = self.pipe.recv()
        except EOFError:
            failure = WellkeptError("A worker ended before it was ready.")
        if failure:
            raise failure


def _serve(
    opener: Opener, listener: socket, logs: Logs, worker: Worker, parent: Connection
) -> None:
    worker.pids[worker.number] = os.getpid()
    with suppress(KeyboardInterrupt, ConnectionError):
        try:
            with opener(worker) as app:
                parent.send(None)
                listening.run(app, listener, logs=logs, until=lambda: wait([parent]))
        except WellkeptError as error:
            parent.send(error)


def _replace_ended(children: list[_Child]) -> None:
    ended = wait([child.process.sentinel for child in children])
    time.sleep(RESTART_SECONDS)
    for number, child in enumerate(children):
        if child.process.sentinel in ended:
            child.process.join()
            cause: object = f"exit code {child.process.exitcode}"
            with suppress(EOFError, OSError):
                cause = child.pipe.recv() or cause
            log.warning("Worker %d ended, and is started again: %s", number, cause)
            child.pipe.close()
            children[number] = child.again()


def _stop(children: list[_Child]) -> None:
    """Let each finish its requests, unless that takes too long or a second signal comes."""
    deadline = time.monotonic() + listening.SHUTDOWN_SECONDS + CLOSING_SECONDS
    try:
        for child in children:
            child.pipe.close()
        for child in children:
            child.process.join(max(deadline - time.monotonic(), 0))
    finally:
        for child in children:
            child.process.kill()


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """Have the workers count in one folder. What an ended one counted stays in the totals."""
    with TemporaryDirectory(prefix="wellkept-metrics-") as folder:
        os.environ[metrics.SHARED_FOLDER] = folder
        try:
            yield
        finally:
            del os.environ[metrics.SHARED_FOLDER]
