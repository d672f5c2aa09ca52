"""One caller's queue or huge request must not cost the others."""

import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from wellkept import Scope
from wellkept.storage import open_store

WRITERS = 60  # more than there are threads in a lane, or connections to PostgreSQL
MANY = 100_000


def tool(name, **arguments):
    call = {"name": name, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}


WRITES = {
    "/v1/log": {"text": "Arrived"},
    "/memory/add": {"text": "Has a canoe"},
    "/mcp": tool("log", text="Arrived"),
}


@pytest.mark.parametrize("route", WRITES)
def test_reads_do_not_wait_behind_writers(memory, target, serve, route):
    memory.user("u-42").remember("Owns a kayak")
    _, secret = memory.keys.create(user="u-42")
    headers = {"X-API-Key": secret, "Accept": "application/json, text/event-stream"}
    other = open_store(target, None)
    with (
        httpx.Client(base_url=serve(memory), headers=headers, timeout=20) as api,
        ThreadPoolExecutor(WRITERS) as pool,
    ):
        with other.write(Scope("u-42", "default", "default")):
            writes = [pool.submit(api.post, route, json=WRITES[route]) for _ in range(WRITERS)]
            for _ in range(3):  # the queue is full by the last round
                time.sleep(0.2)
                assert api.get("/ready").status_code == 200
                assert "kayak" in api.post("/v1/recall", json={"query": "kayak"}).text
                assert "kayak" in api.post("/mcp", json=tool("recall", query="kayak")).text
            assert not any(write.done() for write in writes)
        assert {write.result().status_code for write in writes} == {200}
    other.close()


HUGE = {
    "tags": ("/v1/facts", {"text": "x", "tags": [1] * MANY}),
    "fields": ("/v1/log", dict.fromkeys(range(MANY // 5), 1)),
    "kinds": ("/v1/recall", {"query": "x", "kinds": [1] * MANY}),
    "exclude": ("/v1/context", {"exclude": [None] * MANY}),
    "moves": ("/v1/documents/rename", {"moves": dict.fromkeys(range(MANY // 5), 1)}),
    "content": ("/v1/threads/t/messages", {"role": "user", "content": [1] * MANY}),
    "batch": ("/v1/facts/batch", {"facts": [{"text": "x", "tags": [1] * 100}] * 1000}),
    "filters": ("/memory/query", {"query": "x", "filters": {"tags": [1] * MANY}}),
    "mcp list": ("/mcp", tool("recall", query="x", kinds=[1] * MANY)),
    "mcp fields": ("/mcp", tool("remember", **dict.fromkeys(map(str, range(MANY // 5)), 1))),
}


@pytest.mark.parametrize(("route", "body"), HUGE.values(), ids=HUGE)
def test_a_huge_request_is_refused_without_a_report_on_each_entry(local, connect, route, body):
    api = connect(local)
    api.headers["Accept"] = "application/json, text/event-stream"
    api.post(route, json=tool("recall"))  # so that no import is counted
    tracemalloc.start()
    try:
        answer = api.post(route, json=body)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert answer.json()["result"]["isError"] if route == "/mcp" else answer.status_code == 422
    assert len(answer.text) < 1000
    assert peak < 12_000_000  # several times less than a report on each would take


def test_the_refusal_names_the_field_and_its_limit(local, connect):
    answer = connect(local).post("/v1/facts", json={"text": "x", "tags": [1] * 101})
    assert "101 entries in tags; the limit is 100" in answer.json()["detail"]
