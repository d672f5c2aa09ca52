import io
import json
import time
from datetime import timedelta
from urllib.parse import quote

import httpx
import pytest

from wellkept import Thread


def every(api, path, **params):
    page = api.get(path, params=params).json()
    while True:
        yield from page["items"]
        if page["next_cursor"] is None:
            return
        page = api.get(path, params=params | {"cursor": page["next_cursor"]}).json()


def test_a_fact_from_start_to_end(api):
    old = api.post("/v1/facts", json={"text": "Lives in Lisbon", "key": "home", "at": "2020-01-01"})
    new = api.post("/v1/facts", json={"text": "Lives in Prto", "key": "home", "section": "About"})
    old, id = old.json()["id"], new.json()["id"]
    fixed = api.patch(f"/v1/facts/{id}", json={"text": "Lives in Porto", "section": None}).json()
    assert (fixed["key"], fixed["section"], fixed["at"]) == ("home", None, "2026-07-15T12:00:00Z")
    assert api.get(f"/v1/items/{id}").json() == fixed
    [hit] = api.post("/v1/recall", json={"query": "which city?"}).json()
    assert hit["item"] == fixed
    [then] = api.post("/v1/recall", json={"query": "which city?", "as_of": "2021-01-01"}).json()
    assert then["id"] == old
    assert "Porto" in api.post("/v1/context", json={}).json()["text"]
    assert [fact["id"] for fact in api.get(f"/v1/facts/{id}/history").json()] == [old, id]
    assert api.post(f"/v1/facts/{id}/retire").json()["until"]
    assert [fact["id"] for fact in every(api, "/v1/facts", retired=True)] == [id]
    assert api.post(f"/v1/facts/{id}/restore").json() == fixed
    assert api.delete(f"/v1/items/{id}?dry_run=true").json()["dry_run"]
    assert api.delete(f"/v1/items/{id}?dryrun=true").status_code == 422
    assert len(api.delete(f"/v1/items/{id}").json()["items"]) == 2
    assert set(api.get("/v1/stats").json().values()) == {0}


def test_periods_reasons_and_importance(api, user):
    porto = user.remember("Lives in Porto", key="home", importance=0.9, source="intake")
    plan = {"text": "Lives in Oslo", "key": "home", "at": "2026-09-01", "until": "2026-12-31"}
    oslo = api.post("/v1/facts", json=plan | {"reason": "A job"}).json()
    assert (oslo["status"], list(every(api, "/v1/facts", upcoming=True))) == ("upcoming", [oslo])
    [hit] = api.post("/v1/recall", json={"query": "home", "source": "intake"}).json()
    assert (hit["id"], hit["item"]["reason"]) == (porto.id, "A job")
    assert api.patch(f"/v1/facts/{oslo['id']}", json={"until": None}).json()["until"] is None
    retired = api.post(f"/v1/facts/{oslo['id']}/retire", json={"reason": "No visa"}).json()
    assert (retired["status"], retired["reason"], user.facts()) == ("past", "No visa", [porto])
    for given, importance in [({}, 0.9), ({"importance": 0.5}, 0.5)]:
        again = api.post("/v1/facts", json={"text": porto.text} | given).json()
        assert again["importance"] == importance


def test_review_and_merge(api, user, clock):
    first, second = user.remember("Owns a red canoe"), user.remember("Owns a red canoe.")
    clock.advance(days=40)
    review = api.get("/v1/review").json()
    assert [[fact["id"] for fact in pair] for pair in review["duplicates"]] == [
        [first.id, second.id]
    ]
    assert len(api.post("/v1/review/prune", json={"stale_after": 60, "dry_run": True}).json()) == 2
    api.post("/v1/review/merge", json={"keep_id": first.id, "other_id": second.id})
    assert [fact.id for fact in user.facts()] == [first.id]


def test_facts_are_paged_and_filtered(api):
    facts = [{"text": f"Locker {n}", "tags": ["gym"], "metadata": {"n": n}} for n in range(12)]
    ids = [fact["id"] for fact in api.post("/v1/facts/batch", json={"facts": facts}).json()]
    assert [fact["id"] for fact in every(api, "/v1/facts", limit=4)] == ids
    found = every(api, "/v1/facts", limit=2, tags="gym", where=json.dumps({"n": {"$gte": 7}}))
    assert [fact["id"] for fact in found] == ids[7:]
    assert api.get("/v1/facts?cursor=nonsense").status_code == 422


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_cursor_outlives_its_log_entry(api, user, newest_first):
    entries = user.log_many({"text": f"Step {n}", "at": f"2026-03-0{n % 2 + 1}"} for n in range(11))
    expected = [e.id for e in sorted(entries, key=lambda e: (e.at, e.id), reverse=newest_first)]
    assert [e["id"] for e in every(api, "/v1/log", limit=3, newest_first=newest_first)] == expected
    seen = []
    for entry in every(api, "/v1/log", limit=4, newest_first=newest_first):
        seen.append(entry["id"])
        if len(seen) % 4 == 0:
            user.forget(entry["id"])
    assert seen == expected


@pytest.mark.parametrize("name", ["a/messages", "100%2F sure?", "/memories/计划.md", "search"])
def test_any_name_can_stand_in_a_path(local, serve, name):
    _, secret = local.keys.create(user="u-42")
    with httpx.Client(base_url=serve(local), headers={"X-API-Key": secret}) as api:
        encoded = quote(name, safe="")
        api.put(f"/v1/documents/{encoded}", json={"value": {"n": 1}})
        assert api.get(f"/v1/documents/{encoded}").json()["key"] == name
        api.post(f"/v1/threads/{encoded}/messages", json={"role": "user", "content": "Hello"})
        assert api.get(f"/v1/threads/{encoded}").json()["id"] == name


def test_documents(api):
    for key in ("b", "a", "c"):
        api.put(f"/v1/documents/{key}", json={"value": {"about": f"canoe {key}"}})
    assert api.post("/v1/documents/rename", json={"moves": {"a": "d"}}).status_code == 204
    assert api.delete("/v1/documents/c").status_code == 204
    assert [document["key"] for document in every(api, "/v1/documents", limit=1)] == ["b", "d"]
    assert len(api.post("/v1/documents/search", json={"query": "boat"}).json()) == 2
    assert api.get("/v1/documents/c").status_code == 404


def test_threads_are_paged(api):
    turns = [{"role": ["user", "assistant"][n % 2], "content": f"Turn {n}"} for n in range(5)]
    for name in "abc":
        api.post(f"/v1/threads/{name}/messages/batch", json={"messages": turns})
    assert sorted(thread["id"] for thread in every(api, "/v1/threads", limit=1)) == [*"abc"]
    said = [message["text"] for message in every(api, "/v1/threads/a/messages", limit=2)]
    assert said == [turn["content"] for turn in turns]
    window = api.post("/v1/threads/a/window", json={"budget": 500, "format": "openai"}).json()
    assert (len(window["messages"]), window["formatted"]) == (5, turns)
    assert api.post("/v1/threads/a/promote").json()["changes"] == []
    assert api.patch("/v1/threads/a", json={"ttl": 90}).json()["ttl"] == 90
    assert api.post("/v1/threads/a/pop").json()["text"] == "Turn 4"
    assert api.delete("/v1/threads/a").status_code == 204
    assert api.get("/v1/threads/a").status_code == 404


@pytest.mark.parametrize("change", [Thread.delete, lambda thread: thread.add("user", "Again")])
@pytest.mark.parametrize("seconds_apart", [0, 1])
def test_a_cursor_outlives_its_thread_s_place(local, connect, clock, change, seconds_apart):
    user, seen = local.user("u-42"), []
    for name in "edcba":
        user.thread(name).add("user", "Hello")
        clock.advance(seconds=seconds_apart)
    clock.advance(seconds=1)
    for thread in every(connect(local), "/v1/threads", limit=2):
        seen.append(thread["id"])
        if len(seen) % 2 == 0:  # the last of a page
            change(user.thread(thread["id"]))
    assert seen == [*"abcde"]


def test_users_are_those_of_the_project_that_is_named(local, connect):
    local.user("ana", "shop").log("Arrived")
    local.user("bo").log("Arrived")
    shop = {"X-Project-ID": "shop"}
    page = connect(local, {"any_project": True}).get("/v1/users", headers=shop).json()
    assert [scope["user"] for scope in page["items"]] == ["ana"]
    assert connect(local).get("/v1/users", headers=shop).status_code == 403


def test_an_export_can_be_imported(api, user, memory):
    user.remember("Owns a canoe")
    memory.user("other").import_(io.BytesIO(api.get("/v1/export").content))
    assert [fact.text for fact in memory.user("other").facts()] == ["Owns a canoe"]


def test_the_web_page_is_mounted_behind_its_sign_in(local, connect):
    local.user("u-42").remember("Owns a canoe")
    page = connect(local).get("/")
    assert (page.url.path, page.status_code) == ("/ui/", 401)
    assert 'type="password"' in page.text


def test_expired_threads_are_erased_in_the_background(local, connect, clock):
    api = connect(local, sweep_every=0.02)
    api.post("/v1/threads/t/messages", json={"role": "user", "content": "Hello", "ttl": 60})
    local.user("u-42").thread("kept", ttl=timedelta(days=1)).add("user", "Still here")
    clock.advance(seconds=61)
    for _ in range(500):
        with local._engine.store.read() as tx:
            if (left := tx.column("SELECT text FROM items")) == ["Still here"]:
                break
        time.sleep(0.02)
    assert left == ["Still here"]


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        ('{"text": " "}', "invalid_input", "text is empty"),
        ('{"text": "x", "pined": true}', "invalid_input", "pined"),
        ('{"text": "x", "pinned": "no"}', "invalid_input", "pinned"),
        ('{"text": "\\ud800"}', "invalid_input", "surrogate"),
        ('{"text": "x", "\\ud800": 1}', "invalid_input", "body"),
        ('{"text": "x", "metadata": {"n": NaN}}', "invalid_input", "nan"),
        ('{"text": "x", "replaces": 99}', "not_found", "99"),
        ('{"text": ', "invalid_input", "JSON"),
        pytest.param("[" * 100_000, "bad_request", "parsing", id="deep"),
    ],
)
def test_bad_input_gets_its_cause(local, connect, body, code, cause):
    headers = {"Content-Type": "application/json"}
    problem = connect(local).post("/v1/facts", content=body, headers=headers).json()
    assert problem["code"] == code
    assert cause in problem["detail"]
    assert local.scopes() == []


def test_linked_files_are_named_without_their_folder(local, connect, tmp_path):
    api, user, folder = connect(local), local.user("u-42"), tmp_path / "private-folder"
    fact = user.remember("Owns a canoe")
    user.sync(folder)
    api.post("/ui/sign-in", data={"key": api.headers["X-API-Key"]})
    preview = api.get(f"/ui/items/{fact.id}/forget?user=u-42").text
    assert "MEMORY.md" in preview
    assert "private-folder" not in preview + api.get("/v1/export").text
    for path in ("/v1/user?dry_run=true", f"/v1/items/{fact.id}"):
        assert api.delete(path).json()["files"] == ["MEMORY.md"]


def test_a_body_with_nothing_required_may_be_left_out(local, connect):
    api = connect(local)
    api.post("/v1/facts", json={"text": "Owns a canoe"})
    api.post("/v1/threads/trip/messages", json={"role": "user", "content": "Hello"})
    assert "canoe" in api.post("/v1/context").json()["text"]
    assert len(api.post("/v1/threads/trip/window").json()["messages"]) == 1


def test_routes_take_every_parameter_of_their_call(local, connect, clock):
    api, user = connect(local), local.user("u-42")
    canoe, _ = (user.remember(text) for text in ("Owns a canoe", "Plays the oboe"))
    listed = api.get("/v1/facts", params={"containing": "CANOE"}).json()["items"]
    assert [fact["id"] for fact in listed] == [canoe.id]

    clock.advance(days=40)
    assert api.post("/v1/recall", json={"query": "canoe", "mark_used": False}).json()
    assert canoe in user.review().stale

    entry = user.log("The weather was mild. " * 200 + "The spare key is under the blue pot.")
    quoted = api.post("/v1/quote", json={"ids": [entry.id], "query": "Where is the spare key?"})
    assert "blue pot" in quoted.json()["text"]

    first, second = user.thread("t").extend({"role": "user", "content": c} for c in "ab")
    earlier = api.get("/v1/threads/t/last", params={"n": 5, "before": second.id}).json()
    assert [message["id"] for message in earlier] == [first.id]
    assert api.post("/v1/threads/t/promote", json={"also": ["other"]}).status_code == 403

    seen = api.put("/v1/documents/d", json={"value": 1, "expected": None}).json()
    writes = [api.put("/v1/documents/d", json={"value": n, "expected": seen}) for n in (2, 3)]
    assert [write.status_code for write in writes] == [200, 409]
    assert api.put("/v1/documents/d", json={"value": 4, "expected": {}}).status_code == 422
