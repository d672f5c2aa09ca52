"""Every route in the table is tried by every kind of outsider. A new route needs a sample here."""

import re

import pytest
from fastapi.routing import APIRoute

from wellkept import as_dict
from wellkept.server import create_app
from wellkept.server.calls import declared
from wellkept.wire.calls import PATH, CallEffect

CALLS = declared()
OPEN = {"/health", "/ready", "/docs", "/openapi.json", "/ui", "/"}
TESTED_APART = {"/metrics", "/mcp"}
LISTS = {"users", "shared"}  # these are about a key, and no one scope
SECRET = "marzipan"
TURN = {"role": "user", "content": "Hello"}


class Undecided:
    def complete(self, system, prompt, schema):
        return '{"decisions": [], "contradicted": []}'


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
        "import_": [{"text": "Owns a canoe"}],
        "set_ttl": {"ttl": 60},
        "add": TURN,
        "extend": {"messages": [TURN]},
        "window": {"budget": 500},
        "turn": {"messages": [TURN], "recall": 200},
        "call_tool": {"name": "log", "arguments": {"text": "Arrived"}},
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
        promote close digest profile build_profile people export users shared tools
        memorysync_export memorysync_purge_user memorysync_get memorysync_history
    """
    return (
        {name: {"json": body} for name, body in bodies.items()}
        | {name: {} for name in bare.split()}
        | {"last": {"params": {"n": 5}}}
    )


def guarded(app):
    routes = (route for route in app.routes if not route.path.startswith(PATH))
    return [route for route in routes if route.path not in OPEN | TESTED_APART]


def send(api, route, ids, secret, user, more=()):
    path = route.path_format.format(id=ids[0], thread="name", key="name")
    headers = {"X-API-Key": secret, "X-End-User-ID": user, "Idempotency-Key": f"{route.name}{ids}"}
    headers.update(more)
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
        assert name not in bound.text if route.name in LISTS else bound.status_code == 403
        read_only = send(api, route, ids, key["read-only"], name)
        reads = "GET" in route.methods or re.search("recall|context|quote|search|query", route.name)
        assert read_only.status_code == (200 if reads else 403), route.name
        assert rows(memory, owner) == before, route.name
        # The sample is a good request, so the refusals above were about who sent it.
        assert send(api, route, ids, key["owner"], name).is_success, route.name


@pytest.mark.parametrize("route", ["/memory/add", "/memory/bulk-add"])
def test_a_user_named_in_the_body_is_checked_too(local, connect, route):
    memory = {"text": "Owns a canoe", "end_user_id": "other"}
    body = {"items": [{"text": "Owns a bike"}, memory]} if "bulk" in route else memory
    assert connect(local, key={"user": "u-42"}).post(route, json=body).status_code == 403
    assert local.scopes() == []


def test_no_route_reaches_a_shared_scope_beyond_its_grant(open_memory, target, connect):
    memory = open_memory(target, model=Undecided())
    api = connect(memory)
    fill(memory.user("someone"))
    for route in guarded(api.app):
        team = memory.shared(name := f"team of {route.name}")
        ids, acting, reading = fill(team), {"X-Shared-Scope": name}, {"X-Read-Shared": name}
        before = rows(memory, team)
        stranger, reader, writer, elsewhere = (
            memory.keys.create(**options)[1]
            for options in (
                {"write_shared": ["another"]},
                {"read_shared": [name]},
                {"write_shared": [name]},
                {"write_shared": [name], "project": "other"},
            )
        )
        for headers in (acting, reading):
            refused = send(api, route, ids, stranger, "u", headers)
            assert name not in refused.text if route.name in LISTS else refused.status_code == 403
            assert SECRET not in send(api, route, ids, elsewhere, "u", headers).text, route.name
        reads = "GET" in route.methods or re.search("recall|context|quote|search|query", route.name)
        assert send(api, route, ids, reader, "u", acting).status_code == (200 if reads else 403)
        send(api, route, ids, writer, f"reader of {route.name}", reading)  # only ever reads it
        assert rows(memory, team) == before, route.name
        assert send(api, route, ids, writer, "u", acting).is_success, route.name


def arguments(user, a, b):
    """Valid arguments for each of the Python client's calls."""
    given = {
        "get history sources related retire restore forget": {"id": a},
        "recall context": {"query": "codeword"},
        "preview": {"message": "What is the codeword?"},
        "quote": {"found": [as_dict(user.get(a)) | {"text": "As given"}]},
        "excerpts": {
            "found": [as_dict(user.get(a)) | {"text": "As given"}],
            "query": "codeword",
            "size": 5,
        },
        "facts_under": {"section": None},
        "remember": {"text": "Owns a canoe", "replaces": a},
        "remember_many": {"facts": [{"text": "Owns a canoe", "replaces": a}]},
        "update": {"id": a, "pinned": True},
        "log": {"text": "Arrived"},
        "log_many": {"entries": [{"text": "Arrived"}]},
        "feedback": {"id": a, "helpful": True},
        "confirm": {"ids": [a, b]},
        "merge": {"keep_id": a, "other_id": b},
        "replace": {"old_id": a, "new_id": b},
        "prune": {"max_facts": 1},
    }
    return {f"user.{name}": each for names, each in given.items() for name in names.split()} | {
        "thread.add": TURN,
        "thread.extend": {"messages": [TURN]},
        "thread.merge": {"messages": [TURN]},
        "thread.last": {"n": 5},
        "thread.set_ttl": {"ttl": {"seconds": 60}},
        "thread.set_private": {"private": True},
        "documents.get": {"key": "name"},
        "documents.put": {"key": "name", "value": 1},
        "documents.search": {"query": "codeword"},
        "documents.rename": {"moves": {"name": "other"}},
        "documents.renew": {"keys": ["name"]},
        "documents.delete": {"keys": ["name"]},
    }


def test_no_call_of_the_client_crosses_a_scope(open_memory, target, connect):
    memory = open_memory(target, model=Undecided())
    api = connect(memory)

    def call(name, given, headers, **key):
        headers = headers | {"X-API-Key": memory.keys.create(**key)[1]}
        body = {"arguments": given, "thread": {"id": "name", "ttl": {"seconds": 600}}}
        return api.post(PATH + name, headers=headers, json=body)

    for name, declaration in CALLS.items():
        for owner, header, grants in [
            (memory.user(name), "X-End-User-ID", [{"read_only": True}, {}]),
            (
                memory.shared(name),
                "X-Shared-Scope",
                [{"read_shared": name}, {"write_shared": name}],
            ),
        ]:
            given, theirs = arguments(owner, *fill(owner)).get(name, {}), {header: name}
            before = rows(memory, owner)
            outsiders = [
                call(name, given, {"X-End-User-ID": "stranger"}),
                call(name, given, theirs, user="stranger"),
                call(name, given, theirs, project="other", **grants[1]),
                call(name, given, theirs, environment="other", any_project=True, **grants[1]),
                call(
                    name, given, theirs | {"X-Project-ID": "default"}, project="other", **grants[1]
                ),
                call(name, given, theirs | {"X-Read-Projects": "default"}, project="other"),
            ]
            assert not [answer for answer in outsiders if SECRET in answer.text], name
            reader = call(name, given, theirs, **grants[0])
            assert reader.status_code == (200 if declaration.effect is CallEffect.READS else 403), (
                name
            )
            assert rows(memory, owner) == before, name
            assert call(name, given, theirs, **grants[1]).is_success, name


@pytest.mark.parametrize("junk", [None, True, -1, 1e30, "", [[]], {"seconds": "x"}])
def test_no_argument_of_a_call_gives_a_server_error(local, connect, junk):
    api, user = connect(local, rate_limit=0), local.user("u-42")
    valid = arguments(user, *fill(user))
    for name in CALLS.keys() - {"memory.about", "memory.scopes", "user.erase"}:
        for parameter in CALLS[name].signature.parameters:
            body = {"arguments": valid.get(name, {}) | {parameter: junk}, "thread": {"id": "name"}}
            assert api.post(PATH + name, json=body).status_code < 500, (name, parameter)
