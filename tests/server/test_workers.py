"""`wellkept serve --workers`, as real processes."""

import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from wellkept import Scope
from wellkept.server import rates
from wellkept.server.errors import Refusal
from wellkept.storage import open_store

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")


def workers_of(server):
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    return [
        int(pid) for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()
    ]


@contextmanager
def paused(pid):
    """So that the other worker takes every connection."""
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def client(server, secret):
    headers = {"X-API-Key": secret, "X-End-User-ID": "u-42", "Connection": "close"}
    return httpx.Client(base_url=server.url, headers=headers, timeout=120)


@on_linux
def test_workers_act_as_one_server(local, path, start_server, scrape):
    server = start_server(path, "--workers", "2", "--rate-limit", "2")
    one, other = workers_of(server)
    api, monitor = (client(server, local.keys.create()[1]) for _ in range(2))
    with paused(one):
        assert api.post("/v1/facts", json={"text": "Owns a canoe"}).status_code == 200
    with paused(other):
        block = api.post("/v1/context", json={"query": "boat"}).json()
        assert "canoe" in block["text"]
        assert api.get("/v1/stats").status_code == 429

    os.kill(one, signal.SIGKILL)
    assert "is started again: exit code -9" in next(x for x in server.stdout if "WARNING" in x)
    with paused(other):
        counted = scrape(monitor)  # by the new worker, which has counted nothing itself
    for route in ("facts", "context"):
        labels = f'method="POST",route="/v1/{route}",status="200"'
        assert counted[f"wellkept_requests_total{{{labels}}}"] == 1
    assert counted["wellkept_recalled_tokens_total"] == block["tokens"]
    assert all(counted[f'process_resident_memory_bytes{{worker="{n}"}}'] for n in range(2))

    workers, store = workers_of(server), open_store(str(path), None)
    with ThreadPoolExecutor(1) as pool:
        with store.write(Scope("u-42")):
            under_way = pool.submit(monitor.post, "/v1/log", json={"text": "Arrived"})
            time.sleep(1.5)
            server.terminate()
            time.sleep(0.5)
            assert not under_way.done()
        assert under_way.result().status_code == 200
    store.close()
    assert "Traceback" not in server.stdout.read()
    assert server.wait() == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)


@on_linux
def test_no_worker_outlives_a_killed_parent(path, start_server, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    server = start_server(path, "--workers", "2")
    server.kill()
    assert "Traceback" not in server.stdout.read()  # which ends when the last worker does
    socket.create_server(("127.0.0.1", urlsplit(server.url).port)).close()


def test_a_worker_that_cannot_start_ends_the_command_with_its_error(cli):
    done = cli("serve", "--port", "0", "--workers", "2", "--cors-origin", "*", code=2)
    assert done.stderr.count("is not an origin") == 1
    assert "Serving" not in done.stderr


def test_a_crowd_of_callers_neither_frees_a_limited_one_nor_is_limited(local, monkeypatch):
    monkeypatch.setattr(rates, "monotonic", lambda: 100)
    limit, (key, _) = rates.RateLimit(2), local.keys.create()
    limit.take(key, "busy"), limit.take(key, "busy")
    for n in range(rates.CELLS):  # twice as many as have a place
        limit.take(key, f"u{n}")
    with pytest.raises(Refusal):
        limit.take(key, "busy")
