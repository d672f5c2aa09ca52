import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from starlette.testclient import TestClient

from wellkept.server import create_app
from wellkept.server.listening import listen


@pytest.fixture
def connect():
    """Gives a client for a new application on a store, with a new key, acting for u-42."""

    def connect(memory, key=None, **options):
        _, secret = memory.keys.create(**key or {})
        headers = {"X-API-Key": secret, "X-End-User-ID": "u-42"}
        return stack.enter_context(TestClient(create_app(memory, **options), headers=headers))

    with ExitStack() as stack:
        yield connect


@pytest.fixture
def api(memory, connect):
    return connect(memory)


@pytest.fixture
def local(open_memory, path):
    """A SQLite store, for what does not depend on the database."""
    return open_memory(path)


@pytest.fixture
def serve():
    """Serves a store on a real socket, from a thread, and gives the URL."""

    def serve(memory, **options):
        socket, url = stack.enter_context(listen("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(create_app(memory, **options), log_config=None))
        thread = threading.Thread(target=server.run, args=[[socket]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return url

    with ExitStack() as stack:
        yield serve


@pytest.fixture
def command(path):
    """`wellkept serve` on the SQLite store, as a process with a `url`."""
    with subprocess.Popen(
        [sys.executable, "-m", "wellkept", "serve", "--port", "0"],
        env=os.environ | {"WELLKEPT_DB": str(path), "WELLKEPT_TIMEZONE": "UTC"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            process.url = re.search(r"http://\S+", process.stdout.readline())[0]
            yield process
        finally:
            process.terminate()
