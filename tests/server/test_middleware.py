import asyncio
import threading

import httpx
import pytest

from wellkept.server import rates
from wellkept.server.lookups import Lookups


def test_a_key_as_header_or_bearer_token_until_revoked(local, connect):
    api = connect(local)
    secret = api.headers.pop("X-API-Key")
    missing = api.get("/v1/stats")
    assert (missing.status_code, missing.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert api.get("/v1/stats", headers={"Authorization": f"bearer {secret}"}).status_code == 200
    local.keys.revoke(local.keys.verify(secret).id)
    assert api.get("/v1/stats", headers={"X-API-Key": secret}).status_code == 401


def test_no_proxy_may_keep_an_answer(local, connect):
    assert connect(local).get("/v1/facts").headers["Cache-Control"] == "no-store"


def test_a_body_must_say_that_it_is_json(local, connect):
    assert connect(local).post("/v1/log", content='{"text": "Arrived"}').status_code == 415


def test_a_body_that_is_not_json_is_told_where(local, connect):
    headers = {"Content-Type": "application/json"}
    answer = connect(local).post("/v1/log", content='{"text": }', headers=headers)
    assert answer.status_code == 422
    assert answer.json()["detail"] == "The body is not JSON, at character 9."


def test_naming_the_user(local, serve):
    _, secret = local.keys.create()
    with httpx.Client(base_url=serve(local), headers={"X-API-Key": secret}) as api:
        api.post("/v1/log", json={"text": "Arrived"}, headers={"X-End-User-ID": "zoë".encode()})
        assert [scope["user"] for scope in api.get("/v1/users").json()["items"]] == ["zoë"]
        for names in ([], [b""], [b"\xff"], [b"a", b"b"]):
            answer = api.get("/v1/stats", headers=[(b"X-End-User-ID", name) for name in names])
            assert answer.status_code == 400
            assert "X-End-User-ID" in answer.json()["detail"]
        other_project = {"X-End-User-ID": "a", "X-Project-ID": "other"}
        assert api.get("/v1/stats", headers=other_project).status_code == 403


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused(local, connect, chunked):
    body = b'{"text": "%s"}' % (b"x" * 2000)
    answer = connect(local, max_body=1000).post(
        "/v1/log", content=iter([body]) if chunked else body
    )
    assert (answer.status_code, answer.json()["code"]) == (413, "too_large")


def test_the_rate_limit_is_for_each_user_and_refills(local, connect, monkeypatch):
    monkeypatch.setattr(rates, "monotonic", lambda: 100)
    api = connect(local, rate_limit=7)
    answers = [api.get("/v1/stats") for _ in range(8)]
    assert [answer.status_code for answer in answers] == [200] * 7 + [429]
    assert answers[-1].headers["Retry-After"] == "9"
    assert api.get("/v1/stats", headers={"X-End-User-ID": "other"}).status_code == 200
    monkeypatch.setattr(rates, "monotonic", lambda: 100 + answers[-1].json()["retry_after"])
    assert [api.get("/v1/stats").status_code for _ in range(2)] == [200, 429]


def test_requests_share_only_a_lookup_that_began_after_them(local):
    key, secret = local.keys.create()
    answers, looked, revoked = [], threading.Event(), threading.Event()

    class SlowKeys:
        def verify(self, secret):
            answers.append(local.keys.verify(secret))
            looked.set()
            revoked.wait(30)
            return answers[-1]

    async def run(lookups):
        early = asyncio.create_task(lookups.verify(secret))
        await asyncio.to_thread(looked.wait, 30)
        local.keys.revoke(key.id)
        late = [asyncio.create_task(lookups.verify(secret)) for _ in range(5)]
        await asyncio.sleep(0)
        revoked.set()
        return await asyncio.gather(early, *late)

    assert asyncio.run(run(Lookups(SlowKeys()))) == [key] + [None] * 5
    assert answers == [key, None]


def test_a_dry_run_in_the_wrong_place_erases_nothing(local, connect):
    api, user = connect(local), local.user("u-42")
    fact = user.remember("Owns a canoe")
    user.thread("trip").add("user", "Hello")
    user.documents.put("notes", "Paddle")
    before = user.stats()
    for method, path, body in [
        ("DELETE", "/v1/threads/trip?dry_run=true", None),
        ("DELETE", "/v1/documents/notes?dry_run=true", None),
        ("DELETE", "/memory/forget?dry_run=true", {"memory_ids": [fact.id]}),
        ("POST", "/v1/review/prune?dry_run=true", {"max_facts": 0}),
        ("DELETE", f"/v1/items/{fact.id}", {"dry_run": True}),
        ("DELETE", "/v1/user", {"dry_run": True}),
    ]:
        assert api.request(method, path, json=body).status_code == 422, path
    assert user.stats() == before
    assert api.post(f"/v1/facts/{fact.id}/retire", json={}).status_code == 200


def test_the_web_page_shares_the_rate_limit_and_keeps_what_was_typed(local, connect):
    api = connect(local, rate_limit=2)
    api.post("/ui/sign-in", data={"key": api.headers["X-API-Key"]}, follow_redirects=False)
    assert api.get("/v1/stats").status_code == api.get("/ui/log?user=u-42").status_code == 200
    assert api.get("/ui/facts?user=u-42").status_code == 429
    for path in ("/ui/facts/new", "/ui/log", "/ui/items/1/edit"):
        refused = api.post(f"{path}?user=u-42", data={"text": "A long thought"})
        assert refused.status_code == 429
        assert "2 requests a minute" in refused.text and "A long thought" in refused.text
    assert api.get("/ui/facts?user=other").status_code == 200


def test_no_redirect_names_a_scheme_or_host(local, connect):
    api = connect(local)
    api.follow_redirects = False
    assert api.get("/").headers["Location"] == "ui/"
    assert api.get("/ui?user=ada").headers["Location"] == "ui/?user=ada"
    for path in ("/v1/facts/", "/mcp/", "/ui/facts/"):
        assert api.get(path).status_code == 404
