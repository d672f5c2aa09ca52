import logging
import signal

import httpx

from wellkept import User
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


def test_metrics_name_routes_and_not_urls(local, connect):
    api = connect(local)
    api.get("/v1/documents/marzipan"), api.get("/marzipan"), api.request("MARZIPAN", "/v1/facts")
    metrics = api.get("/metrics").text
    assert 'requests_total{method="GET",route="/v1/documents/{key}",status="404"} 1' in metrics
    assert "marzipan" not in metrics.lower()
    assert connect(local, key={"user": "u-42"}).get("/metrics").status_code == 403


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
