"""Every route in the table is tried by every kind of outsider. A new route needs a sample here."""

import re

import pytest
from fastapi.routing import APIRoute

from wellkept.server import create_app

OPEN = {"/health", "/ready", "/docs", "/openapi.json", "/ui", "/"}
TESTED_APART = {"/metrics", "/mcp"}
SECRET = "marzipan"
TURN = {"role": "user", "content": "Hello"}


class Undecided:
    def complete(self, system, prompt, schema):
        return '{"decisions": []}'


def samples(a, b):
    """The options of a valid request to each route, about facts `a` and `b`."""
    bodies = {
        "recall": {"query": "codeword", "kinds": ["fact", "log", "message", "document"]},
        "context": {"query": "codeword"},
        "quote": {"ids": [a]},
        "remember": {"text": "Owns a canoe", "replaces": a},
        "remember_many": {"facts": [{"text": "Owns a canoe", "replaces": a}]},
        "update": {"pinned": True},
        "log": {"text": "Arrived"},
        "log_many": {"entries": [{"text": "Arrived"}]},
        "set_ttl": {"ttl": 60},
        "add": TURN,
        "extend": {"messages": [TURN]},
        "window": {"budget": 500},
        "turn": {"messages": [TURN], "recall": 200},
        "search_documents": {"query": "codeword"},
        "rename_documents": {"moves": {"name": "other"}},
        "put_document": {"value": 1},
        "feedback": {"helpful": True},
        "confirm": {"ids": [a, b]},
        "merge": {"keep_id": a, "other_id": b},
        "replace": {"old_id": a, "new_id": b},
        "prune": {"max_facts": 1},
        "memorysync_add": {"text": "Owns a canoe"},
        "memorysync_bulk_add": {"items": [{"text": "Owns a canoe"}]},
        "memorysync_query": {"query": "codeword"},
        "memorysync_forget": {"memory_ids": [a]},
        "memorysync_update": {"importance": 1},
        "memorysync_feedback": {"signal": "positive"},
    }
    bare = """
        facts history related retire restore logs threads thread_info delete_thread messages pop
        archive documents get_document renew_document delete_document review get forget erase stats
        promote close export users
        memorysync_export memorysync_purge_user memorysync_get memorysync_history
    """
    return (
        {name: {"json": body} for name, body in bodies.items()}
        | {name: {} for name in bare.split()}
        | {"last": {"params": {"n": 5}}}
    )


def guarded(app):
    return [route for route in app.routes if route.path not in OPEN | TESTED_APART]


def send(api, route, ids, secret, user):
    path = route.path_format.format(id=ids[0], thread="name", key="name")
    headers = {"X-API-Key": secret, "X-End-User-ID": user, "Idempotency-Key": f"{route.name}{ids}"}
    [method] = route.methods
    return api.request(method, path, headers=headers, **samples(*ids)[route.name])


def fill(user):
    user.log(f"Chose the codeword {SECRET}")
    user.thread("name").add("user", f"The codeword is {SECRET}")
    user.documents.put("name", f"Codeword: {SECRET}")
    return [user.remember(f"The codeword is {SECRET}{end}").id for end in ("", "!")]


def rows(memory, user):
    with memory._engine.store.read(user.scope) as tx:
        return tx.revision, [
            sorted(map(repr, tx.tuples(f"SELECT * FROM {table} WHERE scope = :scope")))
            for table in ("items", "threads", "receipts")
        ]


def test_every_route_has_a_sample(local):
    routes = guarded(create_app(local))
    assert all(isinstance(route, APIRoute) for route in routes)
    assert sorted(route.name for route in routes) == sorted(samples(1, 2))


def test_every_route_needs_a_key(local, connect):
    api = connect(local)
    del api.headers["X-API-Key"]
    for route in api.app.routes:
        if route.path not in OPEN:
            for method in route.methods or ["GET", "POST"]:
                assert api.request(method, route.path).status_code == 401, route.name


def test_no_route_crosses_a_scope(open_memory, target, connect):
    memory = open_memory(target, model=Undecided())
    api = connect(memory)
    key = {
        name: memory.keys.create(**options)[1]
        for name, options in {
            "owner": {},
            "read-only": {"read_only": True},
            "bound": {"user": "stranger"},
            "project": {"project": "other"},
            "environment": {"environment": "other"},
        }.items()
    }
    for route in guarded(api.app):
        name = f"owner of {route.name}"
        owner = memory.user(name)
        ids = fill(owner)
        before = rows(memory, owner)
        for secret, outsider in [
            (key["owner"], memory.user("stranger")),
            (key["project"], memory.user(name, project="other")),
            (key["environment"], memory.user(name, environment="other")),
        ]:
            outsider.log("Has a scope too")
            real = send(api, route, ids, secret, outsider.scope.user)
            assert SECRET not in real.text, route.name
            if "{id" in route.path or not real.is_success:
                unreal = send(api, route, [id + 10**6 for id in ids], secret, outsider.scope.user)
                assert real.status_code == unreal.status_code == 404, route.name
                assert re.sub(r"\d+", "", real.text) == re.sub(r"\d+", "", unreal.text)

        bound = send(api, route, ids, key["bound"], name)
        assert name not in bound.text if route.name == "users" else bound.status_code == 403
        read_only = send(api, route, ids, key["read-only"], name)
        reads = "GET" in route.methods or re.search("recall|context|quote|search|query", route.name)
        assert read_only.status_code == (200 if reads else 403), route.name
        assert rows(memory, owner) == before, route.name
        # The sample is a good request, so the refusals above were about who sent it.
        assert send(api, route, ids, key["owner"], name).is_success, route.name


@pytest.mark.parametrize("path", ["/memory/add", "/memory/bulk-add"])
def test_a_user_named_in_the_body_is_checked_too(local, connect, path):
    memory = {"text": "Owns a canoe", "end_user_id": "other"}
    body = {"items": [{"text": "Owns a bike"}, memory]} if "bulk" in path else memory
    assert connect(local, key={"user": "u-42"}).post(path, json=body).status_code == 403
    assert local.scopes() == []
