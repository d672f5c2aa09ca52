import json
import logging
import signal
from types import SimpleNamespace

import httpx
from standin import Reply, StandIn

from wellkept import User, count_tokens
from wellkept.server.logs import Discreet


def test_health_readiness_and_the_reference_need_no_key(local, connect):
    api = connect(local)
    del api.headers["X-API-Key"]
    assert [api.get(path).status_code for path in ("/health", "/ready")] == [200, 200]
    assert [api.head(path).status_code for path in ("/health", "/ready")] == [200, 200]
    page = api.get("/docs").text
    assert all(path in page for path in api.get("/openapi.json").json()["paths"])
    assert "<script" not in page
    local.close()
    assert [api.get(path).status_code for path in ("/health", "/ready")] == [200, 503]


def test_readiness_asks_the_embedder_each_time(embedder, open_memory, path, connect):
    hosted = SimpleNamespace(name=embedder.name, embed=embedder.embed)
    api = connect(open_memory(path, embedder=hosted))
    assert api.get("/ready").status_code == 200
    hosted.embed = lambda texts: []
    assert api.get("/ready").status_code == 503


def test_metrics_name_routes_and_not_urls(local, connect):
    api = connect(local)
    api.get("/v1/documents/marzipan"), api.get("/marzipan"), api.request("MARZIPAN", "/v1/facts")
    metrics = api.get("/metrics").text
    assert 'requests_total{method="GET",route="/v1/documents/{key}",status="404"} 1' in metrics
    assert "marzipan" not in metrics.lower()
    assert connect(local, key={"user": "u-42"}).get("/metrics").status_code == 403


def test_recalled_tokens_are_those_of_the_blocks(local, connect, scrape):
    api = connect(local)
    fact = api.post("/v1/facts", json={"text": "Allergic to marzipan"}).json()
    api.post("/v1/threads/t/messages", json={"role": "user", "content": "Any marzipan for me?"})
    blocks = [
        api.post("/v1/context", json={"query": "sweets"}).json()["text"],
        api.post("/v1/quote", json={"ids": [fact["id"]]}).json()["text"],
    ]
    counted = scrape(api)
    assert counted["wellkept_recalled_tokens_total"] == sum(map(count_tokens, blocks)) > 0
    assert counted["wellkept_recalled_blocks_total"] == 2
    for _ in range(2):  # the second window repeats the block of the first
        api.post("/v1/threads/t/window", json={"recall": 300}).raise_for_status()
        assert scrape(api)["wellkept_recalled_blocks_total"] == 3


def test_promotions_rejections_and_the_model_s_use_are_counted(
    open_memory, path, connect, scrape, monkeypatch
):
    with StandIn() as standin:
        for name, value in standin.env.items():
            monkeypatch.setenv(name, value)
        memory = open_memory(path, model="anthropic:stand-in")
        api, user = connect(memory), memory.user("u-42")
        bike = user.remember("Owns a bike")
        said = [user.thread("t").add("user", "My bike was stolen, so I bought a canoe").id]
        decisions = [
            {"action": "add", "text": "Owns a canoe", "sources": said},
            {"action": "retire", "fact": bike.id, "sources": said},
            {"action": "log", "text": "The bike was stolen", "sources": said},
            {"action": "add", "text": "Rests on no message", "sources": [999]},
        ]
        standin.queue.extend([400, Reply(json.dumps({"decisions": decisions}))])
        assert api.post("/v1/threads/t/promote").status_code == 502
        usage = api.post("/v1/threads/t/promote").json()["usage"]
    expected = {
        "promoted_facts": 1,
        "promoted_retirements": 1,
        "promoted_log_entries": 1,
        "rejected_promotions": 1,
        "model_calls": 2,
        "model_failures": 1,
    } | {f"model_{name}": tokens for name, tokens in usage.items()}
    counted = scrape(api)
    assert {name: counted[f"wellkept_{name}_total"] for name in expected} == expected
    assert usage["input_tokens"] > 0


def test_items_that_wait_for_vectors_are_counted_over_all_users(memory, api, scrape):
    for name in ("ada", "bo"):
        memory.user(name).thread("t").add("user", "A very long message. " * 1_200)
    assert scrape(api)["wellkept_pending_items"] == 2
    memory.erase("bo")
    assert scrape(api)["wellkept_pending_items"] == 1


def test_a_crash_is_logged_without_its_message(local, connect, monkeypatch, caplog):
    def crash(self, query):
        raise RuntimeError(query) from KeyError(query)

    monkeypatch.setattr(User, "recall", crash)
    answer = connect(local).post("/v1/recall", json={"query": "marzipan"})
    assert answer.status_code == 500
    assert "in crash" in caplog.text
    assert "RuntimeError" in caplog.text
    assert "marzipan" not in caplog.text + answer.text


def test_another_library_s_record_is_shown_without_its_words():
    error = (ValueError, ValueError("marzipan"), None)
    record = logging.LogRecord("mcp", logging.ERROR, "tools.py", 7, "No marzipan", (), error)
    assert Discreet().format(record).endswith("mcp logged a message at tools.py:7\nValueError")


def test_the_command_serves_logs_discreetly_and_stops_cleanly(command, local):
    _, secret = local.keys.create(user="marzipan")
    assert command.url.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=command.url, headers={"X-API-Key": secret}) as api:
        assert api.post("/v1/facts", json={"text": "Codeword marzipan"}).status_code == 200
        api.post("/v1/facts", json={"marzipan": "marzipan"})
        api.post("/v1/recall", json={"query": "marzipan"})
        api.get("/v1/threads/marzipan/messages")
        api.get(f"/ui/marzipan?q=marzipan&key={secret}")
        call = {"name": "forget", "arguments": {"id": "marzipan"}}
        api.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        api.post("/mcp", json={"marzipan": 1})
    command.send_signal(signal.SIGTERM)
    printed = command.stdout.read()
    assert command.wait() == 0
    assert "POST /v1/recall 200" in printed
    assert "POST /mcp 200" in printed
    assert "marzipan" not in printed
    assert secret not in printed


def test_the_access_log_names_the_web_page_s_routes_and_key(local, connect, caplog):
    caplog.set_level(logging.INFO, "wellkept.server.access")
    api = connect(local)
    api.post("/ui/sign-in", data={"key": api.headers["X-API-Key"]}, follow_redirects=False)
    for path in ("/ui/items/7?user=ada", "/ui/static/icon.svg", "/ui/marzipan", "/uint"):
        api.get(path)
    lines = [line.split() for line in caplog.messages]
    assert [line[1] for line in lines] == [
        "/ui/sign-in",
        "/ui/items/{id}",
        "/ui/static",
        "/ui",
        "-",
    ]
    assert lines[1][-1] == f"key={local.keys.list()[0].id}"
