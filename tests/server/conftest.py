import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from wellkept.server import create_app


@pytest.fixture
def local(open_memory, path):
    """A SQLite store, for what does not depend on the database."""
    return open_memory(path)


@pytest.fixture
def serve(host):
    """Serves a store on a real socket, from a thread, and gives the URL."""
    return lambda memory, **options: host(create_app(memory, **options), lifespan="on")


@pytest.fixture
def start_server():
    """Starts `wellkept serve` on a store, and gives the process, which has a `url`."""

    def start_server(target, *options):
        process = subprocess.Popen(
            [sys.executable, "-m", "wellkept", "serve", "--port", "0", *options],
            env=os.environ | {"WELLKEPT_DB": str(target), "WELLKEPT_TIMEZONE": "UTC"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        stack.enter_context(process)
        stack.callback(process.terminate)
        process.url = re.search(r"http://\S+", process.stdout.readline())[0]
        return process

    with ExitStack() as stack:
        yield start_server


@pytest.fixture
def command(path, start_server):
    return start_server(path)


@pytest.fixture
def scrape():
    """Reads /metrics with a client, as a dictionary from each sample's name and labels."""

    def scrape(api):
        page = api.get("/metrics").raise_for_status().text
        samples = (line.rpartition(" ") for line in page.splitlines() if line[0] != "#")
        return {name: float(value) for name, _, value in samples}

    return scrape
