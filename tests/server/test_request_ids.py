import json
import signal
import uuid

import httpx
import pytest

from wellkept import User
from wellkept.server.logs import DiscreetJson


def test_every_answer_has_an_id_of_its_own(local, connect):
    api = connect(local)
    answers = [api.get(path) for path in ("/v1/facts", "/v1/items/9", "/health", "/ui/", "/none")]
    answers.append(api.get("/v1/facts", headers={"X-API-Key": "wrong"}))
    assert len({answer.headers["X-Request-ID"] for answer in answers}) == len(answers)


def test_a_callers_id_is_kept_only_if_it_can_hold_no_words(local, connect):
    def id_for(sent):
        return api.get("/health", headers={"X-Request-ID": sent}).headers["X-Request-ID"]

    api = connect(local)
    for sent in (str(uuid.uuid4()), uuid.uuid4().hex):
        assert id_for(sent) == sent
    assert "marzipan" not in id_for("marzipan")


def test_a_crash_is_logged_with_the_id_of_its_answer(local, connect, monkeypatch, caplog):
    caplog.handler.setFormatter(DiscreetJson())
    monkeypatch.setattr(User, "stats", lambda self: 1 / 0)
    answer = connect(local).get("/v1/stats")
    [line] = map(json.loads, caplog.text.splitlines())
    assert (line["level"], line["request_id"]) == ("ERROR", answer.headers["X-Request-ID"])
    assert "ZeroDivisionError" in line["message"]


@pytest.mark.parametrize("workers", ["1", "2"])
def test_json_logs(local, path, start_server, workers):
    key, secret = local.keys.create(user="marzipan")
    server = start_server(path, "--log-format", "json", "--workers", workers)
    answer = httpx.get(f"{server.url}/v1/documents/marzipan", headers={"X-API-Key": secret})
    server.send_signal(signal.SIGTERM)
    printed = server.stdout.read()
    [line] = map(json.loads, printed.splitlines())
    expected = {"method": "GET", "route": "/v1/documents/{key}", "status": 404, "key": key.id}
    assert line == line | expected | {"request_id": answer.headers["X-Request-ID"]}
    assert "marzipan" not in printed
