"""What browsers, other languages' clients and strangers get from the server."""

from urllib.parse import quote

import pytest
from standin import StandIn
from standin.turns import small_talk
from starlette.testclient import TestClient

from wellkept import InvalidInput, OpenAIModel
from wellkept.server import create_app, rates

SHOP = "https://shop.example"
PRIVATE = "Incorrect API key for org-acme"


@pytest.mark.parametrize("name", ["zoë", "李 雷", "100%", "a+b/c", "🙂"])
def test_a_user_id_may_be_percent_encoded(local, connect, name):
    api = connect(local)
    del api.headers["X-End-User-ID"]
    api.post("/v1/log", json={"text": "Arrived"}, headers={"X-End-User-ID-Encoded": quote(name)})
    assert [entry.text for entry in local.user(name).logs()] == ["Arrived"]


def test_an_encoded_id_is_held_to_the_same_rules(local, connect):
    def status(api, encoded):
        return api.get("/v1/stats", headers={"X-End-User-ID-Encoded": encoded}).status_code

    api, bound = connect(local, rate_limit=2), connect(local, key={"user": "ada"})
    del bound.headers["X-End-User-ID"]
    assert [status(bound, each) for each in ("%61da", "b%6F", "%FF")] == [200, 403, 400]
    assert status(api, "other") == 400  # the plain header names u-42
    del api.headers["X-End-User-ID"]
    assert [status(api, each) for each in ("bo", "%62o", "b%6F")] == [200, 200, 429]
    api.post("/v1/log", json={"text": "Arrived"}, headers={"X-End-User-ID": "zo%C3%AB"})
    assert local.user("zo%C3%AB").logs()  # the plain header is never decoded


def test_only_named_origins_may_call_from_a_page(local, connect):
    api = connect(local, cors_origins=["HTTPS://shop.example:443/"])
    asking = {
        "Access-Control-Request-Method": "PATCH",
        "Access-Control-Request-Headers": "x-api-key",
    }
    allowed = api.options("/v1/facts/1", headers={"Origin": SHOP, "X-API-Key": ""} | asking)
    assert (allowed.status_code, allowed.headers["Access-Control-Allow-Origin"]) == (200, SHOP)
    assert "Access-Control-Allow-Credentials" not in allowed.headers
    refused = api.get("/v1/stats", headers={"Origin": SHOP, "X-API-Key": "wrong"})
    assert (refused.status_code, refused.headers["Access-Control-Allow-Origin"]) == (401, SHOP)
    for client, origin in (api, "https://shop.example.net"), (connect(local), SHOP):
        answer = client.get("/v1/stats", headers={"Origin": origin})
        assert "Access-Control-Allow-Origin" not in answer.headers


@pytest.mark.parametrize(
    "origin", ["*", "shop.example", f"{SHOP}/app", "https://*.example", "null"]
)
def test_what_is_no_origin_is_refused(local, origin):
    with pytest.raises(InvalidInput, match="not an origin"):
        create_app(local, cors_origins=[origin])


def test_failed_sign_ins_are_limited_and_lock_nobody_out(local, connect, monkeypatch):
    monkeypatch.setattr(rates, "monotonic", lambda: 100)
    api, wrong = connect(local), {"X-API-Key": "wrong"}
    for _ in range(rates.FAILED_SIGN_INS // 2):
        assert api.get("/v1/stats", headers=wrong).status_code == 401
        assert api.post("/ui/sign-in", data={"key": "wrong"}).status_code == 401
    limited = api.get("/v1/stats", headers=wrong)
    assert (limited.status_code, limited.headers["Retry-After"]) == (429, "3")
    assert api.post("/ui/sign-in", data={"key": "wrong"}).status_code == 429
    assert api.get("/v1/stats").status_code == 200
    elsewhere = TestClient(api.app, client=("192.0.2.1", 1))
    assert elsewhere.get("/v1/stats", headers=wrong).status_code == 401
    monkeypatch.setattr(rates, "monotonic", lambda: 103)
    assert api.get("/v1/stats", headers=wrong).status_code == 401


def test_a_language_models_complaint_reaches_no_key_holder(open_memory, path, connect, caplog):
    with StandIn(lambda _: (401, "text/plain", PRIVATE)) as standin:
        memory = open_memory(path, model=OpenAIModel("m", base_url=f"{standin.url}/v1"))
        memory.user("u-42").thread("t").extend(small_talk(20))
        api = connect(memory)
        window = api.post("/v1/threads/t/window", json={"budget": 300})
        promoted = api.post("/v1/threads/t/promote")
    assert window.json()["error"]
    assert (promoted.status_code, promoted.json()["code"]) == (502, "model_error")
    assert PRIVATE not in window.text + promoted.text + caplog.text
    assert "AuthenticationError" in caplog.text


def test_an_embedders_complaint_reaches_no_key_holder(local, embedder, open_memory, path, connect):
    class Failing:
        name = embedder.name

        def embed(self, texts):
            raise RuntimeError(PRIVATE)

    local.user("u-42").remember("Owns a canoe")
    api = connect(open_memory(path, embedder=Failing()))
    api.post("/ui/sign-in", data={"key": api.headers["X-API-Key"]}, follow_redirects=False)
    call = {"name": "recall", "arguments": {"query": "canoe"}}
    for answer in (
        api.post("/v1/recall", json={"query": "canoe"}),
        api.post("/memory/add", json={"text": "Has a paddle"}),
        api.post(
            "/mcp",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={"Accept": "application/json, text/event-stream"},
        ),
        api.get(
            "/ui/search?user=u-42&q=a",
            headers={
                "Cookie": f"wellkept_session={api.headers['X-API-Key']}; wellkept_queries=a:canoe"
            },
        ),
    ):
        assert "embedder failed" in answer.text
        assert PRIVATE not in answer.text


def test_every_field_in_the_reference_has_a_description(local, connect):
    api = connect(local)
    document = api.get("/openapi.json").json()
    fields = {
        f"{owner}.{name}": field
        for owner, schema in document["components"]["schemas"].items()
        for name, field in schema.get("properties", {}).items()
    } | {
        f"{operation['operationId']}.{parameter['name']}": parameter
        for methods in document["paths"].values()
        for operation in methods.values()
        for parameter in operation.get("parameters", ())
    }
    missing = [name for name, field in fields.items() if not field.get("description")]
    assert not missing, "Describe these in server/descriptions.toml"
    assert "When it expires, if it does." in api.get("/docs").text


def test_context_takes_filters(local, connect):
    user = local.user("u-42")
    fact = user.remember("Uses tabs", tags=["work"], metadata={"team": "web"}, source="ci")
    user.remember("Allergic to peanuts", pinned=True)
    for only in {"tags": ["work"]}, {"where": {"team": "web"}}, {"source": "ci"}:
        assert connect(local).post("/v1/context", json=only).json()["ids"] == [fact.id]
